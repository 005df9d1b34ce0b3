"""Short hashes that stand for texts, and finding the texts of one version in the next."""

import hashlib
import re
from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from heapq import nsmallest
from itertools import pairwise, product
from zlib import crc32

from rapidfuzz.distance import Levenshtein

DIGITS = 10  # of a hash
SKETCH = 8  # n-grams that stand for a paragraph
SHARED = 4  # of these, by two versions of one paragraph
SHARED_WHEN_MOVED = 5
MAX_PAIRS = 40_000  # of paragraphs that are compared at one place

_WRAPPING = re.compile(r"(?:[\t\r ]|\n[\t >]*)+")  # a quotation starts each line with >

Matches = dict[int, int]  # for an index of the new list, that of the old one


def digest(text: str | bytes) -> str:
    """Line endings don't count, as git may convert them."""
    content = text.encode(errors="replace") if isinstance(text, str) else text
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:DIGITS]


def value_print(spelling: str) -> str:
    """Of what has a key, but is no text, such as a number in YAML."""
    return _VALUE + paragraph_print(spelling, "")


def is_text(source_print: str) -> bool:
    """Whether a summary counts it."""
    return source_print not in ("", _BLANK) and not source_print.startswith(_VALUE)


_BLANK, _VALUE = digest(""), "="


def paragraph_print(spelling: str, text: str) -> str:
    """A hash that ignores how lines are wrapped, and then a MinHash sketch of the text."""
    start = " ".join(text[:1000].split()).casefold().encode(errors="replace")
    ngrams = {crc32(start[n : n + 4]) for n in range(len(start) - 3)}
    sketch = bytes(each % 256 for each in nsmallest(SKETCH, ngrams))
    return digest(_WRAPPING.sub(" ", spelling).strip(" ")) + sketch.hex()


def _likeness(one: str, other: str) -> int:
    return len(set(bytes.fromhex(one[DIGITS:])) & set(bytes.fromhex(other[DIGITS:])))


def match_in_order(old: Sequence[Hashable], new: Sequence[Hashable]) -> Matches:
    """As a diff does."""
    blocks = Levenshtein.opcodes(old, new).as_matching_blocks()
    return {each.b + n: each.a + n for each in blocks for n in range(each.size)}


def match_equal(old: Sequence[Hashable], new: Sequence[Hashable], matches: Matches) -> Matches:
    """Add the items that are equal, wherever they are."""
    taken, free = set(matches.values()), defaultdict[Hashable, deque[int]](deque)
    for index, item in enumerate(old):
        if index not in taken:
            free[item].append(index)
    rest = (n for n, item in enumerate(new) if n not in matches and free.get(item))
    return matches | {n: free[new[n]].popleft() for n in rest}


def match_paragraphs(old: Sequence[str], new: Sequence[str], *, only_alike: bool) -> Matches:
    """By their prints: equal ones, even if they have moved, and then edited ones."""
    matches = match_equal(old, new, match_in_order(old, new))
    for is_forward in (True, False):
        backwards = {before: now for now, before in matches.items()}
        holes = dict(_holes(len(old), {each: each for each in backwards}, is_forward))
        for neighbour, ours in list(_holes(len(new), matches, is_forward)):
            theirs = holes.get(neighbour, range(0))
            pairs = _edited([old[n] for n in theirs], [new[n] for n in ours], only_alike)
            matches |= {ours[now]: theirs[before] for before, now in pairs}
    return matches | _edited_and_moved(old, new, matches)


def _edited_and_moved(old: Sequence[str], new: Sequence[str], matches: Matches) -> Matches:
    theirs, ours = set(range(len(old))) - set(matches.values()), set(range(len(new))) - set(matches)
    pairs = product(theirs, ours) if len(theirs) * len(ours) <= MAX_PAIRS else ()
    found: Matches = {}
    for unlikeness, i, j in sorted((-_likeness(old[i], new[j]), i, j) for i, j in pairs):
        if -unlikeness >= SHARED_WHEN_MOVED and i in theirs and j not in found:
            theirs.remove(found.setdefault(j, i))
    return found


def _holes(size: int, names: Matches, is_forward: bool) -> Iterator[tuple[int, range]]:
    """Each run of unmatched indices, with the name of the matched one before or after it."""
    for start, stop in pairwise([-1, *sorted(names), size]):
        if stop > start + 1:
            yield names.get(start if is_forward else stop, -1), range(start + 1, stop)


def _edited(old: list[str], new: list[str], only_alike: bool) -> list[tuple[int, int]]:
    """The pairs that are most alike in sum, and that don't cross."""
    if len(old) * len(new) > MAX_PAIRS or (len(old) == len(new) and not only_alike):
        pairs = [(n, n) for n in range(min(len(old), len(new)))]
        return [(i, j) for i, j in pairs if not only_alike or _likeness(old[i], new[j]) >= SHARED]
    best = defaultdict[tuple[int, int], tuple[int, list[tuple[int, int]]]](lambda: (0, []))
    for i, j in product(range(len(old)), range(len(new))):
        ways = [best[i - 1, j], best[i, j - 1]]
        if (likeness := _likeness(old[i], new[j])) >= SHARED or not only_alike:
            total, pairs = best[i - 1, j - 1]
            ways.append((total + likeness + 1, [*pairs, (i, j)]))
        best[i, j] = max(ways, key=lambda way: way[0])
    return best[len(old) - 1, len(new) - 1][1]
