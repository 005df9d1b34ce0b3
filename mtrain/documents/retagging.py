"""Making the short tags of a text and of its translation mean the same.

Each file numbers its own tags from left to right, but a translator moves, adds and removes markup:

    Press {#1} in the <g2>menu</g2>.          Press {#1} in the <g2>menu</g2>.
    Im <g1>Menü</g1> <g2>nun</g2> {#3}.   ->  Im <g2>Menü</g2> nun {#1}.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count

from mtrain.documents.passages import Fragment, Markup
from mtrain.memory.markup import find_partners, without_address
from mtrain.text.words import find_whole

_NUMBER = re.compile(r"\d+")

Tags = dict[Markup, str]  # such as "<g1></g1>", in the order of the text

# What two pieces of markup must share to be the same. The surest sign is tried first.
_SIGNS: list[Callable[[Markup], str]] = [
    lambda markup: markup.spelling,
    lambda markup: markup.shown,
    lambda markup: without_address(markup.spelling),
]


def as_read(fragments: Sequence[Fragment]) -> str:
    """The text that a reader sees."""
    return "".join(each.markup.shown if each.markup else each.text for each in fragments)


def retagged(source: Sequence[Fragment], target: Sequence[Fragment]) -> tuple[str, str]:
    """The two texts with the source's numbers. Markup that only one side has becomes plain text."""
    ours, theirs = _tags(source), _tags(target)
    if not (ours or theirs):
        return as_read(source), as_read(target)
    partners = find_partners(_kinds(ours), _kinds(theirs), _SIGNS)
    for value in (each for each in ours if each.shown and each not in partners):
        if marked := _with_value(target, value, ours[value]):
            target, partners[value] = marked, value
    numbers = _numbers({each: ours[each] for each in ours if each in partners})
    their_numbers = {partners[each]: number for each, number in numbers.items()}
    return _written(source, numbers), _written(target, their_numbers)


def _tags(fragments: Sequence[Fragment]) -> Tags:
    tags: Tags = {}
    for text, _, markup in fragments:
        if markup:
            tags[markup] = tags.get(markup, "") + text
    return tags


def _kinds(tags: Tags) -> Tags:
    return {markup: _NUMBER.sub("", text) for markup, text in tags.items()}


def _with_value(target: Sequence[Fragment], value: Markup, tag: str) -> list[Fragment] | None:
    """The target with a tag for a value that it has as plain text, if it has."""
    for index, (text, line, markup) in enumerate(target):
        for start in () if markup else find_whole(value.shown, text):
            before, after = text[:start], text[start + len(value.shown) :]
            middle = [Fragment(before, line), Fragment(tag, line, value), Fragment(after, line)]
            return [*target[:index], *middle, *target[index + 1 :]]
    return None


def _numbers(tags: Tags) -> dict[Markup, str]:
    """Their own numbers, unless they come from several passages and so share some."""
    own = [_NUMBER.findall(each)[0] for each in tags.values()]
    numbers: Iterator[str] = iter(own) if len(set(own)) == len(own) else map(str, count(1))
    return dict(zip(tags, numbers, strict=False))


def _written(fragments: Sequence[Fragment], numbers: Mapping[Markup, str]) -> str:
    def write(text: str, markup: Markup) -> str:
        return _NUMBER.sub(numbers[markup], text) if markup in numbers else markup.shown

    return "".join(write(text, markup) if markup else text for text, _, markup in fragments)
