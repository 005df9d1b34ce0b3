"""The subword model of spBLEU, which is BLEU on the same subwords in 200 languages.

sacreBLEU would download it too. But it waits without a limit, exits the process on an SSL error,
and keeps an empty file after a broken download. So the file is put in its place first.
"""

from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from sacrebleu.tokenizers import tokenizer_spm
from sentencepiece import SentencePieceProcessor

from mtrain.errors import InputError
from mtrain.files import write_bytes
from mtrain.network import ANSWER_SECONDS

FLORES = "flores200"  # the tokeniser's name


def provide_model() -> None:
    """Download the model to where sacreBLEU reads it, unless it is there."""
    address = tokenizer_spm.SPM_MODELS[FLORES]["url"]
    path = Path(vars(tokenizer_spm)["SACREBLEU_DIR"], "models", Path(address).name)
    remedy = f"Get it from {address}, and save it as {path}."
    if path.is_file():
        if not _is_model(path.read_bytes()):
            raise InputError(f"the model of {FLORES} is damaged.", remedy, "--tokenize")
        return
    try:
        with urlopen(address, timeout=ANSWER_SECONDS) as answer:
            content = answer.read()
        if not _is_model(content):
            raise HTTPException("the answer is another file")
        path.parent.mkdir(parents=True, exist_ok=True)
    except (OSError, HTTPException) as error:
        problem = (
            f"the model of {FLORES} could not be downloaded ({getattr(error, 'reason', error)})."
        )
        raise InputError(problem, remedy, "--tokenize") from None
    write_bytes(path, content)


def _is_model(content: bytes) -> bool:
    try:
        return bool(content and SentencePieceProcessor(model_proto=content).vocab_size())
    except RuntimeError:
        return False
