from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array

from mtrain.training import letter_ngrams
from mtrain.training.letter_ngrams import NgramOptimizer, ngram_matrix


def matrix_of(*subwords):
    texts = [each if isinstance(each, bytes) else each.encode() for each in subwords]
    return ngram_matrix(SimpleNamespace(token_bytes=texts))


@pytest.mark.parametrize(
    ("one", "alike", "other"),
    [
        (" Häuser", "häusern", " Baum"),
        (" in", "In", " an"),
        (" ẽ̀", " e", " a"),
        ("m+k+", " m+k", " waik"),
        (" книга", "книги", " нога"),
        ("京都", "東京", "大阪"),
        ("학교에", "학교", "하고"),
        ("โรงเรียน", "เรียน", "โลก"),
    ],
)
def test_subwords_that_are_spelled_alike_share_ngrams_in_any_script(one, alike, other):
    first, second, third = matrix_of(one, alike, other).toarray()
    assert first @ first == pytest.approx(1) and first @ second == pytest.approx(1)
    assert not third.any()


def test_tags_blanks_numbers_and_parts_of_characters_share_nothing():
    matrix = matrix_of(b"", b"", b"\xe4", b"\xe5", " ", " 2018", " 2019")
    embedding = torch.ones(7, 4)
    embedding.grad = torch.ones(7, 4)
    NgramOptimizer(embedding, matrix).step(1, rate=1)
    assert matrix.shape == (7, 0) and (embedding == 1).all()


@pytest.mark.parametrize("seed", range(3))
def test_the_embedding_moves_as_if_the_ngrams_had_embeddings_of_their_own(seed):
    """The oracle keeps G, and lets autograd find its gradient."""
    draw, decay, rate = np.random.default_rng(seed), letter_ngrams.DECAY, 0.1
    matrix = torch.tensor(draw.random((30, 20)) * (draw.random((30, 20)) < 0.1))
    own = torch.tensor(draw.normal(size=(30, 4)))
    ngrams, squares = torch.zeros(20, 4, dtype=own.dtype, requires_grad=True), 0
    embedding = own.clone().requires_grad_()
    optimizer = NgramOptimizer(embedding, csr_array(matrix.numpy()))
    for step in range(1, 6):
        used = draw.integers(30, size=8).tolist()
        (gradient,) = torch.autograd.grad((own + matrix @ ngrams)[used].sin().sum(), ngrams)
        squares = decay * squares + (1 - decay) * gradient.square().mean(dim=1, keepdim=True)
        ngrams.data -= (
            letter_ngrams.SHARE_OF_RATE
            * rate
            * gradient
            / ((squares / (1 - decay**step)).sqrt() + 1e-9)
        )

        embedding.grad = None
        embedding[used].sin().sum().backward()
        optimizer.step(step, rate)
        torch.testing.assert_close(embedding, own + matrix @ ngrams)
    assert not torch.allclose(embedding, own)


def test_fine_tuning_refuses_them(refused, arguments):
    command = arguments("run", "train.letter_ngrams=true", "train.init_from=base")
    assert "letter_ngrams is for a new model" in refused(*command)
