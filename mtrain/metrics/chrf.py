"""chrF's counts for many segments at once. Counting them one by one is most of sacreBLEU's time."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

CODE_POINTS = 0x110000

Integers = NDArray[np.int64]


def count_matches(
    systems: Sequence[Sequence[str]], references: Sequence[Sequence[str]], orders: int
) -> Integers:
    """(systems, references, segments, 3 * orders), in sacreBLEU's layout.

    For each length of n-gram, it has how many the system has, the reference has, and both have.
    """
    texts = [["".join(line.split()) for line in lines] for lines in [*systems, *references]]
    lengths = np.array([list(map(len, lines)) for lines in texts])  # (texts, segments)
    first, size = len(systems), len(references[0])
    counts = np.zeros((first, len(references), size, orders, 3), np.int64)
    for order, (times, segment_of) in enumerate(_ngrams(texts, lengths, orders)):
        totals = np.maximum(lengths - order, 0)
        for system, reference in np.ndindex(first, len(references)):
            shared = np.minimum(times[system], times[first + reference])
            wanted = totals[first + reference]
            found = totals[system] * (wanted > 0)  # sacreBLEU's rule for a very short reference
            matched = np.bincount(segment_of, shared, minlength=size)
            counts[system, reference, :, order] = np.stack([found, wanted, matched], axis=1)
    return counts.reshape(*counts.shape[:3], -1)


def _ngrams(
    texts: list[list[str]], lengths: Integers, orders: int
) -> Iterator[tuple[Integers, Integers]]:
    """For n = 1, 2, ...: how often each text has each n-gram, and the segment that it belongs to.

    An n-gram's number follows from that of its first n - 1 characters and its last one. The empty
    n-gram's is its segment's, which keeps the segments apart.
    """
    joined = "".join(map("".join, texts))
    characters = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), "<u4")
    line_of = np.repeat(np.arange(lengths.size), lengths.ravel())  # for each character
    line_end = lengths.cumsum()[line_of]
    text_of, numbers = np.divmod(line_of, lengths.shape[1])
    starts, segment_of = np.arange(len(characters)), np.arange(lengths.shape[1])
    for order in range(orders):
        fits = starts + order < line_end[starts]
        starts, numbers = starts[fits], numbers[fits]
        keys = numbers * CODE_POINTS + characters[starts + order]
        distinct, numbers = np.unique(keys, return_inverse=True)
        segment_of = segment_of[distinct // CODE_POINTS]
        cells = text_of[starts] * len(distinct) + numbers
        times = np.bincount(cells, minlength=len(texts) * len(distinct))
        yield times.reshape(len(texts), len(distinct)), segment_of
