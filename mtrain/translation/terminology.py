"""Searching for translations, and searching again with constraints where a term is missing."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain, takewhile
from typing import NamedTuple

from mtrain.alignment.table import WordTable
from mtrain.config.schema import MAX_SUBWORDS
from mtrain.engines.engine import Engine
from mtrain.errors import InputError
from mtrain.pretrained.missing_characters import UNKNOWN, missing_characters
from mtrain.search.hypotheses import (
    Constraint,
    Hypothesis,
    Request,
    distinct,
    first_and_worse,
    normalised,
)
from mtrain.text.glossary import count_term
from mtrain.text.tokenizer import Ids, Tokenizer, spell
from mtrain.text.words import is_in_word, is_unspaced
from mtrain.translation.options import PipelineOptions
from mtrain.translation.own_words import without_own_words
from mtrain.translation.preparation import Segment
from mtrain.translation.saliency import Query, Saliency, saliencies

TERMS_BEAM = 10  # at least; the hypotheses with and without each term have to share it


class Found(NamedTuple):
    hypotheses: list[Hypothesis]  # best first
    free: Sequence[Hypothesis] = ()  # the same, before any term was forced


class Searcher:
    def __init__(self, engine: Engine, table: WordTable | None, options: PipelineOptions) -> None:
        self._engine, self._table, self._options = engine, table, options
        self._card, self._tokenizer = engine.card, engine.tokenizer

    def search(self, segments: Sequence[Segment]) -> list[Found]:
        """A segment whose translation lacks a term is searched twice."""
        free = list(map(self._distinct, self._search_freely(segments)))
        found = list(free)
        lacking = [
            place
            for place, segment in enumerate(segments)
            if segment.terms
            and not all(
                self._has_terms(each, segment) for each in found[place][: self._options.n_best]
            )
        ]
        if lacking:
            forced = self._with_terms([(segments[place], found[place]) for place in lacking])
            for place, hypotheses in zip(lacking, forced, strict=True):
                found[place] = hypotheses
        return list(map(Found, map(self._only_with_terms, found, segments), free))

    def request(self, segment: Segment, constraints: Sequence[Constraint] = ()) -> Request:
        card = self._card
        expected = min(len(segment.ids) * max(1, card.length_ratio), card.longest_target)
        room = 10 + sum(term.times * term.size for term in constraints)
        limit = self._options.max_length or min(math.ceil(2 * expected) + room, MAX_SUBWORDS)
        return Request(segment.input, limit, constraints)

    def _search_freely(self, segments: Sequence[Segment]) -> list[list[Hypothesis]]:
        """A pretrained model may write <unk> for a letter that it lacks, if we can tell which."""
        requests, options = list(map(self.request, segments)), self._options.search
        if not self._tokenizer.lacks_characters or options.raw:
            return self._engine.search(requests, options)
        missing = missing_characters(self._tokenizer)

        def is_whole(hypothesis: Hypothesis, segment: Segment) -> bool:
            if self._tokenizer.unknown not in hypothesis.ids:
                return True
            text = self._tokenizer.decode(hypothesis.ids, UNKNOWN)
            return UNKNOWN not in missing.restored(text, segment.text)

        found = self._engine.search(requests, replace(options, allows_unknown=True))
        unclear = [n for n, each in enumerate(segments) if not is_whole(found[n][0], each)]
        again = self._engine.search([requests[place] for place in unclear], options)
        for place, hypotheses in zip(unclear, again, strict=True):
            found[place] = hypotheses
        return [[x for x in found[n] if is_whole(x, each)] for n, each in enumerate(segments)]

    def _distinct(self, hypotheses: list[Hypothesis]) -> list[Hypothesis]:
        if self._options.n_best == 1:
            return hypotheses  # only one will be taken
        return distinct(hypotheses, lambda each: self._tokenizer.decode(each.ids))

    def _only_with_terms(self, hypotheses: list[Hypothesis], segment: Segment) -> list[Hypothesis]:
        complete = (each for each in hypotheses if self._has_terms(each, segment))
        return (list(complete) if segment.terms else []) or hypotheses

    def _has_terms(self, hypothesis: Hypothesis, segment: Segment) -> bool:
        text = self._tokenizer.decode(hypothesis.ids)
        return all(
            count_term(forms, text) >= times
            for forms, times in Counter(term.forms for term in segment.terms).items()
        )

    def _with_terms(self, drafts: list[tuple[Segment, list[Hypothesis]]]) -> list[list[Hypothesis]]:
        options = self._options
        queries = [
            Query(segment.text, [term[:2] for term in segment.terms], free[0].ids)
            for segment, free in drafts
        ]
        measured = list(saliencies(queries, self._engine, self._table, options.batch_size))
        requests = [
            self.request(segment, self._constraints(segment, free[0].ids, saliency))
            for (segment, free), saliency in zip(drafts, measured, strict=True)
        ]
        # With a length penalty, the search would add words to make an unlikely term cost less.
        wide = replace(options.search, beam=max(options.beam, TERMS_BEAM), length_penalty=0)
        forced, kept = self._engine.search(requests, wide), []
        for (segment, free), request, saliency, more in zip(
            drafts, requests, measured, forced, strict=True
        ):
            has_terms = partial(self._has_terms, segment=segment)
            mended = without_own_words(more, free[0], segment.terms, saliency, self._tokenizer)
            fits = all(has_terms(x) and x.length <= request.max_length for x in mended[:1])
            kept.append([*takewhile(has_terms, free), *(mended if fits else more)])
        return self._rescored([segment for segment, _ in drafts], kept)

    def _rescored(
        self, segments: list[Segment], found: list[list[Hypothesis]]
    ) -> list[list[Hypothesis]]:
        """Give the hypotheses the model's own scores, and drop any that then beat the first."""
        pairs = [(s.input, h.ids) for s, each in zip(segments, found, strict=True) for h in each]
        scored = iter(self._engine.log_probs(pairs, self._options.batch_size))

        def rescore(each: Hypothesis) -> Hypothesis:
            log_probs = next(scored)[: each.length]
            return replace(each, score=normalised(log_probs, self._options.length_penalty))

        return [self._distinct(first_and_worse([*map(rescore, each)])) for each in found]

    def _constraints(self, segment: Segment, draft: Ids, saliency: Saliency) -> list[Constraint]:
        """A term competes with the token of the free translation that depends on it the most."""
        competitors = defaultdict(list)
        for term, row in zip(segment.terms, saliency, strict=True):
            competitors[term.forms].append(draft[row.argmax()])
        # A compound that the draft already has, such as "Telefonnummer", counts as its terms.
        compounds = re.findall(r"\w+", self._tokenizer.decode(draft))
        return [
            Constraint(
                [*dict.fromkeys([*forms, *(x for x in compounds if count_term(forms, x))])],
                list(chain(*map(self._spellings, forms))),
                len(tokens),
                tokens,
            )
            for forms, tokens in competitors.items()
        ]

    def _spellings(self, term: str) -> list[Ids]:
        """A term's tokens: after a blank, without one, or both for Latin letters in Chinese."""
        spaced = self._tokenizer.encode(term)
        if spell(self._tokenizer, spaced).lstrip() != term.encode():
            raise InputError(
                f"--glossary: the model's tokenizer can't write {term!r}. Spell it with "
                "characters that the model has learned."
            )
        if self._card.profile.target.separator and not is_unspaced(term[0]):
            return [spaced]
        return [_without_blank(spaced, self._tokenizer), *[spaced] * is_in_word(term[0])]


def _without_blank(ids: Ids, tokenizer: Tokenizer) -> Ids:
    """The same text without the blank that the tokenizer puts first, as inside Chinese."""
    rest, start, known = tokenizer.token_bytes[ids[0]].lstrip(), [], _ids_by_text(tokenizer)
    while rest:
        sizes = (size for size in range(len(rest), 0, -1) if rest[:size] in known)
        if not (size := next(sizes, 0)):
            return ids
        start.append(known[rest[:size]])
        rest = rest[size:]
    return start + ids[1:]


@lru_cache(maxsize=4)
def _ids_by_text(tokenizer: Tokenizer) -> dict[bytes, int]:
    return {text: token for token, text in enumerate(tokenizer.token_bytes)}
