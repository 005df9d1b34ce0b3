"""What pairing two documents gives: texts side by side, with their lines and a verdict."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from mtrain.documents.passages import Fragment
from mtrain.documents.retagging import retagged
from mtrain.text.tokenizer import tidy_spaces

# Why two texts are no pair
UNTRANSLATED = "untranslated"  # the target is missing, empty, or a copy of the source
OBSOLETE = "obsolete"  # only the target has the key
UNALIGNED = "unaligned"  # nothing is known to belong to this text
DOUBTFUL = "doubtful"
UNRELATED = "unrelated"  # the two documents don't translate each other
UNCONFIRMED = "unconfirmed"  # mtrain wrote the target, or its source has changed since
MALFORMED = "malformed"


class TextPair(NamedTuple):
    """In a gap, one side has no text and no lines."""

    source: str
    target: str
    source_lines: tuple[int, ...]
    target_lines: tuple[int, ...]
    score: float
    problem: str | None = None
    key: str = ""
    # A whole paragraph or message whose parts are pairs already. Only a memory has use for it.
    is_extra: bool = False

    @classmethod
    def of(
        cls,
        source: Sequence[Fragment],
        target: Sequence[Fragment],
        score: float = 1,
        problem: str | None = None,
        key: str = "",
    ) -> Self:
        """A message, which has a key, keeps its line breaks and tabs."""
        one, other = map(str.strip if key else tidy_spaces, retagged(source, target))
        if not problem and (not other or tidy_spaces(one) == tidy_spaces(other)):
            problem = UNTRANSLATED
        problem = problem or (None if one else OBSOLETE)
        return cls(one, other, _lines(source), _lines(target), score, problem, key)


def _lines(fragments: Sequence[Fragment]) -> tuple[int, ...]:
    return tuple(sorted({each.line for each in fragments if not each.text.isspace()}))
