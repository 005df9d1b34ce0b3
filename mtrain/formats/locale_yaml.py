"""Tells a program's messages in YAML from its settings, which must not be translated."""

import re
from contextlib import suppress
from itertools import islice

import yaml

from mtrain.languages import Fit, fit, is_language

EVENTS_LOOKED_AT = 2000
WORDING = 0.8  # of the values, in a file of messages that does not name its language

_NAME = re.compile(r"[a-z\d_./#@~$-][!-~]*|True|False")  # such as main, 2.1 or docs/Setup.md
_SHORT_TAG = re.compile(r"[a-z]{2}(?:[-_][A-Za-z\d]{2,4}){0,2}")
# The first key, if it has others below it
_ROOT = re.compile(r"""(?:\s|[#%][^\n]*+|---)*+["':]?([\w-]++)["']?:[ \t]*+[#&\r\n]""")


def is_wording(value: str) -> bool:
    """Text for people has a space or a capital. Any other may be meant for a program."""
    return not _NAME.fullmatch(value)


def names_a_language(key: str, languages: tuple[str, ...]) -> bool:
    """For the key above all others, as Rails has it. Words such as `nav` are rare codes too."""
    is_ours = any(fit(key, each) < Fit.NONE for each in languages)
    return is_ours or bool(_SHORT_TAG.fullmatch(key) and is_language(key))


def has_messages(stem: str, start: str, languages: tuple[str, ...]) -> bool:
    """A language as its name or its first key is a sure sign. Otherwise its values count too."""

    def is_ours(tag: str) -> bool:
        return any(fit(tag, each) < Fit.NONE for each in ("en", *languages))

    if is_ours(stem) or ((root := _ROOT.match(start)) and is_ours(root[1])):
        return True
    if (values := _values_unless_settings(start)) is None:
        return False
    is_tagged = any(map(is_ours, re.findall(r"[._](?=([^.]+)$)", stem)))  # messages.en.yaml
    return is_tagged or sum(map(is_wording, values)) > WORDING * len(values)


def _values_unless_settings(start: str) -> list[str] | None:
    """Settings show in switches, and in lists of records such as the steps of a workflow."""
    values: list[str] = []
    places: list[int | None] = []  # in each open mapping, where keys and values take turns
    with suppress(yaml.YAMLError):  # the start may end anywhere
        for event in islice(yaml.parse(start, yaml.CBaseLoader), EVENTS_LOOKED_AT):
            if isinstance(event, yaml.CollectionEndEvent):
                places.pop()
            elif isinstance(event, yaml.NodeEvent) and places and places[-1] is not None:
                places[-1] += 1
            if isinstance(event, yaml.SequenceStartEvent):
                places.append(None)
            elif isinstance(event, yaml.MappingStartEvent):
                if None in places:
                    return None
                places.append(0)
            elif isinstance(event, yaml.ScalarEvent) and places and not (places[-1] or 0) % 2:
                values += filter(None, [event.value])
    return values if {"true", "false"}.isdisjoint(values) else None
