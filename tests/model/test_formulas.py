"""The model against its formulas, written again in NumPy for one sentence at a time."""

import itertools
import math

import numpy as np
import pytest
import torch

from mtrain.model.attention import SelfContext
from mtrain.model.packing import Layout, pack
from mtrain.model.positions import rotate, rotations
from mtrain.model.sinusoids import sinusoids

CPU = torch.device("cpu")
SOURCES = [[5, 6, 7, 8, 9, 2], [10, 2], [3, 4, 11, 2]]
TARGETS = [[1, 12, 13], [1, 14, 15, 16, 17, 18, 19], [1]]


def position_encoding(pos, dim):
    trig = itertools.cycle([math.sin, math.cos])
    return np.array([next(trig)(pos / 10000 ** (2 * (j // 2) / dim)) for j in range(dim)])


def turned(x):
    out = np.empty_like(x)
    for pos, i in itertools.product(range(len(x)), range(x.shape[1] // 2)):
        angle = pos / 10000 ** (2 * i / x.shape[1])
        turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
        out[pos, 2 * i : 2 * i + 2] = turn @ x[pos, 2 * i : 2 * i + 2]
    return out


class Oracle:
    def __init__(self, model):
        self.config = model.config
        self.weights = {name: each.numpy() for name, each in model.state_dict().items()}

    def linear(self, x, name, bias=True):
        b = self.weights[f"{name}.bias"] if bias and self.config.bias else 0
        return x @ self.weights[f"{name}.weight"].T + b

    def norm(self, x, name):
        centred = x - x.mean(axis=1, keepdims=True)
        scaled = centred / np.sqrt((centred**2).mean(axis=1, keepdims=True) + 1e-6)
        return self.weights[f"{name}.weight"] * scaled + self.weights[f"{name}.bias"]

    def heads(self, q, k, v, name, causal=False, rotary=False):
        heads = []
        for qh, kh, vh in zip(*(np.hsplit(m, self.config.heads) for m in (q, k, v)), strict=True):
            if rotary:
                qh, kh = turned(qh), turned(kh)
            weights = np.exp(qh @ kh.T / math.sqrt(qh.shape[1]))
            weights = np.tril(weights) if causal else weights
            heads.append(weights / weights.sum(axis=1, keepdims=True) @ vh)
        return self.linear(np.hstack(heads), f"{name}.output")

    def self_attention(self, x, name, causal):
        q, k, v = np.hsplit(self.linear(x, f"{name}.query_key_value"), 3)
        return self.heads(q, k, v, name, causal, self.config.positions == "rotary")

    def cross_attention(self, x, name, memory):
        k, v = np.hsplit(self.linear(memory, f"{name}.key_value"), 2)
        return self.heads(self.linear(x, f"{name}.query"), k, v, name)

    def feed_forward(self, x, name):
        if self.config.activation == "swiglu":
            a, b = self.linear(x, f"{name}.w1", False), self.linear(x, f"{name}.w3", False)
            return self.linear(a / (1 + np.exp(-a)) * b, f"{name}.w2", False)
        a = self.linear(x, f"{name}.w1")
        gelu = a * (1 + np.vectorize(math.erf)(a / math.sqrt(2))) / 2
        return self.linear(gelu if self.config.activation == "gelu" else a * (a > 0), f"{name}.w2")

    def residual(self, x, f, layer, *more):
        name = f"{layer}.{f.__name__}"
        if self.config.norm == "pre":
            return x + f(self.norm(x, f"{name}.norm"), f"{name}.sublayer", *more)
        return self.norm(x + f(x, f"{name}.sublayer", *more), f"{name}.norm")

    def stack(self, ids, name, layers, memory=None):
        x = self.weights["embedding"][ids] * math.sqrt(self.config.dim)
        if self.config.positions == "sinusoidal":
            x = x + np.array([position_encoding(pos, self.config.dim) for pos in range(len(ids))])
        for layer in (f"{name}.{index}" for index in range(layers)):
            x = self.residual(x, self.self_attention, layer, memory is not None)
            if memory is not None:
                x = self.residual(x, self.cross_attention, layer, memory)
            x = self.residual(x, self.feed_forward, layer)
        return self.norm(x, f"{name}_norm") if self.config.norm == "pre" else x

    def logits(self, source, target):
        memory = self.stack(source, "encoder", self.config.encoder_layers)
        states = self.stack(target, "decoder", self.config.decoder_layers, memory)
        return states @ self.weights["embedding"].T


@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("positions", ["sinusoidal", "rotary"])
@pytest.mark.parametrize("norm", ["post", "pre"])
@pytest.mark.parametrize("activation", ["relu", "gelu", "swiglu"])
def test_a_padded_batch_equals_the_formulas(random_model, activation, norm, positions, bias):
    model = random_model(activation=activation, norm=norm, positions=positions, bias=bias)
    found = model.logits(model(pack(SOURCES, CPU), pack(TARGETS, CPU))).detach().numpy()
    expected = np.vstack(list(map(Oracle(model).logits, SOURCES, TARGETS)))
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-10)


@pytest.mark.parametrize("dim", [16, 7])
@pytest.mark.parametrize("pos", [0, 1, 50_000])
def test_sinusoids_at_any_position_and_width(pos, dim):
    found = torch.from_numpy(sinusoids(range(pos, pos + 1), dim)[0])
    np.testing.assert_allclose(found, position_encoding(pos, dim), atol=1e-10)


@pytest.mark.parametrize("norm", ["post", "pre"])
def test_the_encoder_layer_equals_torchs_own(random_model, norm):
    ours = random_model(norm=norm).encoder[0]
    theirs = torch.nn.TransformerEncoderLayer(
        16, 2, 24, dropout=0, layer_norm_eps=1e-6, norm_first=norm == "pre", dtype=torch.float64
    )
    attention, feed_forward = ours.self_attention, ours.feed_forward
    theirs.self_attn.in_proj_weight = attention.sublayer.query_key_value.weight
    theirs.self_attn.in_proj_bias = attention.sublayer.query_key_value.bias
    theirs.self_attn.out_proj = attention.sublayer.output
    theirs.linear1, theirs.linear2 = feed_forward.sublayer.w1, feed_forward.sublayer.w2
    theirs.norm1.load_state_dict(attention.norm.state_dict())
    theirs.norm2.load_state_dict(feed_forward.norm.state_dict())
    x = torch.randn(5, 16, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(ours(x, SelfContext(Layout.full(1, 5), None)), theirs(x))


def test_the_gradient_of_a_rotation_equals_finite_differences():
    rotation = rotations(range(3, 8), dim=4)
    features = torch.randn(5, 3 * 2 * 4, dtype=torch.float64, requires_grad=True)  # two heads
    assert torch.autograd.gradcheck(lambda x: rotate(x.clone(), rotation).sin(), features)
