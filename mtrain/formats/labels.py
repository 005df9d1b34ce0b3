"""Reads records that name their own languages, in cells such as `deu` and `eng`, or `de-en`.

We call such a cell a label. A record in the other direction is turned round, and a record in other
languages is counted as `other_language`.
"""

import logging
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from typing import NamedTuple

from mtrain.errors import InputError
from mtrain.formats.columns import Declared, Wanted, declared_order, named_languages, role_of
from mtrain.formats.rows import MAX_LISTED, Row, listed
from mtrain.formats.samples import Sample
from mtrain.languages import (
    ANY_LANGUAGE,
    MAX_TAG_CHARACTERS,
    Fit,
    english_name,
    fit,
    is_language,
    tag_for,
)

log = logging.getLogger(__name__)

_LABEL = re.compile(r"lang|locale|^[st]l$", re.IGNORECASE)
_PAIR_LABEL = re.compile(r"pair|direction|^lp$", re.IGNORECASE)
_NO_LABEL = re.compile(r"orig|country|region", re.IGNORECASE)  # WMT's `origlang` is neither side
_FIRST = re.compile(r"source|src|input|orig|1$|^from|^sl$", re.IGNORECASE)
_SECOND = re.compile(r"target|tgt|trg|output|translat|2$|^to(?!p)|^tl$", re.IGNORECASE)
_BETWEEN_LANGUAGES = re.compile(r"->|[-_]to[-_]| to |[-_2>→:/]")
_UNKNOWN = {"", "auto", "und", "unknown"}


class Labels(NamedTuple):
    """The columns that give the languages of the source column and of the target column."""

    columns: list[int]
    parts: tuple[int | None, int | None]  # for each side, which of the languages in these columns
    is_pair: bool  # one cell holds two languages
    languages: tuple[str, str]

    def apply(self, records: Iterable[tuple[Row, tuple[str, ...]]], name: str) -> Iterator[Row]:
        """Each record is a row and its labels."""
        order = lru_cache(maxsize=4096)(self.order)
        others: dict[str, None] = {}
        has_pair = False
        for row, cells in records:
            if row.problem:
                yield row
            elif sides := order(cells):
                has_pair = True
                yield row if sides[0] == "source" else Row(row.target, row.source, *row[2:])
            else:
                others |= {" and ".join(cells): None} if len(others) <= MAX_LISTED else {}
                yield row._replace(problem="other_language")
        if others and not has_pair:
            raise InputError(
                f"{name} has no record in {' and '.join(self.languages)}; its records say "
                f"{listed(others)}. Check the two languages, or correct the records."
            )

    def order(self, cells: tuple[str, ...]) -> tuple[str, str] | None:
        """Which column is the source and which the target. None for other languages."""
        as_declared = partial(declared_order, sides=("source", "target"), languages=self.languages)
        source, target = self.declared(cells)
        if self.parts == (0, 0):  # a lone `language` may be that of either side
            return as_declared((source, None)) or as_declared((None, target))
        return as_declared((source, target))

    def declared(self, cells: tuple[str, ...]) -> Declared:
        tags = _split(cells[0], self.languages) or cells * 2 if self.is_pair else cells
        known = [None if tag.strip().lower() in _UNKNOWN else tag for tag in tags]
        source, target = (None if part is None else known[part] for part in self.parts)
        return source, target


def label_columns(sample: Sample, languages: tuple[str, str]) -> list[int]:
    """The columns that hold labels. The source's label comes first."""
    if len(sample.columns) < 3:
        return []
    found = [at for at in range(len(sample.columns)) if _holds_languages(sample, at, languages)]
    found = [at for at in found if _side(sample.names[at])] or found
    are_named = all(_LABEL.search(sample.names[at]) for at in found)
    others = range(len(sample.columns)) if are_named else sample.text_columns()
    if len(set(others) - set(found)) < 2:
        return []
    if len(found) == 1:
        is_label = _LABEL.search(sample.names[found[0]]) or _is_pair(sample, found[0], languages)
        return found if is_label else []
    # A list of the names of languages has the same one in each column.
    rows = zip(*(sample.columns[at] for at in found), strict=True)
    counts = [len({tag_for(cell, languages) for cell in row}) for row in rows if any(row)]
    return in_order(sample, found) if 2 * counts.count(1) <= len(counts) else []


def is_label(cell: str, languages: tuple[str, str]) -> bool:
    return _is_language(cell, languages) or bool(_split(cell, languages))


