"""Finds where sentences end in a language that has no sign for it, such as Thai.

Its paragraphs are linked first. Then the phrases of each one, which stand between blanks, are
shared out in order among the other side's sentences, by their words and their lengths.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise

import numpy as np

from mtrain.alignment.aligner import MAX_KNOWN
from mtrain.alignment.form_scores import LENGTH_SPREAD, log_length
from mtrain.alignment.learning import LearnedTable, Learning, learnable
from mtrain.alignment.stems import Floats, Stems, starts_of
from mtrain.alignment.table import Vocabulary

ROUNDS = 2  # each later one learns from the shorter pairs of the one before
FOLDS = 8  # a paragraph is cut by a table that has not seen it
MAX_PHRASES = 200  # of a paragraph
WORD_WEIGHT = 0.35  # stems overlap in a script without blanks, and so say the same again
SURE = 0.9  # the probability that an end needs

Paragraph = tuple[Sequence[str], Sequence[str]]  # its sentences, and the other side's phrases
End = tuple[int, int]  # how many of each come before it


def guess_ends(
    paragraphs: Sequence[Paragraph], known: Iterable[tuple[str, str]]
) -> list[list[End]]:
    """For each paragraph its start, the sure ends inside it, and its own end."""
    ends = [[(0, 0), (len(sentences), len(phrases))] for sentences, phrases in paragraphs]
    known = list(islice(known, MAX_KNOWN))
    for _ in range(ROUNDS):
        for fold, table in enumerate(_tables(paragraphs, ends, known)):
            for number in range(fold, len(paragraphs), FOLDS):
                sentences, phrases = paragraphs[number]
                if 1 < len(sentences) <= len(phrases) <= MAX_PHRASES:
                    ends[number][1:-1] = _sure_ends(_scores(sentences, phrases, table))
    return ends


def _tables(
    paragraphs: Sequence[Paragraph], ends: list[list[End]], known: list[tuple[str, str]]
) -> Iterator[LearnedTable]:
    """One for each fold, learned from the parts of the other folds' paragraphs."""
    pairs, folds = known.copy(), [-1] * len(known)
    for number, (sentences, phrases) in enumerate(paragraphs):
        for (i, j), (k, m) in pairwise(ends[number]):
            pairs.append((" ".join(sentences[i:k]), " ".join(phrases[j:m])))
            folds.append(number % FOLDS)
    source, target = (Stems.distinct_of([pair[side] for pair in pairs]) for side in range(2))
    chosen = learnable(source, target)
    learning = Learning(source[chosen], target[chosen], Vocabulary.both_of(source, target))
    for fold in range(FOLDS):
        yield learning.table(without=np.flatnonzero(np.take(folds, chosen) == fold))


def _scores(sentences: Sequence[str], phrases: Sequence[str], table: LearnedTable) -> Floats:
    """[s, first, end]: the log-odds that sentence s is translated by these phrases."""
    source, target = Stems.of(sentences), Stems.of(phrases)
    given, wanted = table.known(source, 0), table.known(target, 1)
    explained = table.explain_all(source, given, wanted) / source.sizes.clip(1)[:, None]
    words = np.pad(wanted.evidence(explained).cumsum(axis=1), [(0, 0), (1, 0)])[:, target.starts]
    letters = starts_of(target.lengths) * (source.lengths.sum() / max(1, target.lengths.sum()))
    lengths = log_length((letters - letters[:, None]).clip(0))
    expected = log_length(source.lengths.astype(np.float32))
    misfits = abs(np.subtract.outer(expected, lengths)) / LENGTH_SPREAD
    scores = WORD_WEIGHT * (words[:, None] - words[..., None]) - misfits
    return np.where(np.tri(len(letters), dtype=np.bool_), -np.inf, scores)


def _sure_ends(scores: Floats) -> list[End]:
    """The forward-backward algorithm."""
    before, after = np.full((2, len(scores) + 1, scores.shape[1]), -np.inf)
    before[0, 0] = after[-1, -1] = 0
    for n in range(len(scores)):
        before[n + 1] = np.logaddexp.reduce(before[n, :, None] + scores[n], axis=0)
        after[-n - 2] = np.logaddexp.reduce(scores[-n - 1] + after[-n - 1], axis=1)
    is_sure = before + after - before[-1, -1] > np.log(SURE)
    return [(i, j) for i, j in np.argwhere(is_sure)[1:-1].tolist()]
