"""Saves a model with the shape and the files of NLLB-600M, but with random weights.

    python -m scripts.bench_pretrained.nllb_shape CORPUS.tsv FOLDER

Up to 30,000 of its subwords are learned from the corpus. Made-up Chinese ones fill the vocabulary.
"""

import io
import itertools
import sys
from pathlib import Path

import sentencepiece
import torch
from sentencepiece.sentencepiece_model_pb2 import ModelProto
from transformers import M2M100Config, M2M100ForConditionalGeneration, NllbTokenizer
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES

PIECES, CHARACTERS = 256_000, 8000


def save_tokenizer(corpus: Path, folder: Path) -> None:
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


def main() -> None:
    corpus, folder = map(Path, sys.argv[1:])
    folder.mkdir()
    save_tokenizer(corpus, folder)
    config = M2M100Config(vocab_size=256_206)  # the class's defaults are this model's shape
    config.save_pretrained(folder)
    torch.manual_seed(0)
    torch.save(M2M100ForConditionalGeneration(config).state_dict(), folder / "pytorch_model.bin")


if __name__ == "__main__":
    main()
