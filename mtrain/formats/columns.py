"""Decides which side of a file is the source and which is the target.

Tables and records have column names: see `choose_columns`. PO and XLIFF files have two fixed sides,
and declare their languages: see `declared_order`.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from mtrain.config.corpora import Columns
from mtrain.errors import InputError
from mtrain.formats.rows import OtherLanguages, Row, SettingNeeded, listed
from mtrain.languages import Fit, base_language, best_tags, english_name, fit, mentions, tag_for

MAX_COLUMNS = 1000
OTHER_CODE = "code "  # `heading_meaning` gives "code fr" for a third language's code

_ROLES = {"source": "source", "src": "source", "target": "target", "tgt": "target", "trg": "target"}
_ROLES |= {"msgid": "source", "msgstr": "target", "input_text": "source", "output_text": "target"}
_ID_HEADINGS = {"id", "key"}
_TEXT_HEADINGS = {"text", "sentence", "segment", "original", "translation", "translated"}
_AROUND_A_LANGUAGE = re.compile(
    r"(?<![^\W_])"
    r"(source|src|target|tgt|trg|text|words?|sentences?|segment|translation|lang|language)"
    r"(?![^\W_])"
)
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")  # JSON can escape these, but they are not valid text

Declared = tuple[str | None, str | None]  # the languages that a file declares for its two sides
Sides = tuple[str, str]  # a format's names for its two sides, such as ("msgid", "msgstr")


class Wanted(NamedTuple):
    """What the config asks of a table."""

    languages: tuple[str, str]
    columns: Columns | None = None
    # A run from before data version 3 resumes on its own pairs. It knew fewer kinds of header, and
    # nothing of quoted TSV, of records that name their languages, or of escaped bytes in PO.
    is_legacy: bool = False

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


def choose_columns(
    names: Sequence[str], wanted: Columns | None, languages: tuple[str, str], table: str
) -> tuple[str, str]:
    """The names of the source and the target column. Without `wanted`, the headings decide."""
    if len(names) > MAX_COLUMNS:
        raise InputError(
            f"{table} has more than {MAX_COLUMNS:,} columns or keys: {listed(names)}. Give each "
            "pair its own row or record."
        )
    if wanted:
        chosen = [find_column(names, str(each)) for each in wanted]
    else:
        chosen = [*(find_sides(names, languages) or _first_two(names, languages))]
    found = [name for name in dict.fromkeys(chosen) if name]
    if len(found) == 2:
        return found[0], found[1]
    candidates = named_languages(names, languages)
    are_variants = all(candidates) and not wanted
    is_foreign = not (wanted or are_variants) and _count_languages(names, languages) > 1
    raise (OtherLanguages if is_foreign else SettingNeeded)(
        f"{table} has {'several' if are_variants else 'no'} columns for "
        f"{' and '.join(map(str, wanted or languages))}; it has {listed(names)}. Check the two "
        "languages, or name the columns, as in",
        columns=[each[0] for each in candidates] if are_variants else ["SOURCE", "TARGET"],
    )


def find_sides(names: Sequence[str], languages: tuple[str, str]) -> tuple[str, str] | None:
    """The columns named after the two languages, or else named like `source` and `target`."""
    return _one_each(named_languages(names, languages)) or _one_each(_by_role(names))


def find_sides_loosely(names: Sequence[str], languages: tuple[str, str]) -> tuple[str, str] | None:
    """Like `find_sides`, for headings with other words too: `Source term`, `Terme anglais`."""
    short = [name for name in names if len(name) <= 40 and len(name.split()) <= 3]
    by_language = [
        [name for name in short if mentions(name, each, languages)] for each in languages
    ]
    by_role = [
        [name for name in short if role in re.split(r"[\W_]", name.lower())]
        for role in ("source", "target")
    ]
    return _one_each(by_language) or _one_each(by_role)


def named_languages(names: Sequence[str], languages: tuple[str, str]) -> list[list[str]]:
    """For each of the two languages, the names that fit it best."""
    tags = [_tag(name, languages) for name in names]
    return [
        [name for name in names if _heading(name) == language.lower()]
        or [name for name, tag in zip(names, tags, strict=True) if tag in best]
        for language, best in zip(languages, best_tags(tags, languages, Fit.SIBLING), strict=True)
    ]


def role_of(name: str) -> str | None:
    """`source` or `target`, for a name such as `src` or `Target text`."""
    heading = _heading(name)
    return _ROLES.get(heading) or _ROLES.get(
        re.sub(r"[ _-]?(text|sentence|segment)s?$", "", heading)
    )


def find_column(names: Sequence[str], spelling: str) -> str | None:
    """Find a column by its exact name, its name in any letter case, or its number."""
    known = {str(number): name for number, name in enumerate(names)}
    known |= {_heading(name): name for name in names} | {name: name for name in names}
    return known.get(spelling) or known.get(_heading(spelling))


def heading_meaning(cell: str, languages: tuple[str, str]) -> str | None:
    """The cell's meaning as a heading: a language, a role or a word like `id`. None for text."""
    heading, tag = _heading(cell), _tag(cell, languages)
    for language in languages:
        if min(fit(heading, language), fit(tag, language)) < Fit.NONE:
            return language
    if heading in _ID_HEADINGS | _TEXT_HEADINGS or role_of(cell):
        return role_of(cell) or heading
    # Accept only two-letter codes in one letter case: `src`, `No` and `Hi` are valid codes too.
    if not re.fullmatch(r"[a-z]{2}([-_][a-z]{2,4})?", tag, re.IGNORECASE) or not english_name(tag):
        return None
    if tag != heading:
        return english_name(tag)
    return None if re.fullmatch(r"[A-Z][a-z]", cell.strip()) else OTHER_CODE + base_language(tag)


