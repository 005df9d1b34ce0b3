"""Finding a table's source and target columns."""

import logging
import re
from collections.abc import Sequence

from mtrain.errors import InputError
from mtrain.languages import base_language, english_name

log = logging.getLogger(__name__)


def choose_columns(
    names: Sequence[str],
    wanted: tuple[str | int, str | int] | None,
    languages: tuple[str, str],
    table: str,
) -> list[str]:
    """The names of the source and the target column: those wanted, or else the likely ones."""
    chosen = (
        [_named(names, str(each)) for each in wanted] if wanted else _infer(names, languages, table)
    )
    found = [name for name in dict.fromkeys(chosen) if name]
    if len(found) < 2:
        raise InputError(
            f"{table} has no columns for {' and '.join(map(str, wanted or languages))}; it has "
            f"{', '.join(names)}. Check the two languages, or name the columns with "
            "`columns: [SOURCE, TARGET]`."
        )
    return found


def _infer(names: Sequence[str], languages: tuple[str, str], table: str) -> Sequence[str | None]:
    by_language = [_of_language(names, language) for language in languages]
    by_role = [_named(names, "source", "src"), _named(names, "target", "tgt", "trg")]
    if all(by_language):
        return by_language
    if any(by_language + by_role) or len(names) < 2 or any(map(_names_a_language, names[:2])):
        return by_role  # the headings mean something, so the first two columns are no safe guess
    log.warning(
        f"{table}: taking {names[0]} as {languages[0]} and {names[1]} as {languages[1]}. If that "
        "is wrong, set `columns: [SOURCE, TARGET]`."
    )
    return names[:2]


def _heading(name: str) -> str:
    return name.removeprefix("translation.").strip().lower()


def _named(names: Sequence[str], *spellings: str) -> str | None:
    """The column that has one of these as its name, its heading in any case, or its number."""
    known = {str(number): name for number, name in enumerate(names)}
    known |= {_heading(name): name for name in names} | {name: name for name in names}
    found = (known.get(each) or known.get(_heading(each)) for each in spellings)
    return next(filter(None, found), None)


def _of_language(names: Sequence[str], language: str) -> str | None:
    spellings = {base_language(language), (english_name(language) or language).lower()}
    related = [name for name in names if base_language(_heading(name)) in spellings]
    return _named(names, language) or (related[0] if len(related) == 1 else None)


def _names_a_language(name: str) -> bool:
    # Two-letter codes only: too many three-letter words, such as `src` and `tgt`, are codes.
    is_code = re.fullmatch(r"[a-z]{2}([-_][a-z]{2,4})?", _heading(name))
    return name.startswith("translation.") or bool(is_code and english_name(_heading(name)))
