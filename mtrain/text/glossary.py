"""Finding a glossary's terms in a source and in its translation."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mtrain.text.normalize import PLAIN_FORMS, clean_source
from mtrain.text.profile import Profile
from mtrain.text.word_set import caseless, lower
from mtrain.text.words import find_whole, word_spans

SHORTEST_IN_COMPOUND = 4  # letters; a shorter term is inside many words by chance


class TermMatch(NamedTuple):
    start: int
    end: int
    forms: tuple[str, ...]  # of the target term; any of them will do


class Glossary:
    """A term in lower case matches in any case. One with capitals matches as it is written, or in
    a text that is all capitals, so `US` and `Apple` leave `us` and `apple` alone."""

    def __init__(self, pairs: Iterable[tuple[str, str]], profile: Profile) -> None:
        self._writing, self._upper = profile.source, profile.target.upper
        self._targets: dict[str, dict[str, str]] = {}  # by folded, then by written source term
        self._beginnings: set[str] = set()
        for source, target in pairs:
            source = plain_form(source)
            self._targets.setdefault(self._folded(source), {})[source] = target
            self._beginnings.update(self._folded(source[:end]) for _, end in word_spans(source))

    def find(self, text: str) -> Iterator[TermMatch]:
        """The terms from left to right. Of overlapping ones, the first and then longest wins."""
        spans, taken = list(word_spans(self._writing.as_letters(text))), 0
        for first, (start, _) in enumerate(spans):
            if start >= taken and (match := self._longest_at(text, spans, first)):
                taken = match.end
                yield match

    def _longest_at(self, text: str, spans: list[tuple[int, int]], first: int) -> TermMatch | None:
        start, match = spans[first][0], None
        for last in range(first, len(spans)):
            found = plain_form(text[start : spans[last][1]])
            if self._folded(found) not in self._beginnings:
                break
            if forms := self._forms(found):
                match = TermMatch(start, spans[last][1], forms)
        return match

    def _forms(self, found: str) -> tuple[str, ...]:
        targets = self._targets.get(self._folded(found), {})
        if found in targets:
            return (targets[found],)
        for source, target in targets.items():
            if source.islower() or found.isupper():
                # It has a capital that the glossary lacks, as at a sentence's start.
                return tuple(dict.fromkeys([target, self._upper(target[0]) + target[1:]]))
        return ()

    def _folded(self, text: str) -> str:
        return self._writing.lower(text).casefold()


def count_term(forms: Iterable[str], text: str) -> int:
    """How often a translation has a target term: as a word, or as a compound's start or end.

    "Nummer" counts in "Nummernschild" and "Telefonnummer", but "Eis" does not count in "Preis".
    """
    text, starts = plain_form(text), set[int]()
    for form in map(plain_form, forms):
        starts.update(find_whole(form, text))
        in_any_case = find_whole(caseless(form), caseless(text))
        starts.update(start for start in in_any_case if text[start : start + len(form)].isupper())
        if sum(map(str.isalpha, form)) >= SHORTEST_IN_COMPOUND:
            as_end = re.escape(lower(form[0]) + form[1:])
            parts = re.finditer(rf"\b{re.escape(form)}|(?<=\w){as_end}\b", text)
            starts.update(each.start() for each in parts)
    return len(starts)


def plain_form(text: str) -> str:
    """The text with one form of accents, quotes and spaces, for comparing terms."""
    return unicodedata.normalize("NFC", clean_source(text, PLAIN_FORMS))