def find_labels(sample: Sample, sides: tuple[int, int], wanted: Wanted, name: str) -> Labels | None:
    """The labels of two text columns. None if there are none, or if they have nothing to add."""
    languages = wanted.languages
    columns = [] if wanted.is_legacy else label_columns(sample, languages)
    if not columns or set(columns) & set(sides):
        return None
    is_named = all(named_languages([sample.names[at] for at in sides], languages))
    codes = [each for each in languages if each != ANY_LANGUAGE]
    is_made_up = any(role_of(each) or not english_name(each) for each in codes)  # src and tgt
    if is_named or is_made_up:
        return None
    texts = [at for at in sample.text_columns() if at not in columns]
    if len(columns) == len(texts) > 2 and set(sides) <= set(texts):  # each text has its label
        columns = [columns[texts.index(at)] for at in sorted(sides)]
    is_pair = len(columns) == 1 and _is_pair(sample, columns[0], languages)
    parts: tuple[int | None, int | None] = (0, -1)
    if len(columns) == 1 and not is_pair:
        parts = {-1: (0, None), 0: (0, 0), 1: (None, 0)}[_side(sample.names[columns[0]])]
    if in_order(sample, sides) != list(sides):
        parts = parts[1], parts[0]
    labels = Labels(columns, parts, is_pair, languages)
    first = dict.fromkeys(zip(*(sample.columns[at] for at in columns), strict=True))
    return labels if any(map(labels.order, first)) else _with_variant(labels, first, name)


def _with_variant(labels: Labels, first: Iterable[tuple[str, ...]], name: str) -> Labels:
    """Take de-DE for de-CH if the first records have nothing closer, as with a heading."""
    tags = [tag for cells in first for tag in labels.declared(cells) if tag]
    source, target = (
        next((tag for tag in tags if fit(tag, language) == Fit.SIBLING), language)
        for language in labels.languages
    )
    wider = labels._replace(languages=(source, target))
    if not any(map(wider.order, first)):
        return labels
    wanted = " and ".join(labels.languages)
    log.warning(f"{name}: taking the records in {listed([source, target])} as {wanted}.")
    return wider


def _holds_languages(sample: Sample, at: int, languages: tuple[str, str]) -> bool:
    name = sample.names[at]
    cells = [cell for cell in sample.columns[at] if cell.strip().lower() not in _UNKNOWN]
    if _NO_LABEL.search(name) or any(len(cell) > MAX_TAG_CHARACTERS for cell in cells):
        return False
    # Under a heading such as `lang`, even a code that looks like a word is a language.
    count = sum(
        is_label(cell, languages) or bool(_LABEL.search(name) and english_name(cell))
        for cell in cells
    )
    return 2 * count > len(cells)


def _is_pair(sample: Sample, at: int, languages: tuple[str, str]) -> bool:
    """`pt-br` could be Portuguese and Breton, so the heading or our own two languages must tell."""
    pairs = filter(None, (_split(cell, languages) for cell in set(sample.columns[at])))
    is_named = _PAIR_LABEL.search(sample.names[at])
    return any(is_named or all(named_languages(pair, languages)) for pair in pairs)


def _split(cell: str, languages: tuple[str, str]) -> tuple[str, ...]:
    """The two languages of `en-de`, `en-de_DE` or `eng_Latn-deu_Latn`. Empty for anything else."""
    for between in _BETWEEN_LANGUAGES.finditer(cell[:MAX_TAG_CHARACTERS]):
        pair = cell[: between.start()].strip(), cell[between.end() :].strip()
        is_region = pair[0].islower() and re.match(r"[A-Z]{2}\b", pair[1])
        if not is_region and all(_is_language(each, languages) for each in pair):
            return pair
    return ()


@lru_cache(maxsize=4096)
def _is_language(cell: str, languages: tuple[str, str]) -> bool:
    tag = tag_for(cell, languages)
    if not re.fullmatch(r"[\w.@-]+", tag, re.ASCII):  # most cells are sentences
        return False
    return is_language(tag) or any(fit(tag, language) < Fit.NONE for language in languages)


def in_order(sample: Sample, columns: Iterable[int]) -> list[int]:
    """The source's column first: by the headings, or else as they stand in the file."""
    return sorted(columns, key=lambda at: (_side(sample.names[at]), at))


def _side(name: str) -> int:
    return bool(_SECOND.search(name)) - bool(_FIRST.search(name))
