"""Finding empty, copied and repeating translations, which a corpus score does not show."""

from collections.abc import Sequence

from mtrain.checks.repetition import find_loops
from mtrain.text.words import has_letters, words

LONG_PHRASE = 4  # words; such a phrase is a loop if it comes twice, a shorter one if three times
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
    return found == words(source.casefold()) and has_letters("".join(found))


def _repeats(text: str) -> bool:
    found = [word for word in words(text.casefold()) if not word.isdigit()]  # as in 1,000,000,000
    if any(loop.times >= (2 if loop.period >= LONG_PHRASE else 3) for loop in find_loops(found)):
        return True
    long_words = [word for word in found if len(word) >= LONG_WORD]
    return any(loop.times >= 4 for word in long_words for loop in find_loops(word))
