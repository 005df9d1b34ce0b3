"""Chooses a table's columns from its headings and first cells, by the rules in tables.py."""

import logging
import math
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from mtrain.config.corpora import Columns
from mtrain.formats.declared import UNKNOWN_LANGUAGE, Labels, is_label, split_label
from mtrain.formats.headings import (
    NESTED,
    Says,
    find_sides,
    find_sides_loosely,
    heading_of,
    named_columns,
    named_languages,
)
from mtrain.formats.rows import MAX_LISTED, OtherLanguages, SettingNeeded, is_name, listed
from mtrain.languages import ANY_LANGUAGE, MAX_TAG_CHARACTERS, english_name, tag_for

log = logging.getLogger(__name__)

BY_NUMBER = "Number the source and the target from 0, as in"

# A number or date, one ASCII word that has a digit or is like `app.title` or a URL, or the credit
# that Tatoeba's files have in their third column.
_ID = re.compile(r"[\d :T./-]+|(?=\D*\d|\S*?\w[._/]\w)[!-~]++|CC[- ]BY .*")
_SENTENCE = re.compile(r"[.!?…。！？।؟።][\"'”“»)」]*$|(\s+\S+){3}")
_KEY_HEADINGS = ("key", "msgctxt", "context", "resname", "identifier", "id", "name")
_OF_NEITHER_SIDE = re.compile(r"orig|country|region", re.IGNORECASE)  # such as WMT's `origlang`


class Wanted(NamedTuple):
    """What a caller asks of a table."""

    languages: tuple[str, str]
    columns: Columns | None = None
    is_glossary: bool = False

    @property
    def numbers(self) -> tuple[int, int] | None:
        """The columns, if they are given by number."""
        if not self.columns or not all(re.fullmatch(r"[0-9]{1,6}", str(c)) for c in self.columns):
            return None
        return int(self.columns[0]), int(self.columns[1])

    @property
    def headings(self) -> Columns | None:
        """The columns, if they are given by name."""
        return None if self.numbers else self.columns


class ColumnSample:
    """The heading and the first cells of each column. Without a heading, its name is ""."""

    def __init__(
        self, names: Sequence[str], rows: Sequence[Sequence[str]], languages: tuple[str, str]
    ) -> None:
        width = max(map(len, [names, *rows]))
        self.names = [*names, *[""] * (width - len(names))]
        self.headings = [heading_of(name, languages) for name in self.names]
        self.columns = [[row[at] if at < len(row) else "" for row in rows] for at in range(width)]
        self.rows, self.languages = rows, languages

    @cached_property
    def labels(self) -> list[int]:
        """The columns that name each row's languages. The source's comes first."""
        if len(self.names) < 3:
            return []
        found = [at for at in range(len(self.names)) if self._holds_languages(at)]
        found = [at for at in found if self.headings[at].order] or found
        are_headed = all(Says.LANGUAGE in self.headings[at].says for at in found)
        others = [cells for at, cells in enumerate(self.columns) if at not in found]
        if sum(are_headed or _is_text(cells) for cells in others) < 2:  # they are the text
            return []
        if len(found) == 1:
            return found if are_headed or self.holds_pairs(found[0]) else []
        # A list of the names of languages has the same one in each column.
        rows = zip(*(self.columns[at] for at in found), strict=True)
        counts = [len({tag_for(cell, self.languages) for cell in row}) for row in rows if any(row)]
        return self.in_order(found) if 2 * counts.count(1) <= len(counts) else []

    @cached_property
    def texts(self) -> list[int]:
        """The columns that hold text."""
        return [
            x for x, cells in enumerate(self.columns) if x not in self.labels and _is_text(cells)
        ]

    def in_order(self, columns: Iterable[int]) -> list[int]:
        """The source's column first: by the headings, or else as they stand in the file."""
        return sorted(columns, key=lambda at: (self.headings[at].order, at))

    def holds_pairs(self, at: int) -> bool:
        """`pt-br` could be Portuguese and Breton, so the heading or our two languages must tell."""
        pairs = filter(None, (split_label(cell, self.languages) for cell in set(self.columns[at])))
        is_headed = Says.PAIR in self.headings[at].says
        return any(is_headed or all(named_languages(pair, self.languages)) for pair in pairs)

    def likely_pair(self) -> list[int]:
        """Two columns to suggest. Translations seldom repeat, and their lengths go together."""

        def distance(pair: tuple[int, int]) -> float:
            if [self.headings[at].order for at in pair] == [-1, 1]:
                return -1
            one, other = (self.columns[at] for at in pair)
            gaps = sum(abs(_log_size(a) - _log_size(b)) for a, b in zip(one, other, strict=True))
            return gaps + 2 * len(one) - len(set(one)) - len(set(other))

        return list(min(combinations(self.texts[:MAX_LISTED], 2), key=distance, default=(0, 1)))

    def _holds_languages(self, at: int) -> bool:
        cells = [cell for cell in self.columns[at] if cell.strip().lower() not in UNKNOWN_LANGUAGE]
        has_long_cells = any(len(cell) > MAX_TAG_CHARACTERS for cell in cells)
        if has_long_cells or _OF_NEITHER_SIDE.search(self.names[at]):
            return False
        # Under a heading such as `lang`, even a code that looks like a word is a language.
        is_headed = Says.LANGUAGE in self.headings[at].says
        count = sum(
            is_label(x, self.languages) or bool(is_headed and english_name(x)) for x in cells
        )
        return 2 * count > len(cells)


