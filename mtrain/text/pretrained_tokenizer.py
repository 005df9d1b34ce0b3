"""The tokenizer of a pretrained model, with the prompts that choose its direction.

Every family's tokenizer is stored as a SentencePiece model whose ids are the model's own, so using
it needs no transformers. Marian splits its two languages differently, and has one for each.
"""

import hashlib
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache

import sentencepiece

from mtrain.text.tokenizer import TOKENIZER, SentencePieceTokenizer

SOURCE_TOKENIZER = "source.model"


class PretrainedTokenizer(SentencePieceTokenizer):
    lacks_characters = True

    def __init__(self, files: Mapping[str, bytes]) -> None:
        super().__init__(files[TOKENIZER])
        self.files = {TOKENIZER: self.serialised, **files}
        self.sha256 = hash_of(files)
        self.normalizes, self.tags = True, {}  # its prompts choose the direction
        if self.start < 0:  # MADLAD starts from <unk>, which SentencePiece won't name as a start
            self.start = self.unknown
        self.pad: int = max(0, self._processor.pad_id())
        self.banned_if_raw = [self.pad]
        if SOURCE_TOKENIZER in files:
            self._reader = sentencepiece.SentencePieceProcessor(model_proto=files[SOURCE_TOKENIZER])
        self.can_copy = lru_cache(maxsize=4096)(self._can_copy)  # type: ignore[method-assign]

    def _can_copy(self, character: str) -> bool:
        """A letter or a punctuation mark may come out in its plain form: "," for "，"."""
        written = self.decode(self._reader.encode(character))
        is_plain = len(written) == 1 and unicodedata.category(character)[0] in "LP"
        return written == character.strip() or is_plain


def prompt_text(prompt: Sequence[str]) -> str:
    """What a user of transformers writes before a source, such as ">>deu<< "."""
    return f"{''.join(prompt).replace('▁', ' ')} ".lstrip()


def hash_of(files: Mapping[str, bytes]) -> str:
    return hashlib.sha256(files[TOKENIZER] + files.get(SOURCE_TOKENIZER, b"")).hexdigest()
