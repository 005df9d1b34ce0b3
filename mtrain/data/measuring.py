"""How much text a config's corpora hold, and in how many characters it is written."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

from mtrain.config.directions import Kind, parts_of
from mtrain.config.schema import DataConfig
from mtrain.data.cleaning import weighted_length
from mtrain.data.corpus_reader import CorpusReader
from mtrain.errors import InputError
from mtrain.events import ProgressListener, StageEvent

COUNTED_CHARACTERS = 500_000  # of each corpus, to find its alphabet
COVERAGE = 0.99


@dataclass
class CorpusSize:
    """Before cleaning. Text in one language counts as the pairs that it will give."""

    pairs: int = 0
    words: float = 0  # on one side, as the mean of the two
    characters: Counter[str] = field(default_factory=Counter)  # of a sample

    @property
    def alphabet(self) -> int:
        """How many characters make up nearly all of the text: 60 for German, 1,500 for Chinese."""
        counts = sorted(self.characters.values(), reverse=True)
        enough = COVERAGE * sum(counts)
        return 1 + sum(total < enough for total in accumulate(counts))


def measure(data: DataConfig, on_event: ProgressListener) -> CorpusSize:
    if pipe := next(filter(Path.is_fifo, data.files), None):
        raise InputError(
            f"{pipe} is a pipe, and `preset: auto` reads each corpus twice. Save it as a file."
        )
    size, reader = CorpusSize(), CorpusReader(data)
    with _without_warnings():  # they come when the corpora are prepared
        for part in parts_of(data):
            counted = 0
            for chunk in reader.read(part):
                text = " ".join(f"{row.source} {row.target}" for row in chunk if not row.problem)
                size.pairs += len(chunk)
                size.words += count_words(text) / (2 if part.kind is Kind.REAL else 1)
                if counted < COUNTED_CHARACTERS:
                    size.characters.update(text)
                    counted += len(text)
                on_event(StageEvent("Measuring the corpus", size.pairs, None, "rows"))
    return size


def count_words(text: str) -> float:
    """Six letters or blanks count as a word, and so do two Chinese characters."""
    return weighted_length(text) / 6


@contextmanager
def _without_warnings() -> Iterator[None]:
    log = logging.getLogger("mtrain")
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        yield
    finally:
        log.setLevel(level)