def is_translation_heading(name: str) -> bool:
    return _heading(name) in ("translation", "translated") or role_of(name) == "target"


def is_text(cell: object) -> bool:
    """Whether a cell is valid text. A null counts as empty text."""
    return cell is None or (isinstance(cell, str) and not _NOT_TEXT.search(cell))


def as_text(cell: object) -> str:
    """A cell as text. Other values get a short form, for the list of dropped rows."""
    if isinstance(cell, list | dict):
        return "[...]" if isinstance(cell, list) else "{...}"
    return "" if cell is None else _NOT_TEXT.sub("\ufffd", str(cell))


def field_row(source: object, target: object, name: str, line: int) -> Row:
    problem = None if is_text(source) and is_text(target) else "malformed"
    return Row.tidy(as_text(source), as_text(target), name, line, problem)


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


def language_mismatch_error(
    name: str, declared: Declared, sides: Sides, languages: tuple[str, str]
) -> SettingNeeded:
    first, second = (listed([tag]) if tag else "an unnamed language" for tag in declared)
    backward = zip(declared, languages[::-1], strict=True)
    seems_swapped = any(tag and fit(tag, language) < Fit.NONE for tag, language in backward)
    return OtherLanguages(
        f"{name} translates {first} into {second}, but the config has {languages[0]} and "
        f"{languages[1]}. Check the two languages. To read it anyway, name the side in "
        f"{languages[0]} and then the other, as in",
        columns=list(sides[::-1] if seems_swapped else sides),
    )


def _first_two(names: Sequence[str], languages: tuple[str, str]) -> Sequence[str]:
    """Guess the first two columns. Return none if the headings suggest that this is wrong."""
    # `source_text` first or `target_text` second confirms the guess; `source` alone does not.
    confirming = [
        name
        for name, role in zip(names, ("source", "target"), strict=False)
        if role_of(name) == role and _heading(name).endswith(("text", "sentence", "segment"))
    ]
    others = [name for name in names if name not in confirming]
    has_known_heading = any(named_languages(names, languages)) or any(_by_role(others))
    if has_known_heading or len(names) < 2 or names[0].startswith("translation."):
        return []
    meanings = (heading_meaning(name, languages) for name in names[:2] if name in others)
    return names[:2] if set(meanings) <= {None, *_TEXT_HEADINGS} else []


def _count_languages(names: Sequence[str], languages: tuple[str, str]) -> int:
    meanings = {heading_meaning(name, languages) for name in names}
    return len(meanings - {None, *_ROLES.values(), *_ID_HEADINGS, *_TEXT_HEADINGS})


def _one_each(candidates: list[list[str]]) -> tuple[str, str] | None:
    sources, targets = candidates
    is_clear = len(sources) == len(targets) == 1 and sources != targets
    return (sources[0], targets[0]) if is_clear else None


def _by_role(names: Sequence[str]) -> list[list[str]]:
    return [
        [name for name in names if _heading(name) == role]
        or [name for name in names if role_of(name) == role]
        for role in ("source", "target")
    ]


def _heading(name: str) -> str:
    return name.removeprefix("translation.").strip().lower()


def _tag(name: str, languages: tuple[str, str]) -> str:
    """`de` for `DE`, `German`, `text_de`, `Target (German)` or `German [de]`."""
    label = _AROUND_A_LANGUAGE.sub("", _heading(name)).strip(" _-:/")
    qualified = re.fullmatch(r"(\w+) (?:\[[\w-]+\]|- [\w ]+)", label)
    if qualified and (tag := tag_for(qualified[1], languages)) != qualified[1]:
        return tag
    return tag_for(label[1:-1] if label[:1] + label[-1:] in ("()", "[]") else label, languages)
