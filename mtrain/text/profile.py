"""How the two sides of a direction are written, and what is normal in its translations.

Training measures this, and the model stores it. The checks read it, so that they report only what
the language's own translators would hardly write.
"""

from collections.abc import Sequence
from functools import lru_cache
from statistics import median
from typing import Literal, Self

import regex
from babel.units import format_unit
from pydantic import BaseModel

from mtrain.text.number_formats import misread_numbers
from mtrain.text.proportions import Languages, Pairs, Proportions
from mtrain.text.writing import Writing, find_locale

MAX_PAIRS = 2000  # that are measured, evenly spread
MAX_CHARACTERS = 2000  # of a text that is measured

# Shares of the pairs that make something a habit of the language
DOUBLING_SHARE, PREFIXES_SHARE = 0.002, 0.005
FEWEST_DOUBLES, FEWEST_PREFIXED = 3, 5  # different words
PAIRS_WITHOUT_DOUBLES = 500  # so many show that a language does not double
FEWEST_SPELLED, SPELLED_SHARE = 20, 0.25  # of the pairs that have digits
LONGER_IN_WORDS = 0.5  # standard deviations
STRICTER = 0.9

# As in "yavaş yavaş" and "oríṣiiríṣii"
_DOUBLED = regex.compile(r"(?|\b([\p{L}\p{M}]{5,15}) \1|([\p{L}\p{M}]{5,15})\1)\b")
_PREFIXED = regex.compile(r"\b\p{Ll}++(\p{Lu}\p{L}*+)")  # as in eThekwini, and in iPhone
_DIGIT = regex.compile(r"\d")


# The checks that may be off. A lost placeholder or term is a fault in any language, and so is an
# empty translation.
OptionalCheck = Literal["number", "name", "untranslated", "repetition", "cut_off"]


