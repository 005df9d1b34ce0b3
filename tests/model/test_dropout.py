import pytest
import torch

from mtrain.config.schema import ModelConfig
from mtrain.model.dropout import Dropout, dropout_noise
from mtrain.model.packing import pack
from mtrain.model.transformer import Transformer

CPU = torch.device("cpu")
RATES = ["dropout", "attention_dropout", "activation_dropout"]


def dropped(rate, seed=(1,), strength=1):
    with dropout_noise(seed, strength, CPU):
        return Dropout(rate)(torch.ones(1001, 999))


@pytest.mark.parametrize(("rate", "strength"), [(0.001, 1), (0.1, 1), (0.9, 1), (0.4, 0.5)])
def test_the_rate_is_met_and_the_mean_is_kept(rate, strength):
    values = dropped(rate, strength=strength)
    assert (values == 0).float().mean() == pytest.approx(rate * strength, rel=0.1)
    assert values.mean() == pytest.approx(1, abs=0.01)


def test_the_seed_alone_decides():
    assert torch.equal(dropped(0.5, (1, 2)), dropped(0.5, (1, 2)))
    assert not torch.equal(dropped(0.5, (1, 2)), dropped(0.5, (1, 3)))


def states(model, training):
    with dropout_noise((0,), 1, CPU):
        return model.train(training)(pack([[3, 4, 2], [5]], CPU), pack([[1], [1, 6, 7]], CPU))


@pytest.mark.parametrize("key", RATES)
def test_each_rate_acts_in_training_only(random_model, key):
    none = dict.fromkeys(RATES, 0)
    plain, model = states(random_model(**none), True), random_model(**none | {key: 0.3})
    assert torch.equal(states(model, False), plain)
    assert not torch.allclose(states(model, True), plain)


def test_attention_with_dropout_keeps_its_masks(random_model):
    model = random_model(dropout=0, attention_dropout=1e-9)  # too rare to drop anything
    torch.testing.assert_close(states(model, True), states(model, False))


def test_a_new_model_can_be_called_and_has_its_seeds_weights():
    config = ModelConfig(dim=64, heads=2, ffn_dim=8, attention_dropout=0.1)
    model, again = (Transformer(config, vocab_size=200, seed=1) for _ in range(2))
    torch.testing.assert_close(model.state_dict(), again.state_dict(), atol=0, rtol=0)
    assert model.embedding.std().item() == pytest.approx(0.4 / 8, rel=0.05)
    first, second = (model(pack([[3, 4, 2]], CPU), pack([[1, 6, 7]], CPU)) for _ in range(2))
    assert first.isfinite().all() and not torch.equal(first, second)  # dropout is on
