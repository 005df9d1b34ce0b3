"""Both sparse paths against the patterns' definitions, written again key by key."""

import itertools
import math
import random
from collections import Counter

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from mtrain.config.schema import ModelConfig, PatternConfig
from mtrain.engines.pytorch import CachedDecoder
from mtrain.model import sparse
from mtrain.model.attention import Attention, SelfAttention, SelfContext
from mtrain.model.dropout import dropout_noise
from mtrain.model.packing import Layout, pack
from mtrain.model.sparse import Pattern

CPU = torch.device("cpu")
NAMES = ["global", "band", "block", "random"]
UNIONS = [names for count in (1, 2, 3, 4) for names in itertools.combinations(NAMES, count)]


def drawn(seed, causal, layer, draw, i, choices):
    """The documented draw, in Python's own integers."""
    x = 0
    for part in (seed, causal, layer, draw, i, choices):
        x = (x + part + 0x9E3779B97F4A7C15) % 2**64
        x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
        x ^= x >> 31
    return x // 2 % choices


def allowed(sizes, causal, length, seed, layer):
    rows = []
    for i in range(length):
        owner = i if i < 256 else i // 8 * 8
        choices = owner + 1 if causal else length
        places = [
            drawn(seed, causal, layer, r, owner, choices) for r in range(sizes.get("random", 0))
        ]
        rules = {
            "global": lambda j, g, i=i: i < g or j < g,
            "band": lambda j, w, i=i: abs(i - j) <= w,
            "block": lambda j, b, i=i: i // b == j // b,
            "random": lambda j, r, places=places: j in places,
        }
        rows.append(
            [
                (i == j or any(rules[name](j, size) for name, size in sizes.items()))
                and not (causal and j > i)
                for j in range(length)
            ]
        )
    return torch.tensor(rows)


def oracle(layer, x, mask):
    q, k, v = layer.query_key_value(x).view(len(x), 3, 2, -1).permute(1, 2, 0, 3)
    weights = (q @ k.mT / math.sqrt(q.size(-1))).exp() * mask.to(x.device)
    return layer.output((weights / weights.sum(2, keepdim=True) @ v).transpose(0, 1).flatten(1))


def make_layer(sizes, causal, seed=0, index=0, **options):
    patterns = {"encoder_attention": sizes, "decoder_attention": sizes}
    torch.manual_seed(0)
    return SelfAttention(ModelConfig(dim=8, heads=2, **patterns, **options), seed, index, causal)


def attend(layer, x, lengths):
    return layer(x, SelfContext(pack([[0] * n for n in lengths], x.device).layout, None))


@pytest.mark.parametrize("tiles_from", [0, math.inf], ids=["tiles", "mask"])
@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("names", UNIONS, ids="+".join)
def test_outputs_and_gradients_equal_the_definitions(
    monkeypatch, names, causal, tiles_from, device
):
    monkeypatch.setattr(sparse, "TILES_FROM", tiles_from)
    monkeypatch.setitem(sparse.GROUP_KEYS, "cpu", 200)  # so that there are several groups
    generator = random.Random(f"{names}{causal}")
    for longest_size, longest in [(2, 283), (12, 131), (80, 101)]:
        sizes = {name: generator.randint(name != "band", longest_size) for name in names}
        lengths = [generator.choice([1, 2, 13]), longest, generator.choice([31, 37, 67])]
        seed, index = generator.randrange(2**63), generator.randrange(6)
        layer = make_layer(sizes, causal, seed, index).to(device, torch.float64)
        x = torch.randn(sum(lengths), 8, dtype=torch.float64, device=device, requires_grad=True)
        masks = [allowed(sizes, causal, length, seed, index) for length in lengths]
        results = attend(layer, x, lengths), oracle(layer, x, torch.block_diag(*masks))
        torch.testing.assert_close(*results)
        torch.testing.assert_close(
            *(torch.autograd.grad(each.sin().sum(), [x, *layer.parameters()]) for each in results)
        )


def random_mask(seed=1, layer=0, causal=False, length=20):
    pattern = Pattern(PatternConfig(random=2), causal, seed, layer)
    return sparse.grid_mask(pattern, Layout.full(1, length), CPU)[0, 0]


def test_the_random_pattern_is_a_real_draw_on_twenty_tokens():
    mask = random_mask()
    assert mask.sum(dim=1).max() == 3 and mask.sum() > 50
    assert not torch.equal(mask, random_mask(seed=2))
    assert not torch.equal(mask, random_mask(layer=1))
    seen = Counter(j for seed in range(500) for j in random_mask(seed)[7].nonzero()[:, 0].tolist())
    assert all(25 < seen[j] < 75 for j in range(20) if j != 7)  # 49 on average


def test_the_decoders_draw_does_not_depend_on_how_long_the_output_will_be():
    assert torch.equal(*(random_mask(causal=True, length=n)[:290, :290] for n in (290, 400)))


def test_each_layer_and_stack_of_a_model_draws_anew(random_model):
    model = random_model(seed=5, encoder_attention={"random": 1}, decoder_attention={"random": 1})
    patterns = [each.pattern for each in model.modules() if isinstance(each, SelfAttention)]
    assert [(each.seed, each.causal, each.layer) for each in patterns] == [
        (5, causal, layer) for causal in (False, True) for layer in (0, 1)
    ]


class TensorSizes(TorchDispatchMode):
    largest = total = 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        sizes = [each.numel() for each in args if isinstance(each, torch.Tensor)]
        self.largest, self.total = max([self.largest, *sizes]), self.total + sum(sizes)
        return function(*args, **(kwargs or {}))


@pytest.mark.parametrize("causal", [False, True])
def test_long_sentences_take_a_path_whose_tensors_grow_linearly(causal):
    sizes = {"band": 16, "block": 24, "global": 3, "random": 2}
    layer = make_layer(sizes, causal, attention_dropout=0.1)  # so that the scores are a tensor
    short, long = TensorSizes(), TensorSizes()
    for watcher, length in [(short, 1000), (long, 4000)]:
        with watcher, dropout_noise((0,), 1, CPU):
            attend(layer, torch.randn(length, 8), [length]).sum().backward()
    assert long.total < 5 * short.total and long.largest < 4000**2 / 10


@torch.no_grad()
def test_a_decoding_step_reads_only_the_keys_that_it_may_see(random_model):
    model = random_model(decoder_attention={"band": 2, "global": 1}, decoder_layers=1)
    read = []
    first = next(each for each in model.decoder.modules() if isinstance(each, Attention))
    first.register_forward_pre_hook(lambda _, inputs: read.append(inputs[1].size(2)))
    decoder = CachedDecoder(model, [[3, 2]])
    for _ in range(30):
        decoder.step(torch.tensor([[4]]))
    assert read == [1, 2, 3] + [4] * 27
