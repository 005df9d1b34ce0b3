"""Aligns the sentences of documents with those of their translations.

It goes in rounds. The first knows only lengths, structure and equal words, such as names and
numbers. Each later one has learned a word table from the surest links of the round before.
A round takes linear time: groups of sentences are aligned first, and then only a band around them.
"""

from collections.abc import Iterable, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from mtrain.alignment.form_scores import FormScores
from mtrain.alignment.lattice import IMPOSSIBLE, Band, Lattice
from mtrain.alignment.links import Alignment, Document, Link
from mtrain.alignment.sides import Links, Sides, Spans, sides_of
from mtrain.alignment.stems import Floats, Integers, Stems
from mtrain.alignment.word_scores import WordScores

# How many source and target sentences a link may have, and how many groups.
SHAPES = np.array([(a, b) for a in range(1, 5) for b in range(1, 5) if a + b <= 6])
GROUP_SHAPES = np.array([(1, 1), (1, 2), (2, 1)])
GROUP_SIZE = 4

WIDE_ROUNDS, NEAR_ROUNDS = 3, 2  # the later ones search only near the path of the round before
NODES = 100_000  # a wide band may have so many, or more if MIN_RADIUS needs them
MIN_RADIUS, NEAR_RADIUS = 8, 5
MAX_KNOWN = 50_000

# Probabilities of a link.
TO_LEARN = 0.8
TO_KEEP = 0.5
TO_LOOK_AGAIN = 0.001

# Any two texts can be aligned so that their links have log-odds of almost so much a sentence.
ODDS_BY_CHANCE = 0.75
FEW_SENTENCES = 10  # prove little either way

_NO_SPANS = Spans(np.zeros(0, np.int64), np.zeros(0, np.int64))
_NO_LINKS = _NO_SPANS, _NO_SPANS


class _Path(NamedTuple):
    nodes: Integers  # [steps + 1, 2]
    scores: Floats  # of each step; 0 for a gap
    probabilities: Floats
    total: float  # the log-odds of all paths together

    def sure_links(self) -> Links:
        (i, j), steps = self.nodes.T, np.flatnonzero(self.probabilities > TO_LEARN)
        return Spans(i[steps], i[steps + 1]), Spans(j[steps], j[steps + 1])


def align_documents(
    documents: Sequence[Document], known: Iterable[tuple[str, str]] = ()
) -> list[Alignment]:
    """All pairs of documents teach each other their words, and so do the `known` pairs."""
    found: list[Alignment] = []
    if whole := [each for each in documents if all(each)]:
        sides, pairs = sides_of(whole), list(islice(known, MAX_KNOWN))
        source, target = (Stems.distinct_of([pair[n] for pair in pairs]) for n in range(2))
        found = _by_document(sides, _align(sides, WordScores(sides, (source, target))))
    found.reverse()
    return [found.pop() if all(each) else _only_gaps(each) for each in documents]


def _align(sides: Sides, words: WordScores) -> _Path:
    links, ratios = _NO_LINKS, _first_ratios(sides)
    for number in range(WIDE_ROUNDS + NEAR_ROUNDS):
        words.learn(links)
        tries = []
        for ratio in ratios:
            form = FormScores.fitted(sides, SHAPES, ratio, links)
            if number < WIDE_ROUNDS:
                band = _wide_band(sides, words, form.ratio)
            by_form = form.of_band(band)
            scores = by_form + words.of_band(band, SHAPES)
            if number == WIDE_ROUNDS + NEAR_ROUNDS - 1:
                scores = by_form + _with_word_order(band, scores, words)
            tries.append((_search(band, scores), form.ratio))
        path, ratio = max(tries, key=lambda each: each[0].total)
        links, ratios = path.sure_links(), [ratio]
        band = Band.around(path.nodes, NEAR_RADIUS) & _whole_band(sides)
    return path


