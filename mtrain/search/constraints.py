"""Constrained decoding: making a search write given terms, where they fit best.

This is dynamic beam allocation. Candidates are put in banks by how much of the terms they have
written, and the banks share the beam. So a hypothesis that holds an unlikely term is not pushed out
by those that still lack it.

That alone often gives both the term and the model's own word for it. The first token of that word
is the competing token. Where it is likely, the term may replace it at a fixed cost.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain, zip_longest
from typing import NamedTuple

import torch

from mtrain.search.beam import Candidates, Step
from mtrain.search.hypotheses import Request
from mtrain.text.tokenizer import Tokenizer, spell
from mtrain.text.words import find_whole, is_boundary, is_in_word

FREE_CHOICES = 3  # of the model's own next tokens, for each hypothesis
LIKELY = -3.0  # the log p from which a competing token counts as likely
SWAP_COST = 5.0  # in log p, for a term that replaces its competing token
SPELLING_COST = 0.5  # at most, for each further token of such a term


class Progress(NamedTuple):
    missing: int  # tokens of the terms that are still to be written
    starts: dict[int, Sequence[int]]  # each missing term's first token, and its competitors
    goes_on: list[int]  # the tokens that would go on with one


class Candidate(NamedTuple):
    total: float
    parent: int
    token: int


class ConstraintSelector:
    def __init__(self, requests: Sequence[Request], tokenizer: Tokenizer) -> None:
        self._requests, self._end = requests, tokenizer.end
        self._bytes, self._spell = tokenizer.token_bytes, partial(spell, tokenizer)
        self._continuations = _word_continuations(tokenizer)
        self._swapping: set[tuple[int, bytes]] = set()  # texts that end inside such a term
        self._progress = lru_cache(maxsize=2**14)(self._find_progress)

    def __call__(self, step: Step, count: int) -> Candidates:
        texts = [list(map(self._spell, paths)) for paths in step.paths.tolist()]
        tables, sums = self._look_up(step, texts), step.sums.tolist()
        rows = []
        for row, sentence in enumerate(step.sentences):
            banks = defaultdict(list)
            for parent, (total, text) in enumerate(zip(sums[row], texts[row], strict=True)):
                for token, value in self._next(sentence, text, *next(tables)):
                    if total + value > -math.inf:
                        then = self._progress(sentence, text + self._bytes[token])
                        banks[then.missing].append(Candidate(total + value, parent, token))
            ranked = [sorted(banks[missing], reverse=True) for missing in sorted(banks)]
            if step.paths.size(2) == self._requests[sentence].max_length:
                ranked = ranked[:1]  # no later step can add a term
            in_turn = [each for each in chain.from_iterable(zip_longest(*ranked)) if each]
            rows.append((in_turn + [Candidate(-math.inf, 0, self._end)] * count)[:count])
        totals, parents, ids = torch.tensor(rows).to(step.sums).unbind(2)
        return Candidates(totals, parents.long(), ids.long())

    def _look_up(
        self, step: Step, texts: list[list[bytes]]
    ) -> Iterator[tuple[list[int], dict[int, float]]]:
        """For each hypothesis, the model's own choices, and log p of all tokens that matter.

        These are few, so the whole distribution can stay on a GPU.
        """
        log_probs = step.log_probs.flatten(0, 1)  # [hypotheses, vocabulary]
        self._continuations = self._continuations.to(log_probs.device)
        # A term only stays a whole word if the next token doesn't make it longer.
        closing = log_probs.index_fill(1, self._continuations, -math.inf).topk(2).indices
        free = torch.cat([log_probs.topk(FREE_CHOICES).indices, closing], dim=1).tolist()
        states = (
            self._progress(sentence, text)
            for sentence, own in zip(step.sentences, texts, strict=True)
            for text in own
        )
        wanted = [
            [*own, *now.starts, *now.goes_on, *chain(*now.starts.values())]
            for own, now in zip(free, states, strict=True)
        ]
        places = [n * log_probs.size(1) + token for n, each in enumerate(wanted) for token in each]
        values = iter(log_probs.take(torch.tensor(places, device=log_probs.device)).tolist())
        return zip(free, ({token: next(values) for token in each} for each in wanted), strict=True)

    def _next(
        self, sentence: int, text: bytes, free: list[int], log_probs: dict[int, float]
    ) -> Iterator[tuple[int, float]]:
        """The tokens that may follow a text, each with the log p that it counts for."""
        now = self._progress(sentence, text)
        for token in {*free, *now.starts, *now.goes_on} - ({self._end} if now.missing else set()):
            swapped = -math.inf
            if token in now.goes_on and (sentence, text) in self._swapping:
                swapped = -SPELLING_COST
            elif competitors := now.starts.get(token):
                likeliest = max(log_probs[each] for each in competitors)
                swapped = likeliest - SWAP_COST if likeliest > LIKELY else swapped
            if swapped > -math.inf:
                self._swapping.add((sentence, text + self._bytes[token]))
            yield token, max(log_probs[token], swapped)

    def _find_progress(self, sentence: int, written: bytes) -> Progress:
        """This reads the text, since the model may spell a term with other tokens than ours."""
        text = written.decode(errors="ignore")
        missing, begun, starts, goes_on = 0, 0, {}, []
        for term in self._requests[sentence].constraints:
            times = term.times - sum(1 for form in term.forms for _ in find_whole(form, text))
            missing += max(0, times) * term.size
            for ids in term.spellings if times > 0 else ():
                if done := self._tokens_written(written, ids):
                    begun = max(begun, done)
                    goes_on.append(ids[done])
                else:
                    starts[ids[0]] = term.competitors
        return Progress(missing - begun, starts, goes_on)

    def _tokens_written(self, written: bytes, ids: list[int]) -> int:
        """How many of a term's tokens, but not all, the text ends with."""
        for done in range(len(ids) - 1, 0, -1):
            if written.endswith(start := self._spell(ids[:done])):
                before = written[: -len(start)].decode(errors="ignore")
                if is_boundary(before + self._spell(ids).decode(), len(before)):
                    return done
        return 0


@lru_cache(maxsize=4)
def _word_continuations(tokenizer: Tokenizer) -> torch.Tensor:
    """The tokens that would, or might, make the word before them longer."""
    firsts = (each.decode(errors="replace")[:1] for each in tokenizer.token_bytes)
    joins = [bool(first) and (first == "\ufffd" or is_in_word(first)) for first in firsts]
    return torch.tensor(joins).nonzero()[:, 0]
