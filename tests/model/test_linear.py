"""The products by oneDNN against float64. They are turned on here for any CPU that has oneDNN."""

import pytest
import torch

from mtrain.model import linear as products
from mtrain.model.packing import pack
from mtrain.training.loss import cross_entropy

pytestmark = pytest.mark.skipif(
    not hasattr(torch.ops.mkldnn, "_linear_pointwise"), reason="this torch has no oneDNN"
)


@pytest.fixture(autouse=True)
def calls(monkeypatch):
    """The number of rows of each product that oneDNN gets."""
    found, real = [], products._onednn
    monkeypatch.setattr(products, "prefers_onednn", lambda: True)
    monkeypatch.setattr(products, "LEAST_MULTIPLICATIONS", 1)
    monkeypatch.setattr(
        products, "_onednn", lambda x, *rest: found.append(len(x)) or real(x, *rest)
    )
    return found


def draw(*shapes):
    generator = torch.Generator().manual_seed(1)
    return [torch.randn(shape, generator=generator) for shape in shapes]


def assert_close(actual, expected):
    torch.testing.assert_close(actual.double(), expected.double(), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("rows", [32, 33, 95])
@pytest.mark.parametrize("trained", [(0, 1, 2), (0,), (1,), (2,)])
def test_the_product_and_its_gradients(calls, rows, trained):
    wide, weight, bias, upstream = draw((rows, 40), (50, 24), 50, (rows, 50))
    single = [wide[:, 3:27], weight, bias]
    double = [each.double() for each in single]
    for index in trained:
        single[index].requires_grad_(), double[index].requires_grad_()
    actual, expected = products.linear(*single), double[0] @ double[1].T + double[2]
    actual.backward(upstream), expected.backward(upstream.double())
    assert calls[0] % products.ROUND_ROWS == 0
    assert_close(actual, expected)
    for index in trained:
        assert_close(single[index].grad, double[index].grad)


def test_other_types_are_left_to_torch(calls):
    x, weight = draw((64, 24), (50, 24))
    with torch.autocast("cpu", torch.bfloat16):
        assert products.linear(x, weight).dtype == torch.bfloat16
    assert products.linear(x.double(), weight.double()).dtype == torch.float64
    assert not calls


def test_the_loss_and_its_gradients(calls):
    inputs = [each.requires_grad_() for each in draw((70, 16), (90, 16))]
    labels = torch.arange(70)
    actual = cross_entropy(*inputs, labels, 0.1)
    expected = torch.nn.functional.cross_entropy(
        inputs[0].double() @ inputs[1].double().T, labels, label_smoothing=0.1, reduction="sum"
    )
    assert len(calls) == 3
    assert_close(actual, expected)
    for pair in zip(*(torch.autograd.grad(x, inputs) for x in (actual, expected)), strict=True):
        assert_close(*pair)


@pytest.mark.parametrize("positions", ["sinusoidal", "rotary"])
def test_a_whole_model_gets_the_same_gradients(calls, random_model, positions):
    batch = [pack([[3, 4, 5] * 7, [6, 5] * 8], torch.device("cpu"))] * 2
    gradients = []
    for dtype in (torch.float32, torch.float64):
        model = random_model(positions=positions).to(dtype).eval()
        model.logits(model(*batch)).square().mean().backward()
        gradients.append([each.grad for each in model.parameters()])
    assert calls
    for pair in zip(*gradients, strict=True):
        assert_close(*pair)
