"""Finding a table's source and target columns by their headings."""

import logging
import re
from collections.abc import Sequence

from mtrain.config.corpora import Columns
from mtrain.data.rows import Row, SettingNeeded, listed
from mtrain.errors import InputError
from mtrain.languages import Fit, base_language, best_tags, english_name, fit, tag_for

log = logging.getLogger(__name__)

MAX_COLUMNS = 1000
OTHER_CODE = "code "  # starts the meaning of a heading that is a third language's code

_ROLES = {"source": "source", "src": "source", "target": "target", "tgt": "target", "trg": "target"}
_ROLES |= {"msgid": "source", "msgstr": "target", "input_text": "source", "output_text": "target"}
_PLAIN_HEADINGS = {
    "id",
    "key",
    "text",
    "sentence",
    "segment",
    "original",
    "translation",
    "translated",
}
_AROUND_A_LANGUAGE = re.compile(
    r"(?<![^\W_])"
    r"(source|src|target|tgt|trg|text|words?|sentences?|segment|translation|lang|language)"
    r"(?![^\W_])"
)


def choose_columns(
    names: Sequence[str], wanted: Columns | None, languages: tuple[str, str], table: str
) -> list[str]:
    """The names of the source and the target column: those wanted, or else the likely ones."""
    if len(names) > MAX_COLUMNS:
        raise InputError(
            f"{table} has more than {MAX_COLUMNS:,} columns or keys: {listed(names)}. Give each "
            "pair a row or record of its own."
        )
    if wanted:
        chosen = [named(names, str(each)) for each in wanted]
    else:
        chosen = [*(headed(names, languages) or _first_two(names, languages, table))]
    found = [name for name in dict.fromkeys(chosen) if name]
    if len(found) == 2:
        return found
    candidates = _by_language(names, languages)
    are_variants = all(candidates) and not wanted
    raise SettingNeeded(
        f"{table} has {'several' if are_variants else 'no'} columns for "
        f"{' and '.join(map(str, wanted or languages))}; it has {listed(names)}. Check the two "
        "languages, or name the columns, as in",
        columns=[each[0] for each in candidates] if are_variants else ["SOURCE", "TARGET"],
    )


def headed(names: Sequence[str], languages: tuple[str, str]) -> tuple[str, str] | None:
    """The columns that are headed by the two languages, or else as the source and the target."""
    for sources, targets in [_by_language(names, languages), _by_role(names)]:
        if len(sources) == len(targets) == 1 and sources != targets:
            return sources[0], targets[0]
    return None


def named(names: Sequence[str], spelling: str) -> str | None:
    """The column that has this as its name, its heading in any case, or its number."""
    known = {str(number): name for number, name in enumerate(names)}
    known |= {_heading(name): name for name in names} | {name: name for name in names}
    return known.get(spelling) or known.get(_heading(spelling))


def meaning(cell: str, languages: tuple[str, str]) -> str | None:
    """What a cell would say as a heading: a language, a role or a word like `id`. None for text."""
    heading, tag = _heading(cell), _tag(cell, languages)
    for language in languages:
        if min(fit(heading, language), fit(tag, language)) < Fit.NONE:
            return language
    if heading in _PLAIN_HEADINGS or _role(cell):
        return _role(cell) or heading
    # Two-letter codes only, and in one case: `src`, `No` and `Hi` are all codes too.
    if not re.fullmatch(r"[a-z]{2}([-_][a-z]{2,4})?", tag, re.IGNORECASE) or not english_name(tag):
        return None
    if tag != heading:
        return english_name(tag)
    return None if re.fullmatch(r"[A-Z][a-z]", cell.strip()) else OTHER_CODE + base_language(tag)


def _first_two(names: Sequence[str], languages: tuple[str, str], table: str) -> Sequence[str]:
    """The first two columns, unless the headings mean something that makes them no safe guess."""
    # `source_text` first or `target_text` second confirms the guess; a bare `source` may not.
    confirming = [
        name
        for name, role in zip(names, ("source", "target"), strict=False)
        if _role(name) == role and _heading(name).endswith(("text", "sentence", "segment"))
    ]
    others = [name for name in names if name not in confirming]
    is_telling = any(_by_language(names, languages)) or any(_by_role(others))
    harmless = {None, *_PLAIN_HEADINGS} - {"id", "key"}
    if is_telling or len(names) < 2 or names[0].startswith("translation."):
        return []
    if any(meaning(name, languages) not in harmless for name in names[:2] if name in others):
        return []
    log.warning(
        f"{table}: taking {listed(names[:1])} as {languages[0]} and {listed(names[1:2])} as "
        f"{languages[1]}. If that is wrong, set `columns: [SOURCE, TARGET]`."
    )
    return names[:2]


