"""Cutting a line that is longer than the model can be trusted with."""

import re
from collections.abc import Callable

# Each matches where a line may be cut, from the most harmless place to the least.
_SENTENCE_END = re.compile(r"""[.!?…।؟]["'”“’»«)\]]*\s+|[。！？]+[”’」』）]*""")
_PHRASE_END = re.compile(r"[,;:]\s+|[，、；：]")
_WORD_END = re.compile(r"\s+")


def split_sentences(line: str) -> list[str]:
    ends = [match.end() for match in _SENTENCE_END.finditer(line)]
    return [line[start:end] for start, end in zip([0, *ends], [*ends, None], strict=True)]


def cut_to_fit(text: str, fits: Callable[[str], bool]) -> list[str]:
    """Halve the text until every part fits. Only white space is lost."""
    text = text.strip()
    if len(text) <= 1 or fits(text):
        return [text] if text else []
    middle = len(text) // 2
    for pattern in (_SENTENCE_END, _PHRASE_END, _WORD_END):
        # Only the middle half is searched, so that the parts shrink quickly whatever the text.
        ends = [each.end() for each in pattern.finditer(text, middle // 2, middle * 3 // 2)]
        if ends:
            middle = min(ends, key=lambda end: abs(end - len(text) // 2))
            break
    return cut_to_fit(text[:middle], fits) + cut_to_fit(text[middle:], fits)
