"""Reserved tokens, which stand for text that must be copied: placeholders, numbers, names, signs.

"Send 250 MB to {name}" reaches the model as "Send <number 0> MB to <value 0>". The model has
learned where such tokens go in its translation. Each is then replaced by its text again.
"""

import re
from collections.abc import Iterable, Mapping
from itertools import chain

from mtrain.copying.placeholders import MARK, is_bound_to_order, is_placeholder, is_tag, unmask
from mtrain.text.tokenizer import RESERVED

GROUP_SIZE = 8
ANY_TOKEN = re.compile(f"[{RESERVED[0]}-{RESERVED[-1]}]")

_NUMBER = re.compile(r"\d.*|%(?:\(\w+\)|\d+\$)?[\d.]*l*[diuf]")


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


def join_neighbours(masked: str, texts: list[str]) -> tuple[str, list[str]]:
    """Make one of marks with nothing between them, as in "</b></p>"."""
    remaining = iter(texts)
    joined = [unmask(run, remaining) for run in re.findall(f"{MARK}+", masked)]
    return re.sub(f"{MARK}+", MARK, masked), joined


def has_each_once(translation: str, assigned: Mapping[str, str]) -> bool:
    """Whether every token came through, and those for tags, `%s` and `{}` in their order."""
    found = ANY_TOKEN.findall(translation)
    if sorted(found) != sorted(assigned):
        return False
    bound = [t for t, text in assigned.items() if is_placeholder(text) and is_bound_to_order(text)]
    return [token for token in found if token in bound] == bound


def restore(translation: str, assigned: Mapping[str, str]) -> str:
    return ANY_TOKEN.sub(lambda token: assigned.get(token[0], ""), translation)


def _group(text: str) -> int:
    if _NUMBER.fullmatch(text):
        return 0
    if is_tag(text) and len(text) > 1:
        return 1
    return 2 if is_placeholder(text) or any(map(str.isalnum, text)) else 3
