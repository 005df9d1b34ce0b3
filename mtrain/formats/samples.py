"""What the first rows of a table show: which columns hold text, and which two could be a pair."""

import math
import re
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from mtrain.formats.rows import MAX_LISTED

FIRST_RECORDS = 100  # the records that are used to find the width, the header and the columns

# A number or date, one ASCII word that has a digit or is like `app.title` or a URL, or the credit
# that Tatoeba's files have in their third column.
_ID = re.compile(r"[\d :T./-]+|(?=\D*\d|\S*?\w[._/]\w)[!-~]++|CC[- ]BY .*")
_COMMON_HEADING = re.compile(
    r"category|comments?|context|definition|notes?|terms?|texts?|translations?|sentences?"
    r"|instruction|input|output|prompt|completion|response|question|answer|source|src|reference|ref"
)
_SENTENCE = re.compile(r"[.!?…。！？।؟።][\"'”“»)」]*$|(\s+\S+){3}")


class Sample(NamedTuple):
    """The first cells of each column. A column without a heading has the name ""."""

    names: Sequence[str]
    columns: Sequence[Sequence[str]]

    @classmethod
    def of(cls, rows: Sequence[Sequence[str]], header: Sequence[str] = ()) -> "Sample":
        columns = list(zip(*rows, strict=True))
        width = max(len(header), len(columns))
        names = [*header, *[""] * width][:width]
        return cls(names, [*columns, *[[""] * len(rows)] * width][:width])

    def text_columns(self) -> list[int]:
        return [at for at, cells in enumerate(self.columns) if _is_text(cells)]

    def likely_pair(self, candidates: Sequence[int]) -> list[int]:
        """Two columns to suggest. Translations seldom repeat, and their lengths go together."""

        def distance(pair: tuple[int, int]) -> float:
            one, other = (self.columns[at] for at in pair)
            rows = zip(one, other, strict=True)
            gaps = sum(abs(_log_size(first) - _log_size(second)) for first, second in rows)
            repeats = 2 * len(one) - len(set(one)) - len(set(other))
            return -1 if _has_twins([self.names[at].lower() for at in pair]) else gaps + repeats

        return list(min(combinations(candidates[:MAX_LISTED], 2), key=distance))

    def with_header(self) -> "Sample | None":
        """Take the first row as the header, if it may be one, in whatever language it is."""
        names = [cells[0].strip() for cells in self.columns]
        below = [cells[1:] for cells in self.columns]
        headings = [name for name in names if name]
        if (
            len(set(headings)) < max(len(headings), len(names) - 1)
            or any(_is_sentence(name) or name.isdigit() for name in headings)
            or any(name and name in cells for name, cells in zip(names, below, strict=True))
        ):
            return None
        has_sentences = any(sum(map(_is_sentence, cells)) > 0.7 * len(cells) for cells in below)
        return Sample(names, below) if has_sentences else None


def are_headings(cells: Sequence[str]) -> bool:
    """Whether cells such as `input` and `output` must be a header, though they name no language."""
    names = [cell.strip().lower() for cell in cells]
    common = {name.removesuffix("s") for name in names if _COMMON_HEADING.fullmatch(name)}
    return (len(common) > 1 or _has_twins(names)) and not any(map(_is_sentence, names))


def _is_text(cells: Sequence[str]) -> bool:
    """Whether a column holds text, and not numbers, ids, dates or a few repeated categories."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    kinds = len(set(filled))
    is_label = len(filled) > 1 and kinds == 1 and re.fullmatch(r"[a-z_-]+", filled[0])
    ids = sum(bool(_ID.fullmatch(cell)) for cell in filled)
    return not is_label and kinds > len(filled) / 10 and ids < len(filled) / 2


def _is_sentence(cell: str) -> bool:
    return len(cell) > 40 or bool(_SENTENCE.search(cell.strip()))


def _has_twins(names: Sequence[str]) -> bool:
    """Whether two headings differ only in a number or letter: `satz 1` and `satz 2`, `text_a`."""
    firsts = filter(None, (re.fullmatch(r"(\D*[^\W\d][ _#]?)1|(\D+[ _])a", name) for name in names))
    return any((f"{each[1]}2" if each[1] else f"{each[2]}b") in names for each in firsts)


def _log_size(text: str) -> float:
    return math.log(1 + len(text.encode()))  # in bytes, Chinese is about as long as English
