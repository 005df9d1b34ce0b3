"""Cutting a line that is longer than the model can be trusted with."""

import re
from collections.abc import Callable

# Each matches where a line may be cut, from the most harmless place to the least.
_SENTENCE_END = re.compile(r"""[.!?…।؟]["'”“’»«)\]]*\s+|[。！？]+[”’」』）]*""")
_PHRASE_END = re.compile(r"[,;:]\s+|[，、；：]")
_WORD_END = re.compile(r"\s+")


def split_line(line: str, fits: Callable[[str], bool]) -> list[str]:
    """The line's sentences, each cut further until it fits. Only white space is lost."""
    ends = [match.end() for match in _SENTENCE_END.finditer(line)]
    sentences = [line[start:end] for start, end in zip([0, *ends], [*ends, None], strict=True)]
    return [part for sentence in sentences for part in _halve(sentence.strip(), fits)]


def _halve(text: str, fits: Callable[[str], bool]) -> list[str]:
    if len(text) <= 1 or fits(text):
        return [text] if text else []
    middle = len(text) // 2
    for pattern in (_PHRASE_END, _WORD_END):
        # Only the middle half is searched, so that the parts shrink quickly whatever the text.
        places = [each.end() for each in pattern.finditer(text, middle // 2, middle * 3 // 2)]
        if places:
            middle = min(places, key=lambda place: abs(place - len(text) // 2))
            break
    return _halve(text[:middle].strip(), fits) + _halve(text[middle:].strip(), fits)
