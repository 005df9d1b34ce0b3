"""What a model stores to estimate the quality of its translations. See translation/quality.py."""

from pydantic import BaseModel, FiniteFloat, NonNegativeInt

from mtrain.config.values import Count
from mtrain.metrics.grades import Scale


class Estimate(BaseModel, frozen=True, extra="forbid"):
    """For one direction."""

    pairs: Count  # of the validation set, that it was fitted on
    chrf: FiniteFloat  # the mean of their true scores
    error: FiniteFloat  # how far it is from a pair's true score on average, by cross-validation
    correlation: FiniteFloat  # Pearson's r, in the same way
    scale: Scale
    table: NonNegativeInt  # its number in the file of word tables
