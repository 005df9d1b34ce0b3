"""Finds mojibake: UTF-8 that a program has read in another encoding, such as "Ã¼" for "ü"."""

import re
from functools import lru_cache
from typing import NamedTuple

from mtrain.languages import has_script, scripts_of

# The usual encodings of Windows, of old Macs and of the Windows console.
_ENCODINGS = ("cp1252", "latin-1", "cp1250", "cp1251", "mac_roman", "cp850", "gbk", "cp932")
_NOT_ASCII = re.compile(r"[^\0-\x7f\ufffd]")
_PUNCTUATION = re.compile(r"[\xa0-\xbf\u2010-\u2027\u20ac\u2122\u3000-\u303f\uff01-\uff5e]")
# A soft sign or a no-break space before a letter can look like one of these by chance.
_RARE_LETTERS = re.compile(r"[\u0180-\u019f\u01b1-\u0217\u021c-\u0258\u025a-\u02ff\u0460-\u048f]")


class Mojibake(NamedTuple):
    wrong: str
    right: str  # one character
    encoding: str


def find_mojibake(text: str, language: str) -> Mojibake | None:
    """An example, if undoing the mistake turns most that is not ASCII into the language's letters.

    The mistake often loses some bytes, so the rest may stay unreadable.
    """
    if text.isascii():
        return None
    unusual = len(_NOT_ASCII.findall(text))
    for encoding in _ENCODINGS:
        repaired = text.encode(encoding, "replace").decode("utf-8", "replace")
        right = [each for each in _NOT_ASCII.findall(repaired) if _is_likely(each, language)]
        explained = "".join(right).encode().decode(encoding, "ignore")
        if 2 * len(explained) > unusual:
            return Mojibake(right[0].encode().decode(encoding, "replace"), right[0], encoding)
    return None


@lru_cache(maxsize=4096)
def _is_likely(character: str, language: str) -> bool:
    if _PUNCTUATION.match(character):
        return True
    return has_script(character, _scripts(language)) and not _RARE_LETTERS.match(character)


@lru_cache
def _scripts(language: str) -> set[str]:
    return scripts_of(language) or {"Latn"}