def choose_sides(sample: ColumnSample, wanted: Wanted, table: str) -> tuple[int, int]:
    """The numbers of the source's and the target's column. `table` names it in a message."""
    if wanted.columns:
        return _numbers(named_columns(sample.names, wanted.columns, table), sample, table)
    languages = wanted.languages
    names = [name for at, name in enumerate(sample.names) if at not in sample.labels]
    nested = [name for name in names if name.startswith(NESTED)]
    if headed := find_sides(nested, languages) or find_sides(names, languages):
        return _numbers(headed, sample, table)
    if labelled := _labelled_sides(sample):
        return labelled
    if mentioned := find_sides_loosely(names, languages):
        return _numbers(mentioned, sample, table)
    return _hinted_sides(sample, table) or _first_two(sample, wanted, table)


def find_labels(sample: ColumnSample, sides: tuple[int, int]) -> Labels | None:
    """The labels of two text columns. None if there are none, or if they have nothing to add."""
    columns, languages = sample.labels, sample.languages
    if not columns or set(columns) & set(sides):
        return None
    are_headed = all(named_languages([sample.names[at] for at in sides], languages))
    codes = [each for each in languages if each != ANY_LANGUAGE]
    are_made_up = any(heading_of(x, languages).role or not english_name(x) for x in codes)  # src
    if are_headed or are_made_up:
        return None
    if len(columns) == len(sample.texts) > 2 and set(sides) <= set(sample.texts):  # one for each
        columns = [columns[sample.texts.index(at)] for at in sorted(sides)]
    is_pair = len(columns) == 1 and sample.holds_pairs(columns[0])
    parts: tuple[int | None, int | None] = (0, -1)
    if len(columns) == 1 and not is_pair:  # the source's language, either side's, or the target's
        parts = {-1: (0, None), 0: (0, 0), 1: (None, 0)}[sample.headings[columns[0]].order]
    if sample.in_order(sides) != list(sides):
        parts = parts[1], parts[0]
    return Labels(columns, parts, is_pair, languages)


def find_key(sample: ColumnSample, sides: tuple[int, int]) -> int | None:
    """The column with the names of a program's strings, by which a memory tells them apart."""
    others = [at for at in range(len(sample.names)) if at not in (*sides, *sample.labels)]
    for heading in _KEY_HEADINGS:
        for at in others:
            if re.split(r"[ _-]", sample.names[at].lower())[-1] == heading:
                cells = list(filter(None, sample.columns[at]))
                are_names = 2 * sum(map(is_name, cells)) > len(cells)
                if are_names or (cells and heading in ("key", "msgctxt")):
                    return at
    return None


def _labelled_sides(sample: ColumnSample) -> tuple[int, int] | None:
    """If each text has a label, the labels take the place of headings."""
    labels = sample.labels
    if len(labels) < (2 if any(sample.names) else 1):
        return None
    texts = sample.in_order(sample.texts)
    if len(labels) == len(texts) > 2:
        tags = [sample.columns[at][0] for at in labels]
        texts = [sample.texts[tags.index(tag)] for tag in find_sides(tags, sample.languages) or ()]
    return (texts[0], texts[1]) if len(texts) == 2 else None


def _hinted_sides(sample: ColumnSample, table: str) -> tuple[int, int] | None:
    """The only two texts, as under `src` and `reference`. Beside a third, that may be a note."""
    texts = sample.in_order(sample.texts)
    headings = [sample.headings[at] for at in texts]
    if [each.side for each in headings] != [-1, 1] or any(each.rest for each in headings):
        return None
    if not headings[0].role:
        _warn_of_guess(sample, texts, table)
    return texts[0], texts[1]


