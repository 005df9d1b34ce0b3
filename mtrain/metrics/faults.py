"""Finding empty, copied and repeating translations, which a corpus score does not show."""

from collections.abc import Sequence
from operator import eq

from mtrain.text.words import words

LONG_PHRASE = 4  # words; such a phrase is a loop if it comes twice, a shorter one if three times
LONGEST_LOOP = 60  # words, or letters
LONG_WORD = 24  # letters; a repeated subword makes one long word, as in "Haushaushaushaus..."


def find_faults(
    translations: Sequence[str], references: Sequence[Sequence[str]], sources: Sequence[str] | None
) -> dict[str, list[int]]:
    """The indices of the segments with each fault. Without sources, "copied" is left out.

    It is no fault if the reference does the same, for example by copying a name.
    """
    faults: dict[str, list[int]] = {"empty": [], "copied": [], "repeating": []}
    for index, text in enumerate(translations):
        targets = [lines[index] for lines in references]
        source = sources[index] if sources else ""
        if not text.strip() and any(map(str.strip, targets)):
            faults["empty"].append(index)
        if source and is_copy(text, source) and not any(is_copy(x, source) for x in targets):
            faults["copied"].append(index)
        if _repeats(text) and not any(map(_repeats, [source, *targets])):
            faults["repeating"].append(index)
    if not sources:
        del faults["copied"]
    return faults


def is_copy(text: str, source: str) -> bool:
    """Whether both have the same words. A text without letters needs no translation."""
    found = words(text.casefold())
    return found == words(source.casefold()) and any(map(str.isalpha, "".join(found)))


def _repeats(text: str) -> bool:
    found = [word for word in words(text.casefold()) if not word.isdigit()]  # as in 1,000,000,000
    return has_loop(found) or any(len(word) >= LONG_WORD and has_loop(word, 4) for word in found)


def has_loop(items: Sequence[str], times: int | None = None) -> bool:
    """Whether some run of words or letters comes several times in a row, as in "a b a b a b"."""
    if len(set(items)) > len(items) - 2:
        return False
    for period in range(1, min(len(items) // 2, LONGEST_LOOP) + 1):
        needed = times or (2 if period >= LONG_PHRASE else 3)
        same_as_later = bytes(map(eq, items, items[period:]))  # bytes are fast to search
        if b"\1" * (period * (needed - 1)) in same_as_later:
            return True
    return False
