"""Which tokens of a translation come from which span of its source.

A model's word table tells that best, and at once. Without one, occlusion does: a span is left out
of the source, the translation is scored again, and the tokens whose probability falls come from
that span. Neither needs attention weights, which ensembles and exported models don't give.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mtrain.alignment.stems import Floats, Stems, stem_letters
from mtrain.alignment.table import WordTable
from mtrain.copying.nesting import is_structure
from mtrain.copying.slots import Slot
from mtrain.engines.engine import Engine
from mtrain.text.tokenizer import Tokenizer, token_texts
from mtrain.text.words import is_boundary, is_unspaced

ROUNDS = 3
NEIGHBOURS = 20  # how much more a link weighs beside a sure one
UNLINKED = 0.5  # the weight of having no link

# [spans, tokens]: the higher, the more the token depends on the span
Saliency = NDArray[np.float64]


class Query(NamedTuple):
    """A source, some spans of it, and its translation."""

    source: str
    spans: list[tuple[int, int]]
    output: list[int]


def saliencies(
    queries: Sequence[Query], engine: Engine, table: WordTable | None, batch_size: int
) -> Iterator[Saliency]:
    if table and queries:
        return _by_table(queries, engine.tokenizer, table)
    return _by_occlusion(queries, engine, batch_size)


def _by_table(
    queries: Sequence[Query], tokenizer: Tokenizer, table: WordTable
) -> Iterator[Saliency]:
    outputs = [token_texts(tokenizer, each.output) for each in queries]
    sources, targets = Stems.of([x.source for x in queries]), Stems.of(list(map("".join, outputs)))
    for query, tokens, links in zip(queries, outputs, table.links(sources, targets), strict=True):
        spans = [(_word_start(query.source, start), end) for start, end in query.spans]
        token_spans = list(pairwise(accumulate(map(len, tokens), initial=0)))
        by_span = _shares(query.source, spans) @ _in_phrases(links)
        yield by_span @ _shares("".join(tokens), token_spans).T


def _in_phrases(links: Floats) -> Floats:
    """Favour a link whose neighbours are linked too. That tells one "the" from another."""
    alone = np.sqrt(links)  # a link is the product of two directions
    for _ in range(ROUNDS):
        padded = np.pad(links, 1)
        weights = alone * (1 + NEIGHBOURS * (padded[:-2, :-2] + padded[2:, 2:]))
        columns, rows = (weights.sum(axis, keepdims=True) + UNLINKED for axis in (0, 1))
        links = weights / columns * weights / rows
    return links


def _shares(text: str, spans: list[tuple[int, int]]) -> NDArray[np.float64]:
    """[spans, stems]: how much of each stem lies in each span."""
    letters, (starts, ends) = stem_letters(text), np.reshape(spans, (-1, 2, 1, 1)).swapaxes(0, 1)
    return ((starts <= letters) & (letters < ends)).mean(axis=2)


def _word_start(text: str, index: int) -> int:
    """A tag may stand inside a word, as in Zulu's "i<b>fayela</b>"."""
    return next(each for each in range(index, -1, -1) if is_boundary(text, each))


def _by_occlusion(queries: Sequence[Query], engine: Engine, batch_size: int) -> Iterator[Saliency]:
    """How far each token's log-probability falls without each span."""
    pairs = [
        (ids, output)
        for source, spans, output in queries
        for ids in engine.tokenizer.encode_source(
            [source, *(source[:start] + source[end:] for start, end in spans)]
        )
    ]
    scored = engine.log_probs(pairs, batch_size)
    for start, end in pairwise(accumulate((1 + len(x.spans) for x in queries), initial=0)):
        whole, *occluded = np.array(scored[start:end])[:, :-1]
        yield whole - occluded


def is_lone_value(slots: Sequence[Slot]) -> bool:
    """Whether there is one slot, which stands between two words as a word itself would."""
    first, *others = slots
    return (
        not others
        and first.before == first.after == " "
        and not any(map(is_structure, first.parts))
    )


def likeliest_cut(source: Sequence[str], pieces: list[str], engine: Engine) -> list[str]:
    """Move a value past one word, if the model finds a number likelier there.

    Without the end of its source, a translation would stop early. So occlusion often takes the
    next word for a part of that end, and gives "Drücken {key} Sie".
    """
    before, after = (each.split() for each in pieces)
    words, tokenizer = before + after, engine.tokenizer
    if any(map(is_unspaced, "".join(words))):
        return pieces
    cuts = [len(before) + step for step in (0, -1, 1) if 0 <= len(before) + step <= len(words)]
    (ids,) = tokenizer.encode_source([" 7 ".join(each.strip() for each in source)])
    outputs = (tokenizer.encode(" ".join([*words[:cut], "7", *words[cut:]])) for cut in cuts)
    scores = list(map(sum, engine.log_probs([(ids, each) for each in outputs], len(cuts))))
    best = cuts[scores.index(max(scores))]
    return pieces if best == cuts[0] else [" ".join(words[:best]), " ".join(["", *words[best:]])]
