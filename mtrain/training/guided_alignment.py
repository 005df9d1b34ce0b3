"""Teaches one head of cross-attention where to look (Chen et al., 2016; Garg et al., 2019).

A word table finds out in seconds which subwords translate each other. Attention needs many epochs
for that, and on a small corpus it learns the targets by heart first.
"""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from mtrain.alignment.learning import MAX_CELLS, MAX_PAIR_CELLS, LearnedTable, Learning
from mtrain.alignment.stems import Integers, Mask, Stems, starts_of
from mtrain.alignment.table import PRIOR, Vocabulary
from mtrain.corpus.encoded import EncodedPairs, Sentences
from mtrain.devices import send
from mtrain.model.attention import CrossAttention
from mtrain.model.packing import take
from mtrain.model.transformer import Transformer

SAMPLE_TOKENS = 2_000_000  # on the longer side; the table chooses its pairs among these
GUIDED_SHARE = 0.9  # of the pairs; the longest take most of the time, and have the worst links
DISCOUNT = 0.3  # from each count, or a pair would confirm the chance links that it has added itself
DOUBT = 0.2  # a target subword whose links add up to this much counts half


def learn_subword_table(pairs: EncodedPairs, seed: int) -> LearnedTable:
    """A symmetric table, which serves every direction. Its keys are the subwords' ids.

    A pair's cost is the square of its length, so the table learns most from the shortest ones.
    """
    sample = pairs.sample(SAMPLE_TOKENS, seed)
    source, target = (_stems(side).distinct() for side in (sample.source, sample.target))
    cells = source.sizes * target.sizes
    order = cells.argsort(kind="stable")
    chosen = order[(cells[order].cumsum() <= MAX_CELLS) & (cells[order] <= MAX_PAIR_CELLS)]
    source, target = source[chosen], target[chosen]
    both = Stems.concatenated([source, target])
    vocabulary = Vocabulary.of(both, both)
    if len(chosen):
        counts = Learning(source, target, (vocabulary, vocabulary)).table().counts
    else:
        counts = csr_array((len(vocabulary), len(vocabulary)), dtype=np.float32)
    return LearnedTable(vocabulary, vocabulary, (counts + counts.T).tocsr())


def translation_matrix(table: LearnedTable, vocab_size: int) -> csr_array:
    """[subwords, subwords]: p(column | row). The row of a rare subword adds up to less than 1."""
    found, ids = table.counts.tocoo(), table.source.keys
    chances = found.data / (table.counts.sum(axis=1)[found.row] + PRIOR)
    return csr_array((chances, (ids[found.row], ids[found.col])), (vocab_size, vocab_size))


class Links(NamedTuple):
    """Where the target tokens of a micro-batch should look. It has a row for each pair."""

    sources: Tensor  # [pairs, source width] places among the packed tokens
    targets: Tensor  # [pairs, target width]
    padding: Tensor  # [pairs, 1, source width] 0 for a real token, and far below that for others
    weights: Tensor  # [pairs, target width, source width]

    def loss(self, queries: Tensor, keys: Tensor) -> Tensor:
        """The cross-entropy of a head's attention, from its packed [tokens, d_k] Q and K."""
        queries, keys = take(queries, self.targets), take(keys, self.sources)
        exact = torch.promote_types(queries.dtype, torch.float32)
        scores = queries.to(exact) @ keys.to(exact).mT / math.sqrt(keys.size(2))
        return -(self.weights * (scores + self.padding).log_softmax(dim=2)).sum()


class Guide:
    """Aligns pairs as the model gets them, after augmentation has changed them."""

    def __init__(self, table: LearnedTable, corpus: EncodedPairs, end: int, weight: float) -> None:
        self._table = table.hashed(DISCOUNT)
        self._longest = min(np.quantile(corpus.widths, GUIDED_SHARE), math.sqrt(MAX_PAIR_CELLS))
        self._end, self._weight = end, weight

    def links(self, pairs: EncodedPairs, device: torch.device) -> Links | None:
        """A near match, which follows the source's end token, is left out. So are long pairs."""
        source, target = _stems(pairs.source), _stems(pairs.target)
        ends, firsts = np.flatnonzero(source.keys == self._end), source.starts[:-1]
        sizes = ends[ends.searchsorted(firsts)] + 1 - firsts
        chosen = np.flatnonzero(np.maximum(sizes, target.sizes) <= self._longest)
        if not len(chosen):
            return None
        sources, is_source = _grid(firsts[chosen], sizes[chosen])
        targets, is_target = _grid(target.starts[chosen], target.sizes[chosen])
        source = source.part(np.zeros_like(sizes), sizes)
        explained = self._table.explained(source[chosen], target[chosen])
        is_cell = is_source[:, :, None] & is_target[:, None, :]
        links = np.zeros(is_cell.shape, np.float32)
        links[is_cell] = np.concatenate([cells.links(each) for cells, each in explained])
        links *= self._weight / (links.sum(axis=1, keepdims=True) + DOUBT)
        padding = np.where(is_source[:, None, :], 0, -1e9).astype(np.float32)
        arrays = sources, targets, padding, links.swapaxes(1, 2).copy()
        return Links(*(send(torch.from_numpy(each), device) for each in arrays))


def watching_guided_head(
    model: Transformer, keep: Callable[[Tensor], None]
) -> AbstractContextManager[object]:
    """Passes on K and then Q of the last cross-attention's first head, in each forward pass."""
    *_, attention = (each for each in model.modules() if isinstance(each, CrossAttention))
    hooks, d_k = ExitStack(), model.config.d_k
    for layer in (attention.key_value, attention.query):
        hooks.enter_context(layer.register_forward_hook(lambda _, __, out: keep(out[:, :d_k])))
    return hooks


def _stems(side: Sentences) -> Stems:
    return Stems(side.joined().astype(np.uint32), starts_of(side.lengths), side.lengths)


def _grid(firsts: Integers, sizes: Integers) -> tuple[Integers, Mask]:
    """[sentences, width]: each token's place, and which are real. Padding repeats the first."""
    columns = np.arange(sizes.max())
    is_real = columns < sizes[:, None]
    return firsts[:, None] + columns * is_real, is_real
