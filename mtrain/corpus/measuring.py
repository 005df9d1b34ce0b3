"""How much text a config's corpora hold, and how many different words and characters it has."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

from mtrain.config.parts import PartKind, parts_of
from mtrain.config.schema import DataConfig
from mtrain.corpus.chunks import CorpusReader
from mtrain.corpus.folders import data_files
from mtrain.corpus.prose_pairs import link_in_order
from mtrain.corpus.rules.length_ratio import weighted_length
from mtrain.errors import InputError
from mtrain.events import ProgressListener, StageEvent
from mtrain.text.words import words

FOR_ALPHABET = 500_000  # characters at the start of each corpus
FOR_WORD_FORMS = 10_000_000
COVERAGE = 0.99


@dataclass
class CorpusSize:
    """Before cleaning. Text for a teacher counts as the pairs that it will give.

    Text for the model in training is counted apart, as the run begins without it.
    """

    pairs: int = 0
    words: float = 0  # on one side, as the mean of the two
    characters: Counter[str] = field(default_factory=Counter)  # of a sample
    forms: set[str] = field(default_factory=set)  # the different words of a larger sample
    text_words: float = 0  # the count stops where they are as many as `words`

    @property
    def alphabet(self) -> int:
        """How many characters make up nearly all of the text: 60 for German, 1,500 for Chinese."""
        counts = sorted(self.characters.values(), reverse=True)
        enough = COVERAGE * sum(counts)
        return 1 + sum(total < enough for total in accumulate(counts))


def measure(data: DataConfig, on_event: ProgressListener) -> CorpusSize:
    if pipe := next(filter(Path.is_fifo, data_files(data)), None):
        raise InputError(
            f"{pipe} is a pipe, and `preset: auto` reads each corpus twice. Save it as a file."
        )
    size, reader = CorpusSize(), CorpusReader(data, on_event=on_event, align=link_in_order)
    with _without_warnings():  # they come when the corpora are prepared
        for part in (each for each in parts_of(data) if each.kind is not PartKind.TEXT):
            counted = 0
            for chunk in reader.read(part):
                text = " ".join(f"{row.source} {row.target}" for row in chunk if not row.problem)
                size.pairs += len(chunk)
                size.words += count_words(text) / (2 if part.kind is PartKind.REAL else 1)
                size.characters.update(text if counted < FOR_ALPHABET else "")
                size.forms.update(words(text) if counted < FOR_WORD_FORMS else ())
                counted += len(text)
                on_event(StageEvent("Measuring the corpus", size.pairs, None, "rows"))
        for part in (each for each in parts_of(data) if each.kind is PartKind.TEXT):
            for chunk in reader.read(part):
                size.text_words += count_words(" ".join(x.source or x.target for x in chunk))
                if size.text_words >= size.words:
                    break
    size.words = max(1, size.words)  # preparing the corpus will explain why it has none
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
