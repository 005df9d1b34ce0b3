"""The memory for fine-tuning a model with the shape and the files of NLLB-600M."""

import io
import itertools
from collections.abc import Iterator
from pathlib import Path

import sentencepiece
import torch
from sentencepiece.sentencepiece_model_pb2 import ModelProto
from transformers import M2M100Config, M2M100ForConditionalGeneration, NllbTokenizer
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES

from scripts.corpora import SOFTWARE, Data
from scripts.pretrained.t5 import fine_tune
from scripts.processes import apart, empty_folder
from scripts.results import Figures

PIECES, CHARACTERS = 256_000, 8000


def save_tokenizer(corpus: Path, folder: Path) -> None:
    """Up to 30,000 subwords are learned from the corpus. Made-up Chinese ones fill the rest."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        input=str(corpus),
        model_writer=model,
        model_type="bpe",
        vocab_size=30_000,
        hard_vocab_limit=False,
        minloglevel=2,
    )
    proto = ModelProto.FromString(model.getvalue())
    characters = list(map(chr, range(0x4E00, 0x4E00 + CHARACTERS)))
    made_up = itertools.chain(characters, map("".join, itertools.product(characters, repeat=2)))
    for rank, piece in zip(range(len(proto.pieces), PIECES), made_up, strict=False):
        proto.pieces.add(piece=piece, score=-rank)
    (folder / "sentencepiece.bpe.model").write_bytes(proto.SerializeToString())
    tokenizer = NllbTokenizer.from_pretrained(folder)
    tokenizer.add_special_tokens({"extra_special_tokens": FAIRSEQ_LANGUAGE_CODES})
    tokenizer.save_pretrained(folder)


def save_random_model(corpus: Path, folder: Path) -> None:
    save_tokenizer(corpus, folder)
    config = M2M100Config(vocab_size=256_206)  # the class's defaults are this model's shape
    config.save_pretrained(folder)
    torch.manual_seed(0)
    torch.save(M2M100ForConditionalGeneration(config).state_dict(), folder / "pytorch_model.bin")


def nllb(data: Data, minutes: float = 2) -> Iterator[Figures]:
    """Fine-tune random weights on the software strings, with `trim` and LoRA."""
    base = empty_folder("nllb-shape")
    apart(save_random_model, data / SOFTWARE.train, base)
    changes = {
        "train.init_from": base,
        "train.max_minutes": minutes,
        "train.lora": 16,
        "tokenizer.trim": True,
        "data.valid": 20,
        "decode.max_length": 20,  # random weights ramble
    }
    run = fine_tune(data, "nllb", changes)
    speed = run.records[-1]["tokens_per_second"]
    values = {"peak memory": f"{run.megabytes:,.0f} MB", "target tokens a second": f"{speed:.0f}"}
    yield Figures("nllb", {}, values)
