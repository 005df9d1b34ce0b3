"""Whether a translation has the placeholders and tags of its source, in an order that works."""

import re

from mtrain.checks.checked_pair import CheckedPair
from mtrain.copying.placeholders import changed_placeholders

_SHORT_TAG = re.compile(r"(</?g\d+>|\{#\d+\})")  # as documents write them


def changed_markup(pair: CheckedPair) -> list[str]:
    return changed_placeholders(pair.source_placeholders, pair.placeholders)


def in_source_order(source: str, translation: str) -> str:
    """The translation with its short tags in the source's order, if they are nested as there.

    A person may move a link or a bold word. Checking this text finds only the other faults.
    """
    ours, parts = _SHORT_TAG.findall(source), _SHORT_TAG.split(translation)
    if _nesting(ours) == _nesting(parts[1::2]):
        parts[1::2] = ours
    return "".join(parts)


def _nesting(tags: list[str]) -> list[list[str]]:
    """Each tag, and the pair that it is in."""
    places, opened = [], list[str]()
    for tag in tags:
        places.append([tag, *opened[-1:]])
        if tag.startswith("</"):
            del opened[-1:]
        elif tag.startswith("<"):
            opened.append(tag)
    return sorted(places)
