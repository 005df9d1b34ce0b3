import pytest
import torch
from torch.nn import functional

from mtrain.training import loss


@pytest.mark.parametrize("scale", [1, 30])  # at 30, most probabilities underflow
@pytest.mark.parametrize("smoothing", [0, 0.1])
@pytest.mark.parametrize("chunk_logits", [1, 100, 10_000])
def test_the_loss_and_its_gradients_equal_the_plain_ones(
    monkeypatch, chunk_logits, smoothing, scale
):
    monkeypatch.setitem(loss.CHUNK_LOGITS, "cpu", chunk_logits)
    monkeypatch.setattr("mtrain.training.loss.MIN_CHUNK_ROWS", 1)
    generator = torch.Generator().manual_seed(0)
    inputs = [
        (scale * torch.randn(rows, 8, dtype=torch.float64, generator=generator)).requires_grad_()
        for rows in (37, 11)
    ]
    states, embedding = inputs
    labels = torch.randint(11, (37,), generator=generator)
    fast = loss.cross_entropy(states, embedding, labels, smoothing)
    plain = functional.cross_entropy(
        states @ embedding.T, labels, label_smoothing=smoothing, reduction="sum"
    )
    torch.testing.assert_close(fast, plain)
    torch.testing.assert_close(*(torch.autograd.grad(each / 7, inputs) for each in (fast, plain)))
    with torch.no_grad():
        torch.testing.assert_close(loss.cross_entropy(states, embedding, labels, smoothing), plain)


@pytest.mark.parametrize("filler", [0, 6])
@pytest.mark.parametrize("chunk_logits", [1, 50, 10_000])
def test_twins_learn_from_each_other(monkeypatch, chunk_logits, filler):
    monkeypatch.setitem(loss.CHUNK_LOGITS, "cpu", chunk_logits)
    monkeypatch.setattr("mtrain.training.loss.MIN_CHUNK_ROWS", 1)
    generator = torch.Generator().manual_seed(0)
    inputs = [
        torch.randn(rows, 8, dtype=torch.float64, generator=generator).requires_grad_()
        for rows in (38 + filler, 11)
    ]
    states, embedding = inputs
    labels = torch.randint(11, (19,), generator=generator).repeat_interleave(2)
    fast = loss.cross_entropy(states, embedding, labels, 0.1, consistency=1.5)
    logs = (states[:38] @ embedding.T).log_softmax(dim=1)
    plain = functional.cross_entropy(logs, labels, label_smoothing=0.1, reduction="sum")
    twins = logs[torch.arange(38) ^ 1].detach()
    whole = plain + 1.5 * functional.kl_div(logs, twins, reduction="sum", log_target=True)
    torch.testing.assert_close(fast, plain)
    torch.testing.assert_close(*(torch.autograd.grad(each, inputs) for each in (fast, whole)))


@pytest.mark.parametrize("precision", [torch.bfloat16, torch.float16])
def test_sixteen_bits_stay_close_on_a_confident_model(precision):
    """There the loss and its gradients are small differences of large terms."""
    generator = torch.Generator().manual_seed(0)
    embedding = 0.3 * torch.randn(2000, 64, generator=generator)
    labels = torch.randint(20, (3000,), generator=generator)
    narrow = [each.to(precision).requires_grad_() for each in (1.5 * embedding[labels], embedding)]
    wide = [each.detach().double().requires_grad_() for each in narrow]
    fast = loss.cross_entropy(*narrow, labels, 0.1)
    plain = functional.cross_entropy(
        wide[0] @ wide[1].T, labels, label_smoothing=0.1, reduction="sum"
    )
    assert fast.item() == pytest.approx(plain.item(), rel=0.005)
    gradients = torch.autograd.grad(fast, narrow), torch.autograd.grad(plain, wide)
    for rough, exact in zip(*gradients, strict=True):
        assert (rough - exact).norm() < 0.03 * exact.norm()
