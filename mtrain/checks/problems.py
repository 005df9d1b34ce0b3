"""Checking a translation against its source, with no model and no reference.

A false alarm is worse than a missed fault: people stop reading warnings, and the pipeline would
give up a good hypothesis. So each check reports only what a translator would hardly ever write.

To add a check, write a function from a `CheckedPair` to the texts that are wrong, and give it a
line in `CHECKS`. Translating, evaluating and their reports all read that table.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

from mtrain.checks.checked_pair import CheckedPair
from mtrain.checks.lengths import missing_end, wrong_length
from mtrain.checks.markup import changed_markup
from mtrain.checks.names import changed_names
from mtrain.checks.numbers import changed_numbers
from mtrain.checks.repetition import added_repetition
from mtrain.checks.terms import missing_terms
from mtrain.checks.untranslated import copied_source
from mtrain.copying.placeholders import IN_PROSE
from mtrain.text.profile import Profile

LOW_QUALITY = "low_quality"


class Check(NamedTuple):
    find: Callable[[CheckedPair], list[str]]
    sentence: str  # what a warning of this kind means
    remedy: str = ""  # for a user of the command line

    @property
    def message(self) -> str:
        return f"{self.sentence} {self.remedy}".rstrip()


CHECKS = {
    "number": Check(changed_numbers, "a number is lost, changed or added."),
    "name": Check(changed_names, "a name, a code or a sign is lost or changed."),
    "placeholder": Check(changed_markup, "a placeholder is lost, added or out of order."),
    "term": Check(missing_terms, "a term of the glossary is missing."),
    "untranslated": Check(
        copied_source, "the translation is the source again, or keeps an unknown word."
    ),
    "repetition": Check(added_repetition, "the translation repeats itself."),
    "length": Check(wrong_length, "the translation is much shorter or longer than its source."),
    "cut_off": Check(
        missing_end,
        "the translation seems cut off.",
        "If it is at the length limit, raise --max-length.",
    ),
    # Only a model can tell, so translation/quality.py gives this one.
    LOW_QUALITY: Check(lambda _: [], "the translation is probably poor."),
}


class Problem(NamedTuple):
    kind: str  # a key of CHECKS
    text: str  # from the source if something is lost or changed, and else from the translation


def find_problems(
    source: str,
    translation: str,
    languages: tuple[str | None, str],
    markup: re.Pattern[str] = IN_PROSE,
    terms: Sequence[Sequence[str]] = (),
    profile: Profile | None = None,
) -> list[Problem]:
    """What is wrong with a translation, in the order of CHECKS.

    `markup` finds the placeholders. `terms` has the allowed target forms of each glossary match.
    `profile` says what is normal. Without one, Unicode and CLDR do.
    """
    pair = CheckedPair(source, translation, languages, markup, terms, profile)
    kinds = (kind for kind in CHECKS if kind not in pair.profile.unchecked)
    found = [Problem(kind, text) for kind in kinds for text in CHECKS[kind].find(pair)]
    return list(dict.fromkeys(found))


class Checker:
    """Remembers results, because most lines are checked as a hypothesis and again when done."""

    def __init__(self, languages: tuple[str | None, str], profile: Profile) -> None:
        self._languages, self._find = languages, cache(partial(find_problems, profile=profile))

    def problems(
        self,
        source: str,
        translation: str,
        markup: re.Pattern[str] = IN_PROSE,
        terms: Sequence[Sequence[str]] = (),
    ) -> list[Problem]:
        hashable = tuple(map(tuple, terms))
        return list(self._find(source, translation, self._languages, markup, hashable))
