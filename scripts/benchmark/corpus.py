"""Multi30k in the subwords that every trainer gets."""

from collections.abc import Iterable
from pathlib import Path

from mtrain.config.schema import TokenizerConfig
from mtrain.files import read_lines, write_json, write_lines
from mtrain.metrics.scores import Scorer
from mtrain.text.tokenizer import SentencePieceTokenizer, Tokenizer

SPECIAL = ["<pad>", "<unk>", "<s>", "</s>"]


class Corpus:
    """mtrain reads the text in `raw`, and the peers read the subwords in `folder`."""

    def __init__(self, raw: Path, work: Path, vocab_size: int) -> None:
        self.raw, self.folder = raw, work / f"subwords-{vocab_size}"
        self.folder.mkdir(parents=True, exist_ok=True)
        model = self.folder / "tokenizer.model"
        if not model.exists():
            lines = read_lines(raw / "train.en") + read_lines(raw / "train.de")
            tokenizer = SentencePieceTokenizer.train(
                lines, TokenizerConfig(vocab_size=vocab_size), seed=1
            )
            self._write_subwords(tokenizer)
            model.write_bytes(tokenizer.serialised)
        self._tokenizer = SentencePieceTokenizer.load(model)

    def _write_subwords(self, tokenizer: Tokenizer) -> None:
        pieces = tokenizer.vocabulary()
        for split in ("train", "val", "test2016"):
            for name in (f"{split}.en", f"{split}.de"):
                encoded = map(tokenizer.encode, read_lines(self.raw / name))
                write_lines(self.folder / name, (" ".join(pieces[i] for i in s) for s in encoded))
        ordinary = [piece for piece in pieces if piece not in SPECIAL]
        write_lines(self.folder / "vocab.txt", ordinary)
        write_json(self.folder / "vocab.json", {p: i for i, p in enumerate(SPECIAL + ordinary)})

    def target_tokens(self) -> int:
        return self._tokens("train.de")

    def source_tokens(self) -> int:
        return self._tokens("train.en")

    def _tokens(self, name: str) -> int:
        return sum(len(line.split(" ")) + 1 for line in read_lines(self.folder / name))

    def join(self, lines: Iterable[str]) -> list[str]:
        """A peer's subwords as text."""
        ids = {piece: index for index, piece in enumerate(self._tokenizer.vocabulary())}
        return [
            self._tokenizer.decode([ids[piece] for piece in line.split(" ") if piece in ids])
            for line in lines
        ]

    def bleu(self, translations: list[str], split: str) -> float:
        references = read_lines(self.raw / f"{split}.de")
        return Scorer("de").score(translations, [references])["bleu"].score
