"""What the pipeline asks of whatever runs the model."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from mtrain.search.hypotheses import Hypothesis, Request
from mtrain.storage.cards import ModelCard
from mtrain.text.tokenizer import Ids, Tokenizer

IdPair = tuple[Ids, Ids]  # a source with its end token, and a translation's subwords alone


@dataclass(frozen=True)
class SearchOptions:
    beam: int
    length_penalty: float
    batch_size: int
    sample: bool = False
    temperature: float = 1
    top_p: float = 1
    raw: bool = False
    allows_unknown: bool = False

    def banned(self, tokenizer: Tokenizer) -> Sequence[int]:
        banned = tokenizer.banned_if_raw if self.raw else tokenizer.banned
        return [x for x in banned if not (self.allows_unknown and x == tokenizer.unknown)]


class Engine(Protocol):
    card: ModelCard  # of an ensemble, the first model's
    tokenizer: Tokenizer

    def search(self, requests: Sequence[Request], options: SearchOptions) -> list[list[Hypothesis]]:
        """For each request at least one hypothesis, best first, with no broken character."""

    def log_probs(self, pairs: Sequence[IdPair], batch_size: int) -> list[list[float]]:
        """For each pair, log p of each token of the translation and then of the end token."""


AnyEngine = TypeVar("AnyEngine", bound=Engine)


def towards(engine: AnyEngine, card: ModelCard) -> AnyEngine:
    """The same loaded model, for the direction of this card."""
    if card is engine.card:
        return engine
    turned = copy.copy(engine)
    turned.card, turned.tokenizer = card, engine.tokenizer.with_prompts(card.prompts)
    return turned


def padded_length(pair: IdPair) -> int:
    return max(len(pair[0]), len(pair[1]) + 1)
