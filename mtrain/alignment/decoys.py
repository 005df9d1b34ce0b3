"""Pairs that are made wrong on purpose, in the ways in which real corpora are wrong."""

from collections.abc import Iterator

import numpy as np

from mtrain.alignment.stems import Stems


def damaged(source: Stems, target: Stems) -> Iterator[tuple[Stems, Stems]]:
    """All pairs, once for each kind of damage. First they are mismatched at random."""
    yield source, target[np.random.default_rng(0).permutation(len(target))]
    yield source, _others(target)
    for damage in (_with_other_start, _with_other_end, _cut_short):
        yield damage(source).distinct(), target
        yield source, damage(target).distinct()


def _others(texts: Stems) -> Stems:
    """For each text, another of about its length."""
    order = np.argsort(texts.lengths, kind="stable")
    partners = np.empty_like(order)
    partners[order] = np.roll(order, 1)
    return texts[partners]


def _first_half(texts: Stems) -> Stems:
    return texts.part(0 * texts.sizes, texts.sizes // 2)


def _second_half(texts: Stems) -> Stems:
    return texts.part(texts.sizes // 2, texts.sizes)


def _with_other_start(texts: Stems) -> Stems:
    return _first_half(_others(texts)).followed_by(_second_half(texts))


def _with_other_end(texts: Stems) -> Stems:
    return _first_half(texts).followed_by(_second_half(_others(texts)))


def _cut_short(texts: Stems) -> Stems:
    """The last stem stays, or any text without a full stop would look like this."""
    return _first_half(texts).followed_by(texts.part((texts.sizes - 1).clip(0), texts.sizes))
