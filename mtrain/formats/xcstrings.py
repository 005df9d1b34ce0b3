"""Reads Xcode's string catalogs, which hold each string in all languages of an app.

A localization is a tree. Its leaves are units, and its branches are plural forms, devices, or the
substitutions of variables such as %#@files@.
"""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from mtrain.config.corpora import PathCorpus
from mtrain.errors import InputError
from mtrain.files import decoded, file_bytes, read_at_most
from mtrain.formats.rows import (
    MAX_KEY_CHARACTERS,
    OneLanguage,
    Row,
    RowStream,
    field_row,
    is_text,
    listed,
)
from mtrain.languages import best_tags, distance

MAX_BYTES = 50_000_000
MAX_BRANCHES = 4  # above a unit; Xcode makes three
MAX_UNITS = 200  # of a string in one language

_BEFORE_KEY = re.compile(r'\s*+[{,]\s*+(?=")')
_COLON = re.compile(r"\s*+:\s*+")
_DECODER = json.JSONDecoder(parse_int=lambda digits: int(digits[:18]))  # `int` refuses very many

Object = dict[str, Any]
Branches = tuple[str, ...]  # that lead to a unit, such as ("iphone", "one")


class Member(NamedTuple):
    """Of an object in JSON, with the places of its key and its value."""

    key: str
    key_start: int
    start: int
    end: int
    value: Any


class Entry(NamedTuple):
    """One string of a catalog."""

    member: Member
    line: int
    localizations: dict[str, Object]  # by language tag

    @property
    def problem(self) -> str | None:
        if self.member.value.get("shouldTranslate") is False:
            return "untranslatable"
        return "obsolete" if self.member.value.get("extractionState") == "stale" else None


class Catalog(NamedTuple):
    entries: list[Entry]
    source_language: str

    @classmethod
    def parse(cls, text: str, name: str) -> "Catalog":
        """`text` is valid JSON."""
        top = {each.key: each for each in members_of(text)}
        language, strings = (top.get(key) for key in ("sourceLanguage", "strings"))
        if not (language and strings and _is_tree(strings.value)):
            raise InputError(f"{name}, line 1: not a string catalog with a sourceLanguage.")
        entries, line, counted = [], 1, 0
        for member in members_of(text, strings.start):
            line, counted = line + text.count("\n", counted, member.key_start), member.key_start
            found = member.value.get("localizations", {})
            if not (_is_tree(found) and all(map(_is_localization, found.values()))):
                raise InputError(f"{name}, line {line}: not a string as Xcode writes it.")
            entries.append(Entry(member, line, found))
        return cls(entries, str(language.value))

    @property
    def tags(self) -> list[str]:
        others = (tag for each in self.entries for tag in each.localizations)
        return list(dict.fromkeys([self.source_language, *others]))

    def tags_for(self, languages: tuple[str, str]) -> tuple[str | None, str | None]:
        """Its own tags for the two languages, if it has them."""
        source, target = (
            min(tags, key=lambda tag: distance(tag, language), default=None)
            for tags, language in zip(best_tags(self.tags, languages), languages, strict=True)
        )
        return source, target

    def localization(self, entry: Entry, tag: str) -> Object:
        """In the source language, a string without one is its own key."""
        own = {"stringUnit": {"state": "translated", "value": entry.member.key}}
        return entry.localizations.get(tag) or (own if tag == self.source_language else {})


def members_of(text: str, place: int = 0) -> Iterator[Member]:
    """Of the object that starts at this place. `json.loads` does not say where they stand."""
    while start := _BEFORE_KEY.match(text, place):
        key, end = _DECODER.raw_decode(text, start.end())
        colon = next(_COLON.finditer(text, end))
        value, place = _DECODER.raw_decode(text, colon.end())
        yield Member(key, start.end(), colon.end(), place, value)


def units_in(localization: Object, above: Branches = ()) -> Iterator[tuple[Branches, str, str]]:
    """Each text with its branches and its state."""
    if unit := localization.get("stringUnit"):
        yield above, unit.get("value", ""), unit.get("state", "")
    if phrases := localization.get("stringSet"):
        for number, text in enumerate(phrases.get("values", [])):
            yield (*above, str(number)), text, phrases.get("state", "")
    for branches in _branches(localization):
        for name, branch in branches.items():
            yield from units_in(branch, (*above, name))


def key_of(key: str, branches: Branches) -> str:
    return key[:MAX_KEY_CHARACTERS] + "".join(f"[{each[:MAX_KEY_CHARACTERS]}]" for each in branches)


def read_xcstrings(corpus: PathCorpus, languages: tuple[str, str]) -> RowStream:
    name = str(corpus.path)
    too_large = InputError(f"{name} has more than {MAX_BYTES:,} bytes, which is the limit.")
    content = read_at_most(file_bytes(corpus.path), MAX_BYTES, too_large)
    text = "".join(decoded([content], name)).removeprefix("\ufeff")
    try:
        _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}: not valid JSON ({error.msg}).") from None
    except RecursionError:
        raise InputError(f"{name}, line 1: nested too deeply for a string catalog.") from None
    catalog = Catalog.parse(text, name)
    source, target = catalog.tags_for(languages)
    if not (source and target):
        raise OneLanguage(
            f"{name} has no strings in {languages[bool(source)]}, but only {listed(catalog.tags)}.",
            "Check the two languages.",
        )
    return RowStream((source, target), _rows(catalog, source, target, name))


def _rows(catalog: Catalog, source: str, target: str, name: str) -> Iterator[Row]:
    for entry in catalog.entries:
        ours = {x: rest for x, *rest in units_in(catalog.localization(entry, source))}
        theirs = list(units_in(catalog.localization(entry, target)))
        for branches, text, state in theirs or [(next(iter(ours), ()), "", "")]:
            # Each language has its own forms, and only one of the two may have any.
            near = [branches, (*branches[:-1], "other"), (*branches, "other"), branches[:-1]]
            original, own_state = next((ours[x] for x in near if x in ours), ("", ""))
            key, row = (
                key_of(entry.member.key, branches),
                field_row(original, text, name, entry.line),
            )
            row = row.of_message(key if is_text(key) else None, text)
            states = {source: own_state, target: state}
            states.pop(catalog.source_language, "")  # its own texts are often `new`
            is_draft = text and any(each in ("new", "needs_review") for each in states.values())
            problem = entry.problem or ("fuzzy" if is_draft else row.problem)
            yield row._replace(problem=problem)


def _branches(localization: Object) -> Iterable[dict[str, Object]]:
    return [*localization.get("variations", {}).values(), localization.get("substitutions", {})]


def _is_tree(value: Any) -> bool:
    return isinstance(value, dict) and all(isinstance(each, dict) for each in value.values())


def _is_localization(value: Object, depth: int = 0) -> bool:
    unit, phrases = value.get("stringUnit", {}), value.get("stringSet", {})
    if not (_is_tree({0: unit, 1: phrases}) and _is_tree(value.get("variations", {}))):
        return False
    texts = phrases.get("values", [])
    return (
        depth <= MAX_BRANCHES
        and isinstance(texts, list)
        and all(isinstance(each, str) for each in [unit.get("value", ""), *texts])
        and all(map(_is_tree, _branches(value)))
        and all(_is_localization(x, depth + 1) for each in _branches(value) for x in each.values())
        and sum(1 for _ in units_in(value)) <= MAX_UNITS
    )
