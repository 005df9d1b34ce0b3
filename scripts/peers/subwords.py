"""A corpus in the subwords that every peer gets."""

import json
from collections.abc import Iterable
from pathlib import Path

from mtrain.config.schema import TokenizerConfig
from mtrain.text.tokenizer import SentencePieceTokenizer
from scripts.corpora import Bitext, Splits, lines_of, save_lines
from scripts.processes import WORK

SPECIAL = ["<pad>", "<unk>", "<s>", "</s>"]


def learn_subwords(text: Bitext, vocab_size: int) -> SentencePieceTokenizer:
    lines = text.sources + text.references
    return SentencePieceTokenizer.train(lines, TokenizerConfig(vocab_size=vocab_size), seed=1)


class SubwordCorpus:
    """mtrain reads the text. The peers read the subwords in `folder`: train.src, train.trg, ..."""

    def __init__(self, data: Path, splits: Splits, vocab_size: int) -> None:
        self.settings, self._ending = splits.settings(data), f".{splits.source_lang}"
        self._stems = {"train": splits.train, "val": splits.valid, "test": splits.test}
        self._data, self.folder = data, WORK / f"{splits.title} in {vocab_size}".replace(" ", "-")
        self.folder.mkdir(parents=True, exist_ok=True)
        self._tokenizer = learn_subwords(self.text("train"), vocab_size)
        (self.folder / "tokenizer.model").write_bytes(self._tokenizer.serialised)
        self._write_subwords()

    def text(self, split: str) -> Bitext:
        return Bitext.from_files(self._data / self._stems[split], self._ending)

    def _write_subwords(self) -> None:
        pieces = self._tokenizer.vocabulary()
        for split in self._stems:
            for side, texts in zip(("src", "trg"), self.text(split), strict=True):
                encoded = map(self._tokenizer.encode, texts)
                lines = (" ".join(pieces[token] for token in ids) for ids in encoded)
                save_lines(self.folder / f"{split}.{side}", lines)
        ordinary = [piece for piece in pieces if piece not in SPECIAL]
        save_lines(self.folder / "vocab.txt", ordinary)
        ids = {piece: index for index, piece in enumerate(SPECIAL + ordinary)}
        (self.folder / "vocab.json").write_text(json.dumps(ids))

    def tokens(self, side: str) -> int:
        """In the training set, with the end tokens."""
        return sum(len(line.split(" ")) + 1 for line in lines_of(self.folder / f"train.{side}"))

    def join(self, lines: Iterable[str]) -> list[str]:
        """A peer's subwords as text."""
        ids = {piece: index for index, piece in enumerate(self._tokenizer.vocabulary())}
        return [
            self._tokenizer.decode([ids[piece] for piece in line.split(" ") if piece in ids])
            for line in lines
        ]
