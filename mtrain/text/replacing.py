"""Applies a language's table from `data.replace`, which gives its text one spelling."""

import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache

Table = tuple[tuple[str, str], ...]  # each text and its replacement, as a model stores them


class Replacer:
    """Replaces in one pass, so nothing is replaced twice. Where two keys fit, the longer one wins.

    Keys and text are compared in Unicode's form NFC. A text without any key is returned as it is.
    """

    def __init__(self, table: Mapping[str, str]) -> None:
        self._table = {unicodedata.normalize("NFC", old): new for old, new in table.items()}
        keys = sorted(self._table, key=len, reverse=True)
        self._keys = re.compile("|".join(map(re.escape, keys)))

    def __call__(self, text: str) -> str:
        if not self._table:
            return text
        composed = unicodedata.normalize("NFC", text)
        replaced, count = self._keys.subn(lambda found: self._table[found[0]], composed)
        return unicodedata.normalize("NFC", replaced) if count else text  # an accent may be new


@lru_cache(maxsize=16)
def replacer_for(table: Table) -> Replacer:
    return Replacer(dict(table))
