import pytest
import torch

from mtrain.config.schema import TrainConfig
from mtrain.training.optimizers import Muon, build_optimizers, orthogonalise


def noise(*shape, seed=0):
    return torch.randn(*shape, dtype=torch.float64, generator=torch.Generator().manual_seed(seed))


@pytest.mark.parametrize("shape", [(16, 48), (48, 16)])
def test_orthogonalising_keeps_the_singular_vectors_and_evens_the_values(shape):
    matrices = noise(3, *shape) * torch.tensor([1e-4, 1, 1e4])[:, None, None]
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    inner = left.mT @ orthogonalise(matrices) @ right.mT
    values = inner.diagonal(dim1=1, dim2=2)
    torch.testing.assert_close(inner, torch.diag_embed(values))
    assert values.min() > 0.85 and values.max() < 1.15


def test_a_zero_gradient_gives_a_zero_update():
    assert not orthogonalise(torch.zeros(1, 4, 4)).any()


@pytest.mark.parametrize("precision", [None, torch.bfloat16, torch.float16])
@pytest.mark.parametrize("rank", [1, 4, 64])
def test_sixteen_bits_neither_overflow_nor_lose_a_tiny_gradient(precision, rank):
    matrices = (noise(2, 64, rank) @ noise(2, rank, 192, seed=1)).float()
    matrices *= torch.tensor([1e-9, 1e5])[:, None, None]
    values = torch.linalg.svdvals(orthogonalise(matrices, precision))
    assert values.max() < 1.2 and values[:, : min(rank, 32)].min() > 0.8


def test_muon_follows_torchs_own():
    ours, theirs = (torch.nn.Parameter(noise(32, 8).float()) for _ in range(2))
    exact = {"ns_steps": 12, "ns_coefficients": (1.875, -1.25, 0.375)}  # it converges to 1
    optimizers = [
        Muon([ours], weight_decay=0.1),
        torch.optim.Muon([theirs], weight_decay=0.1, momentum=0.9, **exact),
    ]
    for step in range(1, 5):
        ours.grad, theirs.grad = (noise(32, 8, seed=step).float() for _ in range(2))
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = 0.1
            optimizer.step()
    torch.testing.assert_close(ours, theirs, atol=0.03, rtol=0)
    assert (ours - noise(32, 8)).abs().max() > 0.2


@pytest.mark.parametrize("workers", [1, 2, 4])
def test_every_parameter_has_one_optimiser_and_muon_has_the_layers_matrices(random_model, workers):
    model = random_model()
    names = {parameter: name for name, parameter in model.named_parameters()}
    owners = [
        (names[parameter], isinstance(optimizer, Muon))
        for optimizer in build_optimizers(model, TrainConfig(), workers, torch.float32)
        for parameter in optimizer.param_groups[0]["params"]
    ]
    expected = [(name, "sublayer" in name and name.endswith("weight")) for name in names.values()]
    assert sorted(owners) == sorted(expected)