class Profile(BaseModel, frozen=True, extra="forbid"):
    source: Writing
    target: Writing
    proportions: Proportions = Proportions()
    doubles_words: bool = False  # whether the target's grammar doubles long words, or their stems
    has_prefixes: bool = False  # whether the source's words with an inner capital are translated
    spells_numbers: bool = False  # whether any number may be a word on the other side
    keeps_separators: bool = False  # whether 1,500 stays so, even if CLDR has the target read 1.5
    unchecked: tuple[OptionalCheck, ...] = ()  # see `relax_checks`

    @classmethod
    @lru_cache(maxsize=64)
    def of(cls, languages: Languages) -> Self:
        """For a model whose corpus is not known."""
        source, target = map(Writing.of, languages)
        return cls(
            source=source,
            target=target,
            proportions=Proportions.of(languages),
            doubles_words=target.capitals == "inside" or not _has_plural_endings(languages[1]),
            has_prefixes=source.capitals == "inside",
        )

    @classmethod
    def learn(cls, pairs: Pairs, languages: Languages, known: Self | None = None) -> Self:
        """From people's translations.

        What they don't show is taken from the `known` profile of a model that is fine-tuned, or
        else from the languages.
        """
        usual, sample = known or cls.of(languages), _sample(pairs)
        proportions = Proportions.learn(sample, languages)
        sources, targets = ([pair[side] for pair in pairs] for side in (0, 1))
        return cls(
            source=Writing.learn(sources, languages[0], usual.source, targets),
            target=Writing.learn(targets, languages[1], usual.target, sources),
            proportions=proportions or usual.proportions,
            doubles_words=_doubles_words(sample, usual.doubles_words),
            has_prefixes=usual.has_prefixes or _has_prefixes(sample),
            keeps_separators=_keeps_separators(pairs, languages, usual.keeps_separators),
            spells_numbers=proportions is not None and _spells_numbers(sample, proportions),
        )

    @classmethod
    def learn_from_test(
        cls,
        sources: Sequence[str],
        references: Sequence[Sequence[str]],
        outputs: Sequence[Sequence[str]],
        languages: Languages,
    ) -> Self:
        """For checking the systems' outputs, whose faults must not become what is normal.

        A reference teaches all that a corpus does, unless it is a filler or one of the outputs.
        An output teaches only what a fault can hardly look like.
        """

        def paired(lines: Sequence[str]) -> Pairs:
            return _sample(list(zip(sources, lines, strict=True)))

        for pairs in (paired(each) for each in references if each not in outputs):
            if Proportions.learn(pairs, languages):
                return cls.learn(pairs, languages)
        usual, samples = cls.of(languages), list(map(paired, outputs))
        learned = ((Proportions.learn_unchecked(each, languages), each) for each in samples)
        # The most regular output is the best teacher, wherever it stands among the others.
        credible = [(x, pairs) for x, pairs in learned if x]
        proportions, teacher = min(credible, key=_irregularity, default=(usual.proportions, []))
        if not credible and all(Proportions.learn(each, languages) for each in samples):
            # They are translations, but cut or padded, so a doubtful line is likely to be faulty.
            proportions = proportions.model_copy(update={"spread": STRICTER * proportions.spread})
        return cls(
            source=Writing.learn(sources[:: len(sources) // MAX_PAIRS + 1], languages[0]),
            target=Writing.learn(
                [text for _, text in teacher or min(samples, key=list)], languages[1]
            ),
            proportions=proportions,
            doubles_words=usual.doubles_words,
            has_prefixes=usual.has_prefixes or all(map(_has_prefixes, samples)),
            spells_numbers=_spells_numbers(teacher, proportions),
        )


def _sample(pairs: Pairs) -> Pairs:
    spread = pairs[:: len(pairs) // MAX_PAIRS + 1]
    return [pair for pair in spread if max(map(len, pair)) <= MAX_CHARACTERS]


def _irregularity(output: tuple[Proportions, Pairs]) -> tuple[float, float, Pairs]:
    """The texts break a tie."""
    proportions, pairs = output
    return proportions.spread, proportions.unstopped, list(pairs)


def _has_plural_endings(language: str) -> bool:
    """By CLDR's "1 day" and "5 days". Languages without them often double a word instead."""
    if not (locale := find_locale(language)):
        return False
    one, five = (format_unit(count, "duration-day", locale=locale) for count in (1, 5))
    return one.replace("1", "5") != five


def _doubles_words(pairs: Pairs, usual: bool) -> bool:
    doubled = {
        found[1]
        for source, target in pairs
        if (found := _DOUBLED.search(target.lower())) and not _DOUBLED.search(source.lower())
    }
    if len(doubled) >= max(FEWEST_DOUBLES, DOUBLING_SHARE * len(pairs)):
        return True
    return usual and (bool(doubled) or len(pairs) < PAIRS_WITHOUT_DOUBLES)


def _has_prefixes(pairs: Pairs) -> bool:
    """Whether words such as eLondon lose their prefix. A name such as iPhone would keep it."""
    found = {x[0]: (x[1], target) for source, target in pairs for x in _PREFIXED.finditer(source)}
    kept = sum(word in target for word, (_, target) in found.items())
    stripped = sum(stem in target for stem, target in found.values()) - kept
    return stripped > kept and stripped >= max(FEWEST_PREFIXED, PREFIXES_SHARE * len(pairs))


def _keeps_separators(pairs: Pairs, languages: Languages, usual: bool) -> bool:
    kept = [x in target for source, target in pairs for x in misread_numbers(source, languages)]
    return 2 * sum(kept) > len(kept) if kept else usual


def _spells_numbers(pairs: Pairs, proportions: Proportions) -> bool:
    """Whether one side often has words for the other's digits. They are longer, unlike a gap."""
    sides = ((pair, bool(_DIGIT.search(pair[0])), bool(_DIGIT.search(pair[1]))) for pair in pairs)
    numbered = [each for each in sides if each[1] or each[2]]
    longer = [
        proportions.deviation(*pair) * (1 if in_source else -1)
        for pair, in_source, in_target in numbered
        if in_source != in_target
    ]
    is_habit = len(longer) >= max(FEWEST_SPELLED, SPELLED_SHARE * len(numbered))
    return is_habit and median(longer) > LONGER_IN_WORDS
