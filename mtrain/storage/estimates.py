"""What a model stores to estimate the quality of its translations. See translation/quality.py."""

from functools import cached_property
from typing import Literal, NamedTuple

from pydantic import BaseModel, FiniteFloat, NonNegativeInt

from mtrain.config.values import Count
from mtrain.metrics.grades import LOWEST_USEFUL, Scale

MIN_PAIRS = 50  # of a validation set; with fewer, even the mean is off by several points

# translation/signals.py says what each is. A stored model needs it to keep that meaning.
SignalName = Literal[
    "confidence",
    "doubt",
    "probability",
    "agreement",
    "sure_agreement",
    "source_evidence",
    "source_coverage",
    "target_coverage",
    "source_rarity",
    "short_rarity",
    "target_novelty",
    "target_information",
    "subwords",
    "shortness",
    "length_ratio",
    "problems",
    "match",
    "names",
]


class Weights(NamedTuple):
    """Of one input, in each of the three regressions."""

    near: FiniteFloat  # for the chrF of text like the validation set
    far: FiniteFloat  # for the chrF of other text
    gate: FiniteFloat = 0  # for the log-odds that it is other text


class Signal(BaseModel, frozen=True, extra="forbid"):
    """It counts by how far it is from `usual`, within the range that was seen."""

    name: SignalName
    usual: FiniteFloat
    lowest: FiniteFloat
    highest: FiniteFloat
    weights: Weights


class Regressions(BaseModel, frozen=True, extra="forbid"):
    signals: tuple[Signal, ...]
    written: Weights  # the constant, for the characters that the model has written
    kept: Weights  # for those of copied placeholders, numbers and signs
    names: Weights  # for those of copied words


class Estimate(BaseModel, frozen=True, extra="forbid"):
    """For one direction."""

    pairs: Count  # of the validation set, that it was fitted on
    chrf: FiniteFloat  # the mean of their true scores
    error: FiniteFloat  # how far it is from a pair's true score on average, by cross-validation
    correlation: FiniteFloat  # Pearson's r, in the same way
    scale: Scale
    table: NonNegativeInt  # its number in the file of word tables
    regressions: Regressions

    @cached_property
    def low_quality(self) -> float:
        """A translation that is expected to score less gets a warning."""
        return self.scale.lowest(LOWEST_USEFUL)
