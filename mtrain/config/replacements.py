"""The value of `data.replace`: for each language, texts and what is written in their place."""

import re
import unicodedata
from typing import Annotated

from pydantic import BeforeValidator

from mtrain.config.values import Language

MAX_REPLACEMENTS = 1000  # for one language
MAX_CHARACTERS = 100  # of a text, and of its replacement

_EXAMPLE = '{"´": "\'"}'
# Tabs and line breaks have become spaces before anything is replaced. The others are no text.
_NOT_IN_A_LINE = re.compile("[\0\t-\r\x1c-\x1e\x85\u2028\u2029\ud800-\udfff\ufdd0-\ufdef]")


def _tables(value: object) -> object:
    if value is None:
        return {}
    if not isinstance(value, dict) or any(isinstance(each, str) for each in value.values()):
        raise ValueError(f"give each language a table of its own, as in {{hch: {_EXAMPLE}}}")
    return value


def _table(value: object) -> dict[str, str]:
    if not isinstance(value, dict):
        raise ValueError(f"give each text and its replacement, as in {_EXAMPLE}")
    if len(value) > MAX_REPLACEMENTS:
        raise ValueError(f"a language may have at most {MAX_REPLACEMENTS:,} replacements")
    table: dict[str, str] = {}
    for old, new in value.items():
        if not old:
            raise ValueError("an empty text can't be replaced; remove it")
        if not isinstance(old, str) or not isinstance(new, str):
            raise ValueError(f'write {old!r} and its replacement in quotes; "" removes a text')
        if max(len(old), len(new)) > MAX_CHARACTERS:
            raise ValueError(
                f"a text and its replacement may have {MAX_CHARACTERS} characters each"
            )
        if found := _NOT_IN_A_LINE.search(old + new):
            raise ValueError(f"{found[0]!a} is never in a line of the corpus; remove it")
        old, new = (unicodedata.normalize("NFC", each) for each in (old, new))
        if table.setdefault(old, new) != new:
            raise ValueError(f"{old!r} is there twice, composed and not; remove one")
    return table


Replacements = Annotated[
    dict[Language, Annotated[dict[str, str], BeforeValidator(_table)]], BeforeValidator(_tables)
]
