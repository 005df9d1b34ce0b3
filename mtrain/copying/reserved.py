"""Reserved tokens, which stand for text that must be copied: placeholders, numbers, names, signs.

"Send 250 MB to {name}" reaches the model as "Send <number 0> MB to <value 0>". The model has
learned where such tokens go in its translation. Each is then replaced by its text again.
"""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import chain

from mtrain.copying.literals import find_copies
from mtrain.copying.placeholders import is_placeholder, is_tag
from mtrain.text.tokenizer import RESERVED

GROUP_SIZE = 8
ANY_TOKEN = re.compile(f"[{RESERVED[0]}-{RESERVED[-1]}]")

_NUMBER = re.compile(r"\d.*|%(?:\(\w+\)|\d+\$)?[\d.]*l*[diuf]")
_TAGS = re.compile(r"<[^<>]+>")


def assign_tokens(texts: Iterable[str], first: int = 0) -> dict[str, str] | None:
    """A token for each text, in order, or None if there are too many.

    Numbers, tags, signs and other values have a group of tokens each, which tells the model what
    part they can play in a sentence. Each group is used from its token number `first` on.
    """
    assigned: dict[str, str] = {}
    for text in texts:
        start = GROUP_SIZE * _group(text)
        own = (RESERVED[start + (first + n) % GROUP_SIZE] for n in range(GROUP_SIZE))
        if not (token := next((t for t in chain(own, RESERVED) if t not in assigned), None)):
            return None
        assigned[token] = text
    return assigned


def put_tokens(
    translation: str, assigned: Mapping[str, str], only_if_clear: bool = False
) -> tuple[str, dict[str, str]]:
    """A known translation with tokens in place of their texts, and the tokens that it has got.

    A token's place is clear if the translation has its text just as often as the source.
    """
    left, used = list(assigned.values()), {}
    for token, text in sorted(assigned.items(), key=lambda each: -len(each[1])):
        places = find_copies(text, translation)
        if places and (len(places) == left.count(text) or not only_if_clear):
            translation = translation[: places[0]] + token + translation[places[0] + len(text) :]
            used[token] = text
            left.remove(text)
    return translation, used


def restore(translation: str, assigned: Mapping[str, str]) -> str:
    return ANY_TOKEN.sub(lambda token: assigned.get(token[0], ""), translation)


@lru_cache(maxsize=4096)
def _group(text: str) -> int:
    text = _TAGS.sub("", text) or text  # "<b>250</b>" is a number
    if _NUMBER.fullmatch(text):
        return 0
    if is_tag(text) and len(text) > 1:
        return 1
    return 2 if is_placeholder(text) or any(map(str.isalnum, text)) else 3
