"""Finding a table's source and target columns."""

import logging
import re
from collections.abc import Sequence

from mtrain.errors import InputError
from mtrain.languages import base_language, english_name

log = logging.getLogger(__name__)

_ROLES = [("source", "src"), ("target", "tgt", "trg")]


def choose_columns(
    names: Sequence[str],
    wanted: tuple[str | int, str | int] | None,
    languages: tuple[str, str],
    table: str,
) -> list[str]:
    """The wanted columns; else those headed by the languages or `source` and `target`; else the
    first two, unless a heading suggests that they hold something else."""
    if wanted:
        chosen = [_named(str(column), names) for column in wanted]
    else:
        by_language = [_of_language(language, names) for language in languages]
        by_role = [
            next(filter(None, (_named(word, names) for word in role)), None) for role in _ROLES
        ]
        chosen = by_language if all(by_language) else by_role
        if (
            not any(by_language + by_role)
            and len(names) > 1
            and not any(map(_names_a_language, names[:2]))
        ):
            chosen = list(names[:2])
            log.warning(
                f"{table}: taking {names[0]} as {languages[0]} and {names[1]} as {languages[1]}. "
                "If that is wrong, set `columns: [SOURCE, TARGET]`."
            )
    found = [name for name in dict.fromkeys(chosen) if name]
    if len(found) < 2:
        raise InputError(
            f"{table} has no columns for {' and '.join(map(str, wanted or languages))}; it has "
            f"{', '.join(names)}. Check the two languages, or name the columns with "
            "`columns: [SOURCE, TARGET]`."
        )
    return found


def _heading(name: str) -> str:
    return name.removeprefix("translation.").strip().lower()


def _named(wanted: str, names: Sequence[str]) -> str | None:
    by_number = {str(number): name for number, name in enumerate(names)}
    by_heading = {_heading(name): name for name in names}
    return wanted if wanted in names else (by_number | by_heading).get(_heading(wanted))


def _of_language(language: str, names: Sequence[str]) -> str | None:
    spellings = {base_language(language), (english_name(language) or language).lower()}
    related = [name for name in names if base_language(_heading(name)) in spellings]
    return _named(language, names) or (related[0] if len(related) == 1 else None)


def _names_a_language(name: str) -> bool:
    # Two-letter codes only: too many three-letter words, such as `src` and `tgt`, are codes.
    is_code = re.fullmatch(r"[a-z]{2}([-_][a-z]{2,4})?", _heading(name))
    return name.startswith("translation.") or bool(is_code and english_name(_heading(name)))