def _by_language(names: Sequence[str], languages: tuple[str, str]) -> list[list[str]]:
    tags = [_tag(name, languages) for name in names]
    return [
        [name for name in names if _heading(name) == language.lower()]
        or [name for name, tag in zip(names, tags, strict=True) if tag in best]
        for language, best in zip(languages, best_tags(tags, languages, Fit.SIBLING), strict=True)
    ]


def _by_role(names: Sequence[str]) -> list[list[str]]:
    return [
        [name for name in names if _heading(name) == role]
        or [name for name in names if _role(name) == role]
        for role in ("source", "target")
    ]


def _heading(name: str) -> str:
    return name.removeprefix("translation.").strip().lower()


def _role(name: str) -> str | None:
    heading = _heading(name)
    return _ROLES.get(heading) or _ROLES.get(
        re.sub(r"[ _-]?(text|sentence|segment)s?$", "", heading)
    )


def _tag(name: str, languages: tuple[str, str]) -> str:
    """`de` for `DE`, `German`, `text_de`, `Target (German)` or `German [de]`."""
    label = _AROUND_A_LANGUAGE.sub("", _heading(name)).strip(" _-:/")
    qualified = re.fullmatch(r"(\w+) (?:\[[\w-]+\]|- [\w ]+)", label)
    if qualified and (tag := tag_for(qualified[1], languages)) != qualified[1]:
        return tag
    return tag_for(label[1:-1] if label[:1] + label[-1:] in ("()", "[]") else label, languages)


_NO_TEXT = re.compile("[\0\ud800-\udfff]")  # JSON can spell these, but no text file can hold them


def choose_fields(
    names: Sequence[str], wanted: Columns | None, languages: tuple[str, str], table: str
) -> tuple[str, str]:
    """The two sides among flattened names. Those inside a `translation` column come first."""
    if names and not wanted and all(re.fullmatch(r".+\.\d+", name) for name in names):
        raise InputError(
            f"{table} holds whole columns under one record: {listed(names)}. Give each pair a "
            'record of its own; in pandas, that is `to_json(orient="records")`.'
        )
    nested = [name for name in names if name.startswith("translation.")]
    offered = nested if nested and not wanted else names
    source, target = choose_columns(offered, wanted, languages, table)
    return source, target


def is_text(cell: object) -> bool:
    """A null is an empty text."""
    return cell is None or (isinstance(cell, str) and not _NO_TEXT.search(cell))


def as_text(cell: object) -> str:
    """A cell's text or, for the list of dropped rows, something that shows what it was."""
    if isinstance(cell, list | dict):
        return "[...]" if isinstance(cell, list) else "{...}"
    return "" if cell is None else _NO_TEXT.sub("\ufffd", str(cell))


def field_row(source: object, target: object, name: str, line: int) -> Row:
    problem = None if is_text(source) and is_text(target) else "malformed"
    return Row.tidy(as_text(source), as_text(target), name, line, problem)


Declared = tuple[str | None, str | None]  # the languages of the two sides, where a file says
Sides = tuple[str, str]  # what a format calls them


def chosen_order(wanted: Columns, sides: Sides, languages: tuple[str, str], name: str) -> Sides:
    """`columns` settles the order, whatever languages the file declares."""
    first, second = choose_columns(sides, wanted, languages, name)
    return first, second


def declared_order(declared: Declared, sides: Sides, languages: tuple[str, str]) -> Sides | None:
    """The sides as source and target, or None if the file's languages don't fit."""

    def fits(wanted: tuple[str, ...]) -> list[Fit]:
        both = zip(declared, wanted, strict=True)
        return [fit(tag_for(tag, languages), each) if tag else Fit.WIDER for tag, each in both]

    forward, backward = fits(languages), fits(languages[::-1])
    # Turning a file round takes its word on both languages.
    if all(declared) and max(backward) <= Fit.WIDER and sum(backward) < sum(forward):
        return sides[1], sides[0]
    return sides if max(forward) <= Fit.WIDER else None


def other_languages(
    name: str, declared: Declared, sides: Sides, languages: tuple[str, str]
) -> SettingNeeded:
    first, second = (listed([tag]) if tag else "an unnamed language" for tag in declared)
    backward = zip(declared, languages[::-1], strict=True)
    seems_turned = any(tag and fit(tag, language) < Fit.NONE for tag, language in backward)
    return SettingNeeded(
        f"{name} translates {first} into {second}, but the config has {languages[0]} and "
        f"{languages[1]}. Check the two languages. To read it all the same, name the side in "
        f"{languages[0]} and then the other, as in",
        columns=list(sides[::-1] if seems_turned else sides),
    )
