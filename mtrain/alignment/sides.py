"""The sentences of many documents as arrays, with one `Side` for each language."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from mtrain.alignment.links import Document, Sentence
from mtrain.alignment.stems import Floats, Integers, Stems, last_sign, ranges, starts_of

KIND, ENDS_BLOCK, LAST_SIGN = range(3)  # the rows of `Side.marks`


class Spans(NamedTuple):
    """Ranges of sentences, such as one side of many links."""

    firsts: Integers
    ends: Integers

    @property
    def sizes(self) -> Integers:
        return self.ends - self.firsts

    def chosen(self, which: Integers) -> "Spans":
        return Spans(self.firsts[which], self.ends[which])


@dataclass(frozen=True)
class Side:
    """The sentences of one language, with all documents end to end."""

    stems: Stems
    documents: Integers  # [documents + 1]: where each one starts
    marks: Integers  # [3, sentences]; on both sides, the same number means the same
    times: Floats  # [sentences, 2], with NaN for a sentence that has none

    def __len__(self) -> int:
        return len(self.stems)

    def document_of(self, sentences: Integers) -> Integers:
        return np.searchsorted(self.documents, sentences, side="right") - 1

    def grouped(self, size: int) -> tuple["Side", Integers]:
        """The side with so many sentences joined to one, and where each group starts."""
        groups = -(-np.diff(self.documents) // size)
        firsts = self.documents[:-1].repeat(groups) + size * ranges(0 * groups, groups)
        starts = np.append(firsts, len(self))
        stems = self.stems.joined(firsts, starts[1:]).distinct()
        # The groups of the two sides end at different places, so their ends say nothing.
        marks, times = np.zeros((3, len(stems)), np.int64), np.full((len(stems), 2), np.nan)
        return Side(stems, starts_of(groups), marks, times), starts


Sides = tuple[Side, Side]
Links = tuple[Spans, Spans]


def sides_of(documents: Sequence[Document]) -> Sides:
    kinds, signs = (defaultdict[str, int](count().__next__) for _ in range(2))

    def side(texts: Sequence[Sequence[Sentence]]) -> Side:
        sentences = [each for text in texts for each in text]
        marks = [
            (kinds[each.kind], each.block != after.block, signs[last_sign(each.text)])
            for text in texts
            for each, after in pairwise([*text, Sentence("")])
        ]
        return Side(
            Stems.distinct_of([each.text for each in sentences]),
            starts_of(np.array([len(text) for text in texts])),
            np.array(marks).T,
            np.array([each.times or (np.nan, np.nan) for each in sentences], np.float64),
        )

    sources, targets = zip(*documents, strict=True)
    return side(sources), side(targets)
