"""The n-gram counts of BLEU, chrF and chrF++, for many segments at once.

They equal sacreBLEU's counts. sacreBLEU has no public method for chrF's counts. It gives BLEU's
only by scoring each segment alone, which is much slower than counting with NumPy.
"""

from collections.abc import Callable, Iterator, Sequence
from string import punctuation

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

Texts = Sequence[Sequence[str]]  # each is a whole translation of the test set, line by line
Integers = NDArray[np.int64]
Numbers = NDArray[np.float64]


def bleu_counts(bleu: BLEU, systems: Texts, references: Texts) -> Numbers:
    """Counts of shape (systems, segments, 10).

    The ten are: matched n-grams for n = 1 to 4, all n-grams for n = 1 to 4, the length of the
    hypothesis, and the closest length of a reference.
    """
    texts = _lowercased([*systems, *references], bleu.lowercase)
    ids, lengths = _word_ids(texts, lambda line: bleu.tokenizer(line.rstrip()).split())
    first, segments = len(systems), lengths.shape[1]
    matches = []
    for frequencies, segment_of in _ngrams(ids, lengths, bleu.max_ngram_order):
        clipped = np.minimum(frequencies[:first], frequencies[first:].max(axis=0))
        matches.append([np.bincount(segment_of, row, minlength=segments) for row in clipped])
    totals = [np.maximum(lengths[:first] - n, 0) for n in range(bleu.max_ngram_order)]
    reference_lengths = np.sort(lengths[first:], axis=0)  # so that the shorter one wins a tie
    closest = np.abs(reference_lengths - lengths[:first, None]).argmin(axis=1)
    closest_lengths = np.take_along_axis(reference_lengths, closest, axis=0)
    return np.stack([*matches, *totals, lengths[:first], closest_lengths], axis=-1, dtype=float)


def chrf_counts(chrf: CHRF, systems: Texts, references: Texts) -> Numbers:
    """Counts of shape (systems, segments, references, 3 * orders).

    chrF has 6 orders of character n-grams, and chrF++ adds 2 of word n-grams. Each order has three
    counts: the n-grams in the hypothesis, in the reference, and in both.
    """
    texts = _lowercased([*systems, *references], chrf.lowercase)
    orders = list(_chrf_orders(*_character_ids(texts), len(systems), chrf.char_order))
    if chrf.word_order:
        orders += _chrf_orders(*_word_ids(texts, _chrf_words), len(systems), chrf.word_order)
    return np.concatenate(orders, axis=-1)


def _chrf_orders(ids: Integers, lengths: Integers, systems: int, orders: int) -> Iterator[Numbers]:
    references, segments = len(lengths) - systems, lengths.shape[1]
    for order, (frequencies, segment_of) in enumerate(_ngrams(ids, lengths, orders)):
        totals = np.maximum(lengths - order, 0)
        counts = np.zeros((systems, segments, references, 3))
        for system, reference in np.ndindex(systems, references):
            in_reference = totals[systems + reference]
            in_hypothesis = totals[system] * (in_reference > 0)  # as in sacreBLEU
            shared = np.minimum(frequencies[system], frequencies[systems + reference])
            in_both = np.bincount(segment_of, shared, minlength=segments)
            counts[system, :, reference] = np.stack([in_hypothesis, in_reference, in_both], axis=1)
        yield counts


def _chrf_words(line: str) -> list[str]:
    """chrF++ cuts at most one punctuation mark from a word: "(so)" gives "(so" and ")"."""
    words = []
    for word in line.split():
        if len(word) > 1 and word[-1] in punctuation:
            words += [word[:-1], word[-1]]
        elif len(word) > 1 and word[0] in punctuation:
            words += [word[0], word[1:]]
        else:
            words.append(word)
    return words


def _lowercased(texts: Texts, lowercase: bool) -> Texts:
    return [[line.lower() for line in lines] for lines in texts] if lowercase else texts


def _word_ids(texts: Texts, split: Callable[[str], list[str]]) -> tuple[Integers, Integers]:
    """An id for each word of all texts, and the lines' lengths, of shape (texts, segments)."""
    lines = [split(line) for text in texts for line in text]
    id_of: dict[str, int] = {}
    ids = [id_of.setdefault(word, len(id_of)) for line in lines for word in line]
    return np.array(ids, np.int64), np.reshape(list(map(len, lines)), (len(texts), -1))


def _character_ids(texts: Texts) -> tuple[Integers, Integers]:
    """The same for characters, without the spaces. A character's id is its code point."""
    lines = ["".join(line.split()) for text in texts for line in text]
    ids = np.frombuffer("".join(lines).encode("utf-32-le", "surrogatepass"), "<u4")
    return ids.astype(np.int64), np.reshape(list(map(len, lines)), (len(texts), -1))


def _ngrams(ids: Integers, lengths: Integers, orders: int) -> Iterator[tuple[Integers, Integers]]:
    """For n = 1, 2, ...: how often each text has each n-gram, and each n-gram's segment.

    Each distinct n-gram gets a number, made from the number of its first n - 1 items and the id of
    its last item. The empty n-gram has its segment's number, so segments never share an n-gram.
    """
    texts, segments = lengths.shape
    base = ids.max(initial=0) + 1
    line_of = np.repeat(np.arange(lengths.size), lengths.ravel())  # for each item
    line_end = lengths.cumsum()[line_of]
    text_of, numbers = np.divmod(line_of, segments)
    starts, segment_of = np.arange(len(ids)), np.arange(segments)
    for order in range(orders):
        fits = starts + order < line_end[starts]
        starts, numbers = starts[fits], numbers[fits]
        distinct, numbers = np.unique(numbers * base + ids[starts + order], return_inverse=True)
        segment_of = segment_of[distinct // base]
        cells = text_of[starts] * len(distinct) + numbers
        frequencies = np.bincount(cells, minlength=texts * len(distinct))
        yield frequencies.reshape(texts, len(distinct)), segment_of
