"""Trying the checks on people's translations, and relaxing those that warn about too many.

This catches the ways of writing that no rule has foreseen.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple, get_args

from mtrain.checks.problems import CHECKS, find_problems
from mtrain.text.profile import OptionalCheck, Profile
from mtrain.text.proportions import LARGEST_SPREAD, Languages, Pairs, Proportions

MAX_PAIRS = 2000  # that are checked, evenly spread
# Shares of the pairs. People make mistakes too, so a check may rightly warn about a few.
TOLERATED, USELESS = 0.03, 0.15
FEWEST_WARNINGS = 5
CONFIDENCE = 1.645  # standard errors: 95% sure that the true share is over the limit
WIDER = 1.2


class FalseAlarms(NamedTuple):
    pairs: int
    warned: float  # the share of the pairs that get any warning, before a check is relaxed
    by_kind: dict[str, float]
    relaxed: list[str]  # the kinds that have wider limits now; see also `profile.unchecked`
    profile: Profile


def relax_checks(profile: Profile, pairs: Pairs, languages: Languages) -> FalseAlarms:
    """Count the warnings about people's translations, and relax each check that has too many."""
    pairs = [pair for pair in pairs if all(map(str.strip, pair))]
    pairs = pairs[:: len(pairs) // MAX_PAIRS + 1]

    def kinds(pair: tuple[str, str], profile: Profile) -> set[str]:
        return {each.kind for each in find_problems(*pair, languages, profile=profile)}

    def count(kind: str, profile: Profile) -> int:
        return sum(kind in kinds(pair, profile) for pair in warned)

    found = [kinds(pair, profile) for pair in pairs]
    warned = [pair for pair, each in zip(pairs, found, strict=True) if each]
    counts, relaxed = Counter(kind for each in found for kind in each), []
    # Files whose lines don't belong together must not turn a check off.
    are_translations = bool(warned) and Proportions.learn(pairs, languages) is not None
    for kind in (each for each in CHECKS if _is_over(TOLERATED, counts[each], len(pairs))):
        strict, left = profile, count(kind, profile)
        for wider in _RELAXATIONS[kind](strict) if kind in _RELAXATIONS else ():
            if not _is_over(TOLERATED, left, len(pairs)):
                break
            if (fewer := count(kind, wider)) < left:
                profile, left = wider, fewer
        if (
            are_translations
            and kind in get_args(OptionalCheck)
            and _is_over(USELESS, left, len(pairs))
        ):
            profile = strict.model_copy(update={"unchecked": (*strict.unchecked, kind)})
        elif profile != strict:
            relaxed.append(kind)
    by_kind = {kind: counts[kind] / len(pairs) for kind in CHECKS if counts[kind]}
    return FalseAlarms(len(pairs), len(warned) / max(len(pairs), 1), by_kind, relaxed, profile)


def _is_over(share: float, count: int, total: int) -> bool:
    error = math.sqrt(total * share * (1 - share))
    return count >= FEWEST_WARNINGS and count > total * share + CONFIDENCE * error


def _with_proportions(profile: Profile, **changes: float) -> Profile:
    proportions = profile.proportions.model_copy(update=changes)
    return profile.model_copy(update={"proportions": proportions})


def _wider_lengths(profile: Profile) -> Iterator[Profile]:
    spread = profile.proportions.spread
    while (spread := spread * WIDER) <= 2 * LARGEST_SPREAD:
        yield _with_proportions(profile, spread=spread)


def _fewer_stops(profile: Profile) -> Iterator[Profile]:
    for unstopped in (0.03, 0.1, 0.3, 1.0):
        if unstopped > profile.proportions.unstopped:
            yield (profile := _with_proportions(profile, unstopped=unstopped))
    yield from _wider_lengths(profile)


def _allowing(habit: str) -> Callable[[Profile], Iterator[Profile]]:
    return lambda profile: iter([profile.model_copy(update={habit: True})])


# Each gives ever more lenient profiles.
_RELAXATIONS: dict[str, Callable[[Profile], Iterator[Profile]]] = {
    "number": _allowing("spells_numbers"),
    "name": _allowing("has_prefixes"),
    "repetition": _allowing("doubles_words"),
    "length": _wider_lengths,
    "cut_off": _fewer_stops,
}
