"""Initial weights that already hold a rough dictionary, computed from the corpus.

A subword and its translation occur in mostly the same pairs, so embeddings made from co-occurrence
start close together. The embedding is also the output layer. So a decoder that only copies what it
attends to in the source already prefers the right words.
"""

import numpy as np
import torch
from scipy.sparse import csc_array, csr_array
from torch import Tensor
from torch.nn.functional import normalize

from mtrain.corpus.encoded import EncodedPairs
from mtrain.model.attention import CrossAttention
from mtrain.model.transformer import Transformer

SAMPLE_TOKENS = 2_000_000  # on the longer side
MAX_DIRECTIONS = 256
POWER_STEPS = 4
NOISE = 0.3  # the random part of an embedding, which separates subwords that always occur together
COPY_STRENGTH = 0.6
MIXING_ROUNDS = 2  # with its translations; the second also brings a subword near its synonyms
FROM_NGRAMS = 0.5


@torch.no_grad()
def initialise_from_corpus(
    model: Transformer,
    pairs: EncodedPairs,
    translations: csr_array | None = None,
    ngrams: csr_array | None = None,
) -> None:
    """Change the embedding and the cross-attention of a model that has just been initialised.

    A subword also starts near its `translations`, and near those that share its letter `ngrams`.
    """
    noise, dim = model.embedding, model.config.dim
    occurrences = _occurrences(pairs.sample(SAMPLE_TOKENS, model.seed), len(noise))
    meanings = _main_directions(occurrences, dim, torch.Generator().manual_seed(model.seed))
    if translations is not None:
        for _ in range(MIXING_ROUNDS):
            meanings = normalize(meanings)
            meanings += _times(translations, meanings)
    if ngrams is not None:
        meanings = normalize(meanings)
        meanings += FROM_NGRAMS * _times(ngrams, normalize(_times(ngrams.T, meanings)))
    mixed = normalize(normalize(meanings) + NOISE * normalize(noise))
    first = mixed * noise.norm(dim=1).mean()
    for matrix in model.vocabulary_matrices():
        matrix.copy_(first)
    for module in model.modules():
        if isinstance(module, CrossAttention):
            identity = torch.eye(module.width, dim)
            module.key_value.weight[module.width :] = COPY_STRENGTH * identity  # the values' half
            module.output.weight.copy_(identity.T)


def _times(sparse: csr_array | csc_array, dense: Tensor) -> Tensor:
    return torch.from_numpy(sparse @ dense.numpy())


def _occurrences(pairs: EncodedPairs, vocab_size: int) -> csc_array:
    """[vocabulary, pairs]: which pairs a subword is in, with each row of length 1.

    So the dot product of two rows is high if the two subwords usually occur together. It is
    stored pair by pair, so that a product only jumps about in the small array of the subwords.
    """
    sides = (pairs.source, pairs.target)
    subwords = np.concatenate([side.joined() for side in sides])
    owners = np.concatenate([np.arange(len(pairs)).repeat(side.lengths) for side in sides])
    matrix = csc_array((np.ones(len(owners)), (subwords, owners)), (vocab_size, len(pairs)))
    matrix.data = 1 / np.sqrt(np.bincount(matrix.indices)[matrix.indices])
    return matrix


def _main_directions(matrix: csc_array, dim: int, generator: torch.Generator) -> Tensor:
    """Each row in `dim` features: the leading left singular vectors, by power iteration.

    The first vector is left out, as it only says how frequent a subword is.
    """

    def orthonormal(vectors: Tensor) -> Tensor:
        return torch.linalg.qr(vectors).Q

    def random(*size: int) -> Tensor:
        return torch.randn(size, generator=generator, dtype=torch.float64)

    kept = min(dim, MAX_DIRECTIONS, matrix.shape[0] - 1)
    vectors = random(matrix.shape[0], 1 + kept)
    for _ in range(POWER_STEPS):
        # In a tiny corpus, the last term keeps the spare vectors from being rounding errors.
        vectors = orthonormal(_times(matrix, _times(matrix.T, vectors)) + 1e-3 * vectors)
    vectors[torch.from_numpy(matrix.sum(axis=1) == 0)] = 0  # subwords in no pair
    return vectors[:, 1:] @ orthonormal(random(dim, kept)).T  # spread evenly over the features