def _first_ratios(sides: Sides) -> list[float]:
    """Of the lengths. That of the texts misleads if a part is missing, and that of the mean
    sentences if one language has longer ones."""
    source, target = (side.stems.lengths + 1 for side in sides)
    of_texts, of_sentences = target.sum() / source.sum(), target.mean() / source.mean()
    return [of_texts] if 0.9 < of_texts / of_sentences < 1.1 else [of_texts, of_sentences]


def _whole_band(sides: Sides) -> Band:
    """All nodes of each pair of documents. One pair's last node is the next one's first."""
    source, target = sides
    rows, starts = np.arange(len(source) + 1), target.documents
    firsts = starts.take(source.document_of(rows - 1), mode="clip")
    return Band(firsts, starts.take(source.document_of(rows) + 1, mode="clip"))


def _wide_band(sides: Sides, words: WordScores, ratio: float) -> Band:
    """Around the best path through groups of sentences, which is found in the same way."""
    whole, size = _whole_band(sides), len(sides[0]) + len(sides[1])
    radius = max(MIN_RADIUS, NODES // (2 * size))
    if len(whole) <= 2 * radius * size:
        return whole
    (source, rows), (target, columns) = (side.grouped(GROUP_SIZE) for side in sides)
    groups = source, target
    band = _wide_band(groups, words, ratio)
    scores = FormScores.fitted(groups, GROUP_SHAPES, ratio, _NO_LINKS).of_band(band)
    scores += words.of_groups(band, GROUP_SHAPES, groups)
    i, j = Lattice(band, GROUP_SHAPES, scores).best_path().T
    return Band.around(np.column_stack([rows[i], columns[j]]), radius) & whole


def _with_word_order(band: Band, scores: Floats, words: WordScores) -> Floats:
    """Better scores for the words. They take long, so only links that have a chance get one."""
    chances, _ = Lattice(band, SHAPES, scores / 2).probabilities()  # halved, to be less sure
    shapes, nodes = np.nonzero(chances > TO_LOOK_AGAIN)
    (a, b), (i, j) = SHAPES[shapes].T, (each[nodes] for each in band.nodes)
    better = np.full_like(scores, IMPOSSIBLE)
    better[shapes, nodes] = words.of_links((Spans(i - a, i), Spans(j - b, j)))
    return better


def _search(band: Band, scores: Floats) -> _Path:
    lattice = Lattice(band, SHAPES, scores)
    nodes, (probabilities, total) = lattice.best_path(), lattice.probabilities()
    is_shape = (np.diff(nodes, axis=0)[:, None] == SHAPES).all(axis=2)
    steps, is_link = (is_shape.argmax(axis=1), band.number(*nodes[1:].T)), is_shape.any(axis=1)
    return _Path(nodes, scores[steps] * is_link, probabilities[steps] * is_link, total)


def _by_document(sides: Sides, path: _Path) -> list[Alignment]:
    corners = np.column_stack([side.documents for side in sides])
    alignments = []
    for first, end in pairwise(np.searchsorted(path.nodes.sum(axis=1), corners.sum(axis=1))):
        steps = pairwise((path.nodes[first : end + 1] - path.nodes[first]).tolist())
        scores = path.probabilities[first:end].tolist()
        shorter = (path.nodes[end] - path.nodes[first]).min()
        needed = max(-1, ODDS_BY_CHANCE * (shorter - FEW_SENTENCES))
        is_translation = any(scores) and bool(path.scores[first:end].sum() > needed)
        links = [
            Link(range(i, k), range(j, m), score, is_translation and score > TO_KEEP)
            for ((i, j), (k, m)), score in zip(steps, scores, strict=True)
        ]
        alignments.append(Alignment(links, is_translation))
    return alignments


def _only_gaps(document: Document) -> Alignment:
    source, target = ([range(n, n + 1) for n in range(len(side))] for side in document)
    return Alignment(
        [Link(x, range(0)) for x in source] + [Link(range(0), x) for x in target], False
    )
