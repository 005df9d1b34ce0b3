"""Removing differences in a source that mean nothing, so that the model never has to learn them.

Training and translating both call `clean_source`. Targets are left alone, so that a model learns
its language's own quotes and spaces.
"""

import html
import re
from collections.abc import Mapping

# The soft hyphen, spaces of no width, and marks of the writing direction. Joiners are not here:
# they change the spelling in Persian, in Indic scripts and in emoji.
_INVISIBLE = (
    "\xad\u061c\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069\ufeff"
)
SPECIAL_SPACES = "\xa0\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_ENTITY = re.compile(r"&(?:[A-Za-z]\w{1,30}|#\d{1,7}|#[xX][0-9A-Fa-f]{1,6});")

APOSTROPHES = "'’‘ʼ´"

Replacements = Mapping[int, int | None]  # for `str.translate`
PLAIN_SPACES = str.maketrans(SPECIAL_SPACES, " " * len(SPECIAL_SPACES), _INVISIBLE)
# Training keeps curly double quotes, since they show which quote opens and which closes.
IN_TRAINING = PLAIN_SPACES | str.maketrans(APOSTROPHES, "'" * len(APOSTROPHES))
PLAIN_FORMS = IN_TRAINING | str.maketrans("“”„", '"""')
# `str.translate` is slow beyond ASCII, so it only gets the characters that it may change.
_CHANGEABLE = re.compile(f"[{''.join(map(chr, PLAIN_FORMS))}]+")


def clean_source(text: str, forms: Replacements = IN_TRAINING) -> str:
    """Give a text plain spaces and apostrophes, and no invisible marks or entities in words."""
    if "&" in text:
        text = _ENTITY.sub(lambda found: read_entity(found) or found[0], text)
    if text.isascii() and "'" not in text:
        return text
    return _CHANGEABLE.sub(lambda found: found[0].translate(forms), text)


def read_entity(found: re.Match[str]) -> str | None:
    """The character of an entity that is part of a word, as in caf&eacute; or man&#39;s."""
    if not _ENTITY.fullmatch(found[0]):
        return None
    character, text = html.unescape(found[0]), found.string
    is_inside = (
        text[found.start() - 1 : found.start()].isalpha()
        and text[found.end() : found.end() + 1].isalpha()
    )
    return (
        character if character.isalpha() or (is_inside and character in f"'’{_INVISIBLE}") else None
    )
