"""ICU messages with branches, translated as whole sentences.

"You have {n, plural, one {a file} other {# files}}." first becomes
"{n, plural, one {You have a file.} other {You have # files.}}".
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from math import prod
from typing import NamedTuple

from mtrain.documents.plurals import CATEGORIES, choose_forms

MAX_DEPTH = 16
MAX_SENTENCES = 64  # a message that would give more is translated piece by piece
MAX_COPIED = 2000  # characters of a branch with branches inside that is copied for a new form

_HEAD = re.compile(r"\{\s*(\w+)\s*,\s*(plural|selectordinal|select)\s*,\s*(offset:\s*\d+)?")
_BRANCH = re.compile(r"\s*([^\s{}]+)\s*\{")
_END = re.compile(r"\s*\}")
# Quoted text, an argument such as {name} or {n, number}, a brace, a count, or other text
_TOKEN = re.compile(r"''|'[{}#][^']*'|\{(?:[^{}]|\{[^{}]*\})*+\}|[{}#']|[^{}#']+")


class InvalidMessage(Exception):
    """Says what is wrong with it."""


class NumberSign(NamedTuple):
    """A `#`, which shows the number that chose its branch."""

    argument: str
    offset: str


@dataclass(frozen=True)
class Branching:
    argument: str
    kind: str
    offset: str
    branches: dict[str, "Message"]

    @property
    def count(self) -> NumberSign | None:
        return None if self.kind == "select" else NumberSign(self.argument, self.offset)


Message = list[str | NumberSign | Branching]
Branches = dict[str, Message]


def has_branches(text: str) -> bool:
    return bool(_HEAD.search(text))


def translate_branches(
    text: str, language: str, translate: Callable[[str], str], is_for_flutter: bool = False
) -> str:
    message, forms = _parse_whole(text), _flutter_forms if is_for_flutter else _forms
    whole = _as_sentences(inflected := _inflected(message, partial(forms, language)))
    translated = _write(whole, None, translate)
    is_same = inflected == message and translated == _write(whole, None, lambda same: same)
    return text if is_same else translated


def sentences_in(text: str, language: str) -> dict[frozenset[str], str]:
    """What `translate_branches` would translate, by the branches that lead to it.

    A message that would be translated piece by piece has none.
    """
    found: dict[frozenset[str], str] = {}

    def visit(message: Message, path: frozenset[str]) -> None:
        if not any(isinstance(part, Branching) for part in message):
            _write_sentence(message, None, lambda sentence: found.setdefault(path, sentence))
        elif len(message) == 1 and isinstance(choice := message[0], Branching):
            for key, branch in choice.branches.items():
                visit(branch, path | {f"{choice.argument} {key}"})

    # A French translator keeps the words of the singular, although that form is for 0 too.
    forms = partial(_forms, language, minds_zero=False)
    visit(_as_sentences(_inflected(_parse_whole(text), forms)), frozenset())
    return found


def _parse_whole(text: str) -> Message:
    message, end = _parse(text, 0, None, 0)
    if end < len(text):
        raise InvalidMessage("a } has no {")
    return message


def _parse(text: str, place: int, count: NumberSign | None, depth: int) -> tuple[Message, int]:
    """The message up to its closing brace, and the place of that."""
    if depth > MAX_DEPTH:
        raise InvalidMessage(f"it is nested more than {MAX_DEPTH} levels deep")
    message: Message = []
    while (token := _TOKEN.match(text, place)) and token[0] != "}":
        if not (head := _HEAD.match(text, place)):
            message.append(count if count and token[0] == "#" else token[0])
            place = token.end()
            continue
        choice, place = Branching(head[1], head[2], head[3] or "", {}), head.end()
        while branch := _BRANCH.match(text, place):
            inside, end = _parse(text, branch.end(), choice.count or count, depth + 1)
            choice.branches[branch[1]], place = inside, end + 1
        if not (choice.branches and (closing := _END.match(text, place))):
            raise InvalidMessage(
                f"the branches of {{{choice.argument}}} need a pair of braces each"
            )
        message.append(choice)
        place = closing.end()
    return message, place


def _inflected(message: Message, forms: Callable[[Branching], Branches]) -> Message:
    def inflect(choice: Branching) -> Branching:
        branches = {key: _inflected(each, forms) for key, each in choice.branches.items()}
        choice = replace(choice, branches=branches)
        return replace(choice, branches=forms(choice)) if choice.count else choice

    return [inflect(part) if isinstance(part, Branching) else part for part in message]


def _forms(language: str, plural: Branching, minds_zero: bool = True) -> Branches:
    """The branches that a language needs. A singular that can't be its `one` stays as =1."""
    branches, is_ordinal = plural.branches, plural.kind != "plural"
    one = _write(branches.get("one", []), None, lambda same: same)
    shows_count = bool(re.search(rf"\{{\s*{plural.argument}\b", one))
    minds_zero &= "=0" not in branches
    forms = choose_forms(branches, language, shows_count, is_ordinal, minds_zero)
    if _is_too_large_to_copy(branches.get("other", [])):
        # A program takes `other` for a form that is missing, so it shows the same.
        forms = {category: form for category, form in forms.items() if category == form}
    # Flutter takes `zero` for =0 in every language.
    kept = {key: x for key, x in branches.items() if key not in CATEGORIES[1:]}
    if one and forms.get("one") == "other" and not (is_ordinal or plural.offset):
        kept.setdefault("=1", branches["one"])
    return kept | {category: branches[form] for category, form in forms.items()}


