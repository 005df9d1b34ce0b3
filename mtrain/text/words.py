"""Where words start and end, in scripts that mark it and in those that don't."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

# Thai, Lao, Tibetan, Myanmar, Khmer, and Chinese and Japanese with their punctuation.
UNSPACED = (
    "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3000-\u312f\u31f0-\u9fff\uf900-\ufaff"
    "\uff00-\uff9f\U00020000-\U0003ffff"
)
_UNSPACED = re.compile(f"[{UNSPACED}]")


def is_unspaced(character: str) -> bool:
    return bool(_UNSPACED.match(character))


@lru_cache(maxsize=4096)
def is_in_word(character: str) -> bool:
    """Whether it is a letter, mark or digit of a script that puts blanks between words."""
    return unicodedata.category(character)[0] in "LMN" and not is_unspaced(character)


def is_boundary(text: str, place: int) -> bool:
    return not (0 < place < len(text) and is_in_word(text[place - 1]) and is_in_word(text[place]))


def words(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each word. Any other character, a blank too, counts as one."""
    return pairwise(place for place in range(len(text) + 1) if is_boundary(text, place))


def find_whole(term: str, text: str) -> Iterator[int]:
    """Each place where a term starts, other than as part of a longer word."""
    place = -1
    while (place := text.find(term, place + 1)) >= 0:
        if is_boundary(text, place) and is_boundary(text, place + len(term)):
            yield place
