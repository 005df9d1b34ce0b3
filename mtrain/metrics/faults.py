"""The ways in which a model fails outright, which a corpus score averages away."""

from collections.abc import Sequence
from operator import eq

from mtrain.text.words import words

LONG_PHRASE = 4  # words; saying this much twice is a loop, and less must be said three times
LONGEST_LOOP = 60  # words, or letters
LONG_WORD = 24  # letters; a subword that loops makes one long word


def find_faults(
    translations: Sequence[str],
    references: Sequence[Sequence[str]],
    sources: Sequence[str] | None,
) -> dict[str, list[int]]:
    """The indices of the empty, copied and repeating translations. Copies need the sources.

    What the test set calls for, such as leaving a name as it is, is no fault.
    """
    faults: dict[str, list[int]] = {"empty": [], "copied": [], "repeating": []}
    for at, text in enumerate(translations):
        wanted = [lines[at] for lines in references]
        source = sources[at] if sources else ""
        if not text.strip() and any(map(str.strip, wanted)):
            faults["empty"].append(at)
        if _is_copy(text, source) and not any(_is_copy(each, source) for each in wanted):
            faults["copied"].append(at)
        if _repeats(text) and not any(map(_repeats, [source, *wanted])):
            faults["repeating"].append(at)
    if not sources:
        del faults["copied"]
    return faults


def _is_copy(text: str, source: str) -> bool:
    found = words(text.casefold())
    return found == words(source.casefold()) and any(map(str.isalpha, "".join(found)))


def _repeats(text: str) -> bool:
    found = [word for word in words(text.casefold()) if not word.isdigit()]  # as in 1,000,000,000
    return _loops(found) or any(len(word) >= LONG_WORD and _loops(word, 4) for word in found)


def _loops(items: Sequence[str], copies: int | None = None) -> bool:
    """Whether some stretch is directly followed by copies of itself."""
    if len(set(items)) > len(items) - 2:
        return False
    for period in range(1, min(len(items) // 2, LONGEST_LOOP) + 1):
        needed = copies or (2 if period >= LONG_PHRASE else 3)
        same_as_later = bytes(map(eq, items, items[period:]))
        if b"\1" * (period * (needed - 1)) in same_as_later:
            return True
    return False
