"""Puts the source first in a file or a record that declares the languages of its two sides.

PO and XLIFF files do so in their headers. A record of a table does so in cells such as `deu` and
`eng`, or `de-en`. We call such a cell a label.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from mtrain.config.corpora import PathCorpus
from mtrain.errors import InputError
from mtrain.formats.headings import named_columns
from mtrain.formats.rows import MAX_LISTED, OtherLanguages, Row, listed
from mtrain.languages import MAX_TAG_CHARACTERS, Fit, fit, is_language, tag_for

UNKNOWN_LANGUAGE = {"", "auto", "und", "unknown"}
_BETWEEN_LANGUAGES = re.compile(r"->|[-_]to[-_]| to |[-_2>→:/]")

Declared = tuple[str | None, str | None]  # the languages of the two sides
Sides = tuple[str, str]  # a format's names for its two sides, such as ("msgid", "msgstr")


@lru_cache(maxsize=256)
def declared_order(declared: Declared, sides: Sides, languages: tuple[str, str]) -> Sides | None:
    """The sides as (source, target). None if the file's languages do not match the config's."""

    def fits(wanted: tuple[str, ...]) -> list[Fit]:
        both = zip(declared, wanted, strict=True)
        return [fit(tag_for(tag, languages), each) if tag else Fit.WIDER for tag, each in both]

    forward, backward = fits(languages), fits(languages[::-1])
    # Swap the sides only if the file declares both languages.
    if all(declared) and max(backward) <= Fit.WIDER and sum(backward) < sum(forward):
        return sides[1], sides[0]
    return sides if max(forward) <= Fit.WIDER else None


def catalogue_order(
    corpus: PathCorpus, declared: Declared, sides: Sides, languages: tuple[str, str]
) -> Sides:
    """For a file with one header, which the setting `columns` overrides."""
    if corpus.columns:
        return named_columns(sides, corpus.columns, str(corpus.path))
    if not (order := declared_order(declared, sides, languages)):
        raise language_mismatch_error(str(corpus.path), declared, sides, languages)
    return order


def language_mismatch_error(
    name: str, declared: Declared, sides: Sides, languages: tuple[str, str]
) -> OtherLanguages:
    first, second = (listed([tag]) if tag else "an unnamed language" for tag in declared)
    backward = zip(declared, languages[::-1], strict=True)
    seems_swapped = any(tag and fit(tag, language) < Fit.NONE for tag, language in backward)
    return OtherLanguages(
        f"{name} translates {first} into {second}, but the config has {languages[0]} and "
        f"{languages[1]}.",
        f"Check the two languages. To read it anyway, name the side in {languages[0]} and then the "
        "other, as in",
        columns=list(sides[::-1] if seems_swapped else sides),
    )


class Labels(NamedTuple):
    """The columns of labels, and how they give the languages of a row's source and target."""

    columns: list[int]
    parts: tuple[int | None, int | None]  # for each side, which of the languages in the labels
    is_pair: bool  # one cell holds two languages
    languages: tuple[str, str]

    def apply(self, records: Iterable[tuple[Row, tuple[str, ...]]], name: str) -> Iterator[Row]:
        """Each record is a row and its labels. It is kept, turned round, or `other_language`."""
        order = lru_cache(maxsize=4096)(self._order)
        others: dict[str, None] = {}
        has_pair = False
        for row, cells in records:
            if row.problem:
                yield row
            elif sides := order(cells):
                has_pair = True
                yield row if sides[0] == "source" else row.swapped()
            else:
                if len(others) <= MAX_LISTED:
                    others[" and ".join(cells)] = None
                yield row._replace(problem="other_language")
        if others and not has_pair:
            raise InputError(
                f"{name} has no record in {' and '.join(self.languages)}; its records say "
                f"{listed(others)}.",
                "Check the two languages, or correct the records.",
            )

    def _order(self, cells: tuple[str, ...]) -> Sides | None:
        def order(source: str | None, target: str | None) -> Sides | None:
            return declared_order((source, target), ("source", "target"), self.languages)

        tags = split_label(cells[0], self.languages) or cells * 2 if self.is_pair else cells
        known = [None if tag.strip().lower() in UNKNOWN_LANGUAGE else tag for tag in tags]
        source, target = (None if part is None else known[part] for part in self.parts)
        if self.parts == (0, 0):  # a lone `language` may be that of either side
            return order(source, None) or order(None, target)
        return order(source, target)


def is_label(cell: str, languages: tuple[str, str]) -> bool:
    return _is_language(cell, languages) or bool(split_label(cell, languages))


def split_label(cell: str, languages: tuple[str, str]) -> tuple[str, ...]:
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
