"""Filler rounds the sizes of a micro-batch, and must change nothing else."""

import numpy as np
import pytest
import torch

from mtrain.corpus.encoded import EncodedPairs, Sentences, starts_of
from mtrain.devices import Workers
from mtrain.model.packing import pack
from mtrain.training.hardware import Runtime
from mtrain.training.loader import MicroBatch
from mtrain.training.loss import CHUNK_LOGITS, Loss

CPU = torch.device("cpu")


def random_pairs(seed):
    generator = np.random.default_rng(seed)
    sides = []
    for lengths in generator.integers(1, 20, (2, generator.integers(1, 10)), dtype=np.int32):
        ids = generator.integers(2, 23, lengths.sum(), dtype=np.int32)
        sides.append(Sentences(ids, starts_of(lengths), lengths))
    return EncodedPairs(*sides)


def packed(pairs, precision):
    return MicroBatch.pack(pairs, Runtime(CPU, Workers(CPU, 1), precision))


@pytest.mark.parametrize("seed", range(20))
def test_sizes_are_round_in_sixteen_bits_and_exact_otherwise(seed):
    pairs = random_pairs(seed)
    rounded, exact = packed(pairs, torch.bfloat16), packed(pairs, torch.float32)
    for side in (rounded.source, rounded.target):
        assert (side.layout.rows % 4, side.layout.width % 8, len(side.ids) % 16) == (0, 0, 0)
    assert exact.tokens == pairs.source.lengths.sum() + pairs.target_tokens
    assert rounded.pairs is exact.pairs is pairs


def test_a_document_gets_no_filler_rows_as_wide_as_itself():
    lengths = np.array([1001], np.int32)
    document = Sentences(np.full(1001, 5, np.int32), starts_of(lengths), lengths)
    layout = packed(EncodedPairs(document, document), torch.bfloat16).source.layout
    assert (layout.rows, layout.width) == (1, 1001)


@pytest.mark.parametrize("consistency", [0, 2])
@pytest.mark.parametrize("pattern", [None, {"band": 1, "global": 1, "random": 2}])
@pytest.mark.parametrize("seed", range(8))
def test_filler_changes_neither_loss_nor_gradients(
    random_model, monkeypatch, seed, pattern, consistency
):
    monkeypatch.setitem(CHUNK_LOGITS, "cpu", 100)  # so that some chunks are all filler
    monkeypatch.setattr("mtrain.training.loss.MIN_CHUNK_ROWS", 1)
    model = random_model(encoder_attention=pattern, decoder_attention=pattern)
    loss_of = Loss(model, start=[1], smoothing=0.1, precision=torch.float32)
    found = []
    for precision in (torch.bfloat16, torch.float32):
        loss = loss_of(packed(random_pairs(seed), precision), consistency)
        found.append((loss, torch.autograd.grad(loss, list(model.parameters()))))
    torch.testing.assert_close(*found)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"positions": "rotary"},
        {"positions": "relative"},
        {"encoder_attention": {"block": 3, "random": 1}, "decoder_attention": {"global": 2}},
    ],
)
@pytest.mark.parametrize("seed", range(8))
def test_sentences_that_share_a_row_do_not_see_each_other(random_model, seed, options):
    model, pairs = random_model(**options), random_pairs(seed)
    batch = packed(pairs, torch.float32)
    alone = [model(pack([source], CPU), pack([target], CPU)) for source, target in pairs.lists()]
    torch.testing.assert_close(model(batch.source, batch.target), torch.cat(alone))


def test_shared_rows_leave_little_padding():
    lengths = np.random.default_rng(0).integers(5, 30, 60)
    pairs = EncodedPairs.of([([3] * n, [4] * (n + 2)) for n in lengths])
    layout = packed(pairs, torch.float32).target.layout
    assert layout.width == 32 and layout.rows * layout.width < 1.25 * pairs.target_tokens
