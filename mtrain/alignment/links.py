"""What the sentence aligner takes, and what it gives."""

from collections.abc import Sequence
from typing import NamedTuple


class Sentence(NamedTuple):
    """A text, and what its document says about it."""

    text: str
    block: int | None = None  # the same for the sentences of one paragraph, cell or cue
    kind: str = ""  # of the block, such as "h2" or "item"
    times: tuple[float, float] | None = None  # the start and the end, in seconds


Document = tuple[Sequence[Sentence], Sequence[Sentence]]  # and its translation


class Link(NamedTuple):
    """Sentences that translate each other. A gap has one sentence, and an empty other side."""

    source: range
    target: range
    score: float = 0  # the probability that just these sentences belong together
    kept: bool = False


class Alignment(NamedTuple):
    links: list[Link]  # in order; each sentence is in exactly one
    is_translation: bool  # if not, no link is kept
