import numpy as np
import pytest
import torch
from scipy.sparse import csr_array
from torch.nn.functional import normalize

from mtrain.config.schema import ModelConfig
from mtrain.corpus.encoded import EncodedPairs, Sentences, starts_of
from mtrain.model.packing import pack
from mtrain.model.transformer import Transformer
from mtrain.training import initialization

WORDS = 40  # of each language: word i translates as word WORDS + i
CPU = torch.device("cpu")


def sentences(rows):
    lengths = np.array([len(row) for row in rows], np.int32)
    return Sentences(np.concatenate(rows).astype(np.int32), starts_of(lengths), lengths)


def corpus(count):
    generator = np.random.default_rng(0)
    sources = [generator.choice(WORDS, generator.integers(2, 7), False) for _ in range(count)]
    targets = [WORDS + generator.permutation(row) for row in sources]
    return EncodedPairs(sentences(sources), sentences(targets))


def started(pairs, vocab_size=2 * WORDS + 5, seed=1, related=(), **options):
    shape = {"dim": 32, "heads": 2, "ffn_dim": 8, "encoder_layers": 1, "decoder_layers": 2}
    model = Transformer(ModelConfig(**shape | options), vocab_size, seed).eval()
    initialization.initialise_from_corpus(model, pairs, *related)
    return model


@pytest.mark.parametrize("sample_tokens", [1500, 10**6])
def test_a_words_nearest_neighbour_is_its_translation(monkeypatch, sample_tokens):
    monkeypatch.setattr(initialization, "SAMPLE_TOKENS", sample_tokens)
    embedding = normalize(started(corpus(1000)).embedding)
    nearest = (embedding @ embedding.T).fill_diagonal_(-1).argmax(dim=1)
    assert nearest[:WORDS].tolist() == list(range(WORDS, 2 * WORDS))


@pytest.mark.parametrize("norm", ["pre", "post"])
def test_the_untrained_model_favours_the_translation_of_its_source(norm):
    model, start = started(corpus(1000), norm=norm, positions="rotary"), 2 * WORDS
    sources = pack([[word] for word in range(WORDS)], CPU)
    logits = model.logits(model(sources, pack([[start]] * WORDS, CPU)))
    assert logits[:, WORDS:start].argmax(dim=1).tolist() == list(range(WORDS))


@pytest.mark.parametrize(("count", "dim"), [(1, 32), (3, 32), (200, 256), (200, 512)])
def test_every_subword_gets_an_embedding_of_its_own_however_small_the_corpus(count, dim):
    embedding = started(corpus(count), dim=dim).embedding.detach()
    assert embedding.norm(dim=1) == pytest.approx(np.full(len(embedding), 0.4), rel=0.05)
    assert torch.pdist(embedding).min() > 0.02


@pytest.mark.parametrize("is_translation", [True, False])
def test_a_subword_of_no_pair_starts_near_its_translation_or_its_like(is_translation):
    new, size = 2 * WORDS, 2 * WORDS + 5
    translations = csr_array(([1.0], ([new], [7])), (size, size))
    ngrams = csr_array(([1.0, 1.0], ([new, 7], [0, 0])), (size, 1))
    related = (translations, None) if is_translation else (None, ngrams)
    embedding = normalize(started(corpus(1000), related=related).embedding)
    assert (embedding[:WORDS] @ embedding[new]).argmax() == 7


def test_the_seed_alone_decides_the_first_weights():
    first, again, other = (started(corpus(100), seed=seed).embedding for seed in (1, 1, 2))
    assert torch.equal(first, again) and not torch.allclose(first, other)
