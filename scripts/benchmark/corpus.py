"""The corpora, as text and in the subwords that every peer gets."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from mtrain.config.schema import TokenizerConfig
from mtrain.files import read_lines, write_json, write_lines
from mtrain.metrics.scores import Scorer
from mtrain.text.tokenizer import SentencePieceTokenizer, Tokenizer

SPECIAL = ["<pad>", "<unk>", "<s>", "</s>"]


class Task(NamedTuple):
    """A corpus in DATA. Its target language is German."""

    title: str
    source_lang: str
    splits: dict[str, str]  # the paths of train, val and test, without the language


TASKS = {
    "multi30k": Task(
        "Multi30k, English to German",
        "en",
        {"train": "multi30k/train", "val": "multi30k/val", "test": "multi30k/test2016"},
    ),
    "sorbian": Task(
        "Upper Sorbian to German",
        "hsb",
        {
            "train": "sorbian/upper-train",
            "val": "sorbian/upper-valid",
            "test": "sorbian/upper-test",
        },
    ),
}


class Corpus:
    """mtrain reads the text. The peers read the subwords in `folder`: train.src, train.trg, ..."""

    def __init__(self, data: Path, name: str, work: Path, vocab_size: int) -> None:
        self.task, self.folder = TASKS[name], work / f"{name}-subwords-{vocab_size}"
        self.splits = {split: data / path for split, path in self.task.splits.items()}
        self.folder.mkdir(parents=True, exist_ok=True)
        model = self.folder / "tokenizer.model"
        if not model.exists():
            lines = read_lines(self.text("train", "src")) + read_lines(self.text("train", "trg"))
            tokenizer = SentencePieceTokenizer.train(
                lines, TokenizerConfig(vocab_size=vocab_size), seed=1
            )
            self._write_subwords(tokenizer)
            model.write_bytes(tokenizer.serialised)
        self._tokenizer = SentencePieceTokenizer.load(model)

    def text(self, split: str, side: str) -> Path:
        return self.splits[split].with_suffix(
            f".{self.task.source_lang if side == 'src' else 'de'}"
        )

    def _write_subwords(self, tokenizer: Tokenizer) -> None:
        pieces = tokenizer.vocabulary()
        for split in self.splits:
            for side in ("src", "trg"):
                encoded = map(tokenizer.encode, read_lines(self.text(split, side)))
                lines = (" ".join(pieces[token] for token in ids) for ids in encoded)
                write_lines(self.folder / f"{split}.{side}", lines)
        ordinary = [piece for piece in pieces if piece not in SPECIAL]
        write_lines(self.folder / "vocab.txt", ordinary)
        write_json(self.folder / "vocab.json", {p: i for i, p in enumerate(SPECIAL + ordinary)})

    def target_tokens(self) -> int:
        return self._tokens("train.trg")

    def source_tokens(self) -> int:
        return self._tokens("train.src")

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
        references = read_lines(self.text(split, "trg"))
        return Scorer("de").score(translations, [references])["bleu"].score
