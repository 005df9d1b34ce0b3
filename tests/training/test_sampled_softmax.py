import numpy as np
import pytest
import torch
from torch.nn import functional
from torch.utils._python_dispatch import TorchDispatchMode

from mtrain.corpus.encoded import EncodedPairs
from mtrain.devices import Workers
from mtrain.model.packing import pack
from mtrain.training.hardware import Runtime
from mtrain.training.loader import MicroBatch
from mtrain.training.loss import Loss
from mtrain.training.sampled_softmax import CandidateSampler

CPU = torch.device("cpu")
SIZE = 500
PAIRS = EncodedPairs.of([([7, 499, 2], [30, 31, 2]), ([250, 2], [400, 30, 9, 2])])
CORPUS = EncodedPairs.of([([2], (np.random.default_rng(0).zipf(1.3, 5000) % SIZE).tolist())])


def draw(seed, draws=50):
    return CandidateSampler([CORPUS], SIZE, draws).draw(PAIRS, (seed,), CPU)


@pytest.mark.parametrize("seed", range(5))
def test_the_subwords_of_both_sides_are_always_scored_as_they_are(seed):
    corrections = dict(zip(*(each.tolist() for each in draw(seed)), strict=True))
    assert len(corrections) == 64
    assert [corrections[each] for each in (2, 7, 9, 30, 31, 250, 400, 499)] == [0] * 8


def test_the_estimate_of_each_term_of_the_sum_is_unbiased():
    sampler, totals = CandidateSampler([CORPUS], SIZE, 150), torch.zeros(SIZE)
    for seed in range(3000):
        ids, corrections = sampler.draw(PAIRS, (seed,), CPU)
        totals[ids] += corrections.exp() / 3000
    assert totals.mean() == pytest.approx(1, abs=0.01)
    assert (totals - 1).abs().max() < 0.25


def test_the_draw_follows_from_the_seed_and_a_small_vocabulary_is_scored_whole():
    assert draw(1).ids.tolist() == draw(1).ids.tolist() != draw(2).ids.tolist()
    assert draw(1, draws=SIZE - 8) is None


@pytest.mark.parametrize("options", [{}, {"tied_output": False, "output_bias": True}])
def test_loss_and_gradients_are_those_of_the_corrected_logits(random_model, options):
    model, candidates = random_model(SIZE, **options), draw(0)
    if model.output_bias is not None:
        model.output_bias.copy_(torch.arange(SIZE) % 3)
    ids = candidates.ids.tolist()
    states = model(pack(PAIRS.source.lists(), CPU), pack([[1, 30, 31], [1, 400, 30, 9]], CPU))
    expected = functional.cross_entropy(
        model.logits(states)[:, ids] + candidates.corrections,
        torch.tensor([ids.index(each) for each in PAIRS.target.joined()]),
        label_smoothing=0.1,
        reduction="sum",
    )
    batch = MicroBatch.pack(PAIRS, Runtime(CPU, Workers(CPU, 1)))
    found = Loss(model, [1], 0.1, torch.float32)(batch, candidates=candidates)
    both = [(x, torch.autograd.grad(x, list(model.parameters()))) for x in (found, expected)]
    torch.testing.assert_close(*both)


class LargeResults(TorchDispatchMode):
    """Counts the operators that make a new [vocabulary, dim] matrix."""

    def __init__(self, shape):
        super().__init__()
        self.shape, self.count = shape, 0

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        result = operator(*args, **kwargs or {})
        is_new = not operator.is_view and not operator._schema.is_mutable
        self.count += is_new and getattr(result, "shape", None) == self.shape
        return result


@pytest.mark.parametrize("consistency", [0, 1])
@pytest.mark.parametrize("is_sampled", [False, True])
@pytest.mark.parametrize("is_tied", [False, True])
def test_a_pass_makes_one_gradient_for_each_matrix_of_the_vocabulary(
    random_model, is_tied, is_sampled, consistency
):
    model, candidates = random_model(SIZE, tied_output=is_tied), draw(0) if is_sampled else None
    batch = MicroBatch.pack(PAIRS, Runtime(CPU, Workers(CPU, 1)))
    with LargeResults(model.embedding.shape) as results:
        Loss(model, [1], 0.1, torch.float32)(batch, consistency, candidates).backward()
    assert results.count == len(model.vocabulary_matrices())