def _flutter_forms(language: str, plural: Branching) -> Branches:
    """For Flutter, =1 is another name for `one`, so a message has only the name of its source."""
    names = {f"={number}": category for number, category in enumerate(CATEGORIES[:3])}
    given = {names.get(key, key): key for key in plural.branches}
    branches = {category: plural.branches[key] for category, key in given.items()}
    forms = _forms(language, replace(plural, branches=branches), "zero" not in branches)
    exact = {category: branches[category] for category, key in given.items() if key in names}
    return {given.get(key, key): x for key, x in (exact | forms).items() if key not in names}


def _is_too_large_to_copy(branch: Message) -> bool:
    """Each level of a nested message could multiply its size by six."""
    is_nested = any(isinstance(part, Branching) for part in branch)
    return is_nested and len(_write(branch, None, lambda same: same)) > MAX_COPIED


def _sentences(message: Message) -> int:
    choices = (part for part in message if isinstance(part, Branching))
    return prod(max(2, sum(map(_sentences, each.branches.values()))) for each in choices)


def _as_sentences(message: Message) -> Message:
    whole = _hoisted(message) if _sentences(message) <= MAX_SENTENCES else message
    return whole if _keeps_offsets(whole, None) else message


def _hoisted(message: Message) -> Message:
    """The same message, with all of its text inside the innermost branches."""
    for index, part in enumerate(message):
        if isinstance(part, Branching):
            before, after = message[:index], message[index + 1 :]
            branches = {key: _hoisted([*before, *x, *after]) for key, x in part.branches.items()}
            return [replace(part, branches=branches)]
    return message


def _keeps_offsets(message: Message, count: NumberSign | None) -> bool:
    """Outside its own branch, a count is written {n, number}, which knows no offset."""
    return all(
        all(_keeps_offsets(each, part.count) for each in part.branches.values())
        if isinstance(part, Branching)
        else isinstance(part, str) or not part.offset or part == count
        for part in message
    )


def _write(message: Message, count: NumberSign | None, translate: Callable[[str], str]) -> str:
    written = []
    for is_choice, group in groupby(message, lambda part: isinstance(part, Branching)):
        parts = list(group)
        if not is_choice:
            written.append(_write_sentence(parts, count, translate))
        for choice in (part for part in parts if isinstance(part, Branching)):
            branches = (
                f"{key} {{{_write(each, choice.count, translate)}}}"
                for key, each in choice.branches.items()
            )
            body = " ".join(filter(None, [choice.offset, *branches]))
            written.append(f"{{{choice.argument}, {choice.kind}, {body}}}")
    return "".join(written)


def _write_sentence(
    parts: Message, count: NumberSign | None, translate: Callable[[str], str]
) -> str:
    """The model sees a count as %(n)d, which it knows to be a number."""
    counts = (part for part in parts if isinstance(part, NumberSign))
    shown = {each: f"%({each.argument}{'_less' * bool(each.offset)})d" for each in counts}
    text = translate("".join(shown[x] if isinstance(x, NumberSign) else str(x) for x in parts))
    if count:
        text = _TOKEN.sub(lambda token: "'#'" if token[0] == "#" else token[0], text)
    for each, placeholder in shown.items():
        spelt = "#" if each == count or each.offset else f"{{{each.argument}, number}}"
        text = re.sub(rf"(?<!')'(?={re.escape(placeholder)})", "’", text)
        text = text.replace(placeholder, spelt)
    # Before a brace, an apostrophe would start a quotation.
    is_open = text.endswith("'") and _TOKEN.findall(text)[-1] == "'"
    return text[:-1] + "’" if is_open else text
