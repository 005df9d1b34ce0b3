"""Subwords that are spelled alike learn from each other, as in fastText (Bojanowski et al., 2017).

The embedding is E = own + F G. The fixed matrix F says which letter n-grams each subword has, and G
has an embedding for each n-gram. So what the model learns about "▁Häuser" also moves "häusern".

Neither `own` nor G is ever stored. The gradient of G is F^T times that of E, and a change of G is
a change of E by F times it. So the model stays a plain one.
"""

import unicodedata
from collections import defaultdict
from itertools import count

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn import functional

from mtrain.alignment.stems import starts_of
from mtrain.corpus.rules.length_ratio import weighted_length
from mtrain.text.tokenizer import Tokenizer

SHORTEST, LONGEST = 3, 5  # letters, with the blank that starts a word
DECAY = 0.98  # of the mean square of an n-gram's gradient, as in our Adam
SHARE_OF_RATE = 0.3  # of the embedding's; a subword gets the changes of about ten n-grams


def ngrams_of(subword: str) -> list[str]:
    """Its n-grams in lower case, and the whole of it without its blank and its accents.

    A Chinese character counts as three letters. Numbers that look alike must be kept apart.
    """
    text = subword.casefold()
    parts = (text[i : i + n] for n in range(1, LONGEST + 1) for i in range(len(text) - n + 1))
    found = [each for each in parts if SHORTEST <= weighted_length(each) <= LONGEST]
    found = [each for each in found if not any(map(str.isdigit, each))]
    letters = unicodedata.normalize("NFD", text.strip())
    if plain := "".join(each for each in letters if not unicodedata.combining(each)):
        found.append(f" {plain} ")  # no n-gram ends with a blank
    return list(dict.fromkeys(found))


def ngram_matrix(tokenizer: Tokenizer) -> csr_array:
    """F, as [subwords, the n-grams that several of them share]. A row has length 1, or is empty."""
    ids = defaultdict[str, int](count().__next__)
    texts = (each.decode(errors="ignore") for each in tokenizer.token_bytes)
    rows = [[ids[each] for each in ngrams_of(text)] for text in texts]
    columns = np.array([each for row in rows for each in row], np.int32)
    starts = starts_of(np.array([len(row) for row in rows]))
    matrix = csr_array((np.ones(len(columns), np.float32), columns, starts), (len(rows), len(ids)))
    matrix = matrix[:, matrix.sum(axis=0) > 1]
    sizes = np.diff(matrix.indptr)
    matrix.data /= np.sqrt(sizes.repeat(sizes))
    return matrix


class NgramOptimizer:
    """Trains G by RMSProp, with one mean square for each n-gram, and adds the changes to E."""

    def __init__(self, embedding: Tensor, matrix: csr_array) -> None:
        self._embedding = embedding
        self._to_ngrams = SparseMatrix(matrix.T.tocsr(), like=embedding)
        self._to_subwords = SparseMatrix(matrix, like=embedding)
        self._squares = embedding.new_zeros(matrix.shape[1])

    @torch.no_grad()
    def step(self, step: int, rate: float) -> None:
        """`rate` is the embedding's learning rate, and `step` counts from 1."""
        assert self._embedding.grad is not None
        gradient = self._to_ngrams @ self._embedding.grad
        squares = torch.linalg.vector_norm(gradient, dim=1).square() / gradient.size(1)
        self._squares.lerp_(squares, 1 - DECAY)
        sizes = (self._squares / (1 - DECAY**step)).sqrt() + 1e-9
        changes = gradient.mul_(-SHARE_OF_RATE * rate / sizes[:, None])
        self._embedding += self._to_subwords @ changes

    def state_dict(self) -> dict[str, Tensor]:
        return {"embedding/ngram_squares": self._squares}


class SparseMatrix:
    """One that multiplies dense tensors. torch's own is slower, and waits for a GPU."""

    def __init__(self, matrix: csr_array, like: Tensor) -> None:
        self._columns, self._starts = (
            torch.from_numpy(each).to(like.device, torch.int64)
            for each in (matrix.indices, matrix.indptr[:-1])
        )
        self._values = torch.from_numpy(matrix.data).to(like)

    def __matmul__(self, dense: Tensor) -> Tensor:
        return functional.embedding_bag(
            self._columns, dense, self._starts, mode="sum", per_sample_weights=self._values
        )
