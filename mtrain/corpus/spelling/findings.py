"""What the checks of spelling find, and how characters and replacements are written for people."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from mtrain.corpus.spelling.files import FileText
from mtrain.text.replacing import Replacer

MAX_NAMED = 12  # characters in one message


class Finding(NamedTuple):
    text: str
    files: list[FileText]
    is_harmful: bool
    replacements: Mapping[str, str] = {}  # that would give the text one spelling


def shown(character: str) -> str:
    """A mark gets a dotted circle to stand on, and an invisible character its code."""
    if not character.isprintable():
        return f"U+{ord(character):04X}"
    return f"◌{character}" if unicodedata.category(character)[0] == "M" else character


def named(character: str) -> str:
    """With its code, which tells it from those that look the same."""
    if not character.isprintable():
        return shown(character)
    return f'"{shown(character)}"' + f" (U+{ord(character):04X})" * (not character.isascii())


def some(texts: Iterable[str], separator: str = ", ", limit: int = MAX_NAMED) -> str:
    every = list(texts)
    return separator.join(every[:limit]) + f" and {len(every) - limit:,} more" * (
        len(every) > limit
    )


def by_preference(forms: Iterable[str], counts: Counter[str]) -> list[str]:
    """The most common first. One that is on every keyboard counts twice."""
    return sorted(forms, key=lambda form: (-counts[form] * (1 + form.isascii()), form))


def settled(replacements: Mapping[str, str], counts: Counter[str]) -> dict[str, str]:
    """A table for one pass. Of forms that replace each other, the preferred one stays."""
    table = {}
    for old in replacements:
        path = [old]
        while (new := replacements.get(path[-1])) is not None and new not in path:
            path.append(new)
        circle = path[-1:] if new is None else path[path.index(new) :]
        if (end := by_preference(circle, counts)[0]) != old:
            table[old] = end
            if old.upper() != old and counts[old.upper()]:
                table.setdefault(old.upper(), end.capitalize())
    return table


def followed_by(first: Mapping[str, str], second: Mapping[str, str]) -> dict[str, str]:
    """One table for a text that has been through the first, and needs the second too."""
    replace = Replacer(second)
    return dict(second) | {old: replace(new) for old, new in first.items()}


def config_line(tables: Mapping[str, Mapping[str, str]]) -> str:
    """`data.replace` as one line of YAML."""

    def pairs(table: Mapping[str, str]) -> str:
        return ", ".join(f"{_quoted(old)}: {_quoted(new)}" for old, new in table.items())

    parts = (f"{language}: {{{pairs(table)}}}" for language, table in tables.items() if table)
    return f"replace: {{{', '.join(parts)}}}"


def _quoted(text: str) -> str:
    escaped = (
        '\\"' if x == '"' else x if x != "\\" and shown(x) == x else ascii(x)[1:-1] for x in text
    )
    return f'"{"".join(escaped)}"'
