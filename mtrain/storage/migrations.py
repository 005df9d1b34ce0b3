"""Bringing the cards that earlier releases stored up to today's format.

This happens in memory, as a model's folder may be read-only.
"""

from typing import Any

from mtrain.copying.lexicon import Lexicon

Fields = dict[str, Any]


def migrate_model_card(card: Fields) -> Fields:
    if card.get("format_version") == 1:
        others = [_direction_from_1(each) for each in card.get("other_directions", ())]
        card = _direction_from_1(card) | {"other_directions": others, "format_version": 2}
    return card


def _direction_from_1(direction: Fields) -> Fields:
    """Version 1 listed the lexicon's words, and a model that read matches always had a memory."""
    changes: Fields = {"reads_matches": bool(direction.get("memory_sha256"))}
    if (old := direction.get("lexicon")) is not None:
        kept = {"copied": old["copied"]} if "copied" in old else {}
        changes["lexicon"] = Lexicon.of(old["words"].split()).model_dump() | kept
    return direction | changes
