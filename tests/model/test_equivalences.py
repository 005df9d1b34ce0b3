import random

import pytest
import torch

from mtrain.engines.pytorch import CachedDecoder
from mtrain.model import cache, sparse
from mtrain.model.packing import pack

CPU = torch.device("cpu")
OPTIONS = [{}, {"norm": "pre", "positions": "rotary", "activation": "swiglu", "bias": False}]
SIZES = {"band": 1, "block": 3, "global": 2, "random": 2}
OPTIONS += [
    {"encoder_attention": sizes, "decoder_attention": sizes, "positions": "rotary"}
    for sizes in [*({name: size} for name, size in SIZES.items()), SIZES]
]

pytestmark = pytest.mark.parametrize("options", OPTIONS, ids=["classic", "modern", *SIZES, "union"])


@pytest.fixture(autouse=True)
def mixed_paths(monkeypatch):
    """With a pattern, a batch takes the tiles while its shorter sentences alone take the mask."""
    monkeypatch.setattr(sparse, "TILES_FROM", 6)
    monkeypatch.setattr(sparse, "TILE_QUERIES", 4)


def sentences(generator, count):
    return [generator.choices(range(23), k=generator.randint(1, 9)) for _ in range(count)]


def test_no_future_token_leaks(random_model, options):
    model, source = random_model(**options), pack([[3, 4, 5, 2]], CPU)
    one, other = (model(source, pack([[1, 6, 7, *end]], CPU)) for end in ([8, 9], [10, 11]))
    assert torch.equal(one[:3], other[:3])
    assert not torch.allclose(one[3], other[3])


@pytest.mark.parametrize("seed", range(3))
def test_a_batch_gives_each_sentences_own_states_and_gradients(random_model, options, seed):
    model, generator = random_model(**options), random.Random(seed)
    sources, targets = sentences(generator, 4), sentences(generator, 4)
    together = model(pack(sources, CPU), pack(targets, CPU))
    alone = torch.cat(
        [model(pack([s], CPU), pack([t], CPU)) for s, t in zip(sources, targets, strict=True)]
    )
    torch.testing.assert_close(together, alone)
    torch.testing.assert_close(
        *(torch.autograd.grad(each.sin().sum(), model.parameters()) for each in (together, alone))
    )


@pytest.mark.parametrize(("seed", "wide_beam"), [(0, 16), (1, 16), (2, 2), (3, 2)])
@torch.no_grad()
def test_cached_decoding_equals_a_full_pass_however_it_is_reordered(
    random_model, monkeypatch, options, seed, wide_beam
):
    monkeypatch.setattr(cache, "WIDE_BEAM", wide_beam)
    monkeypatch.setattr(cache, "FIRST_COLUMNS", 1)  # so that it must grow
    model, generator = random_model(**options), random.Random(seed)
    sources = sentences(generator, 4)
    decoder = CachedDecoder(model, sources)
    prefixes = [[[1]] for _ in sources]
    for step in range(7):
        found = decoder.step(torch.tensor([[each[-1] for each in row] for row in prefixes]))
        for source, row, log_probs in zip(sources, prefixes, found, strict=True):
            states = [model(pack([source], CPU), pack([each], CPU))[-1] for each in row]
            torch.testing.assert_close(log_probs, model.logits(torch.stack(states)).log_softmax(1))
        kept = generator.sample(range(len(sources)), len(sources) - step % 2)
        parents = [generator.choices(range(len(prefixes[0])), k=3) for _ in kept]
        decoder.reorder(torch.tensor(kept), torch.tensor(parents))
        sources = [sources[row] for row in kept]
        prefixes = [
            [[*prefixes[row][parent], generator.randrange(23)] for parent in chosen]
            for row, chosen in zip(kept, parents, strict=True)
        ]