def _first_two(sample: ColumnSample, wanted: Wanted, table: str) -> tuple[int, int]:
    """The last resort. It is refused if the headings or the cells speak against it."""
    others = [at for at in range(len(sample.names)) if at not in sample.labels]
    filled = [at for at in others if sample.names[at] or any(sample.columns[at])]
    is_in_margin = filled[1:] and filled[0] != others[0]  # as in a sheet that starts at B2
    pair = (filled if is_in_margin else others)[:2]
    if len(pair) < 2 or any(_heading_disagrees(sample, at, pair) for at in others):
        raise _no_columns_error(sample, table)
    source, target = pair
    texts, has_header = sample.texts, any(sample.names)
    has_comments = wanted.is_glossary and not has_header
    if has_comments:  # only a column of comments has gaps
        texts = [at for at in texts if all(sample.columns[at])]
    if len(texts) >= 2 and texts[:2] != pair:
        raise _which_two_error(sample, "its first two columns are not both text", table)
    is_in_doubt = len(texts) > 2 and sample.headings[target].side < 1 and not has_comments
    if is_in_doubt and (has_header or _with_header(sample)):
        raise _which_two_error(sample, f"{len(texts)} of its columns hold text", table)
    if has_header or is_in_doubt:
        _warn_of_guess(sample, pair, table)
    return source, target


def _warn_of_guess(sample: ColumnSample, pair: list[int], table: str) -> None:
    first, second = (listed([sample.names[at] or f"column {at}"]) for at in pair)
    log.warning(
        f"{table}: taking {first} as {sample.languages[0]} and {second} as {sample.languages[1]}. "
        "If that is wrong, head the columns with their languages, or set "
        "`columns: [SOURCE, TARGET]`."
    )


def _heading_disagrees(sample: ColumnSample, at: int, pair: list[int]) -> bool:
    """Whether a heading shows that `pair` may not be the source and the target."""
    name, heading = sample.names[at], sample.headings[at]
    if heading.role:  # `source` alone may say where the text comes from
        return Says.TEXT not in heading.says or at != pair[heading.role == Says.TARGET]
    if at in pair:
        is_id = heading.says == Says.ID and not heading.rest
        return bool(heading.language or is_id or name.startswith(NESTED))
    return any(named_languages([name], sample.languages))


def _numbers(names: tuple[str, str], sample: ColumnSample, table: str) -> tuple[int, int]:
    source, target = map(sample.names.index, names)
    if any(sample.names.count(name) > 1 for name in names):
        raise SettingNeeded(
            f"{table} repeats a heading; it has {listed(sample.names)}.",
            BY_NUMBER,
            columns=[source, target],
        )
    return source, target


def _with_header(sample: ColumnSample) -> ColumnSample | None:
    """Take the first row for a header in unknown words, if it is short and sentences follow."""
    names, rows = [cell.strip() for cell in sample.rows[0]], sample.rows[1:]
    if len(set(names)) < len(names) or any(_is_sentence(x) or x.isdigit() for x in names):
        return None
    below = ColumnSample(names, rows, sample.languages)
    has_sentences = any(sum(map(_is_sentence, cells)) > 0.7 * len(rows) for cells in below.columns)
    repeats = any(x and x in cells for x, cells in zip(names, below.columns, strict=True))
    return below if has_sentences and not repeats else None


def _no_columns_error(sample: ColumnSample, table: str) -> SettingNeeded:
    candidates = named_languages(sample.names, sample.languages)
    are_variants = all(candidates)
    is_foreign = not are_variants and len({each.language for each in sample.headings} - {None}) > 1
    return (OtherLanguages if is_foreign else SettingNeeded)(
        f"{table} has {'several' if are_variants else 'no'} columns for "
        f"{' and '.join(sample.languages)}; it has {listed(sample.names)}.",
        "Check the two languages, or name the columns, as in",
        columns=[each[0] for each in candidates] if are_variants else ["SOURCE", "TARGET"],
    )


def _which_two_error(sample: ColumnSample, reason: str, table: str) -> SettingNeeded:
    sample = sample if any(sample.names) else _with_header(sample) or sample
    pair = sample.likely_pair()
    names = [sample.names[at] for at in pair]
    return SettingNeeded(
        f"{table} has no headings for the two languages, and {reason}: it starts with "
        f"{listed(sample.names if any(sample.names) else sample.rows[0])}.",
        "Say which are the source and the target, as in",
        columns=names if all(name and sample.names.count(name) == 1 for name in names) else pair,
    )


def _is_text(cells: Sequence[str]) -> bool:
    """Whether a column holds text, and not numbers, ids, dates or a few repeated categories."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    kinds = len(set(filled))
    is_constant = len(filled) > 1 and kinds == 1 and re.fullmatch(r"[a-z_-]+", filled[0])
    ids = sum(bool(_ID.fullmatch(cell)) for cell in filled)
    return not is_constant and kinds > len(filled) / 10 and ids < len(filled) / 2


def _is_sentence(cell: str) -> bool:
    return len(cell) > 40 or bool(_SENTENCE.search(cell.strip()))


def _log_size(text: str) -> float:
    return math.log(1 + len(text.encode()))  # in bytes, Chinese is about as long as English
