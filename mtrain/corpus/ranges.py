"""Joins the rows of a range of verses.

A translation of the Bible may render several verses as one text. In the eBible corpus, the first
verse's row holds that text, and each further verse's row holds only `<range>`.
"""

from collections.abc import Iterable, Iterator

from mtrain.corpus.fillers import is_punctuation
from mtrain.formats.rows import Row
from mtrain.languages import sentence_separator

RANGE = "<range>"
JOINED = "joined"  # the row's text is now in the first row of its range
INCOMPLETE = "incomplete_range"
MAX_ROWS = 200  # of one range; the longest chapter has 176 verses


def join_ranges(rows: Iterable[Row], languages: tuple[str, str]) -> Iterator[Row]:
    """Every row comes out again. One that is no pair of its own gets a `problem`."""
    group: list[Row] = []  # a row, and the rows that continue it
    for row in rows:
        is_further = RANGE in (row.source, row.target) and _continues(row)
        if group and not (is_further and row.file == group[0].file and len(group) <= MAX_ROWS):
            yield from _joined(group, languages)
            group = []
        group.append(row)
    if group:
        yield from _joined(group, languages)


def _continues(row: Row) -> bool:
    """In a program's help, `<range>` is a text, and its translation looks like `<Bereich>`."""
    other = row.target if row.source == RANGE else row.source
    return other == RANGE or not (other.startswith("<") and other.endswith(">"))


def _joined(group: list[Row], languages: tuple[str, str]) -> list[Row]:
    first = group[0]
    has_no_start = RANGE in (first.source, first.target) and _continues(first)
    if len(group) == 1 and not has_no_start:
        return group
    sides = [row.source for row in group], [row.target for row in group]
    lacks_a_verse = not all(row.is_usable for row in group) or any(
        is_punctuation(text) for side in sides for text in side
    )
    if has_no_start or lacks_a_verse or len(group) > MAX_ROWS:
        return [row._replace(problem=row.problem or INCOMPLETE) for row in group]
    source, target = (
        sentence_separator(language).join(text for text in side if text != RANGE)
        for side, language in zip(sides, languages, strict=True)
    )
    whole = first._replace(source=source, target=target, target_as_written="")
    return [whole, *(row._replace(problem=JOINED) for row in group[1:])]
