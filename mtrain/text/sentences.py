"""Cutting a line into sentences, and a text that is too long for the model into parts."""

import re
from collections.abc import Callable, Container, Iterator
from itertools import pairwise

import regex
import sentencex

from mtrain.languages import base_language
from mtrain.text.words import is_boundary
from mtrain.text.writing import COMMAS, Writing

WINDOW = 2000  # characters; on Chinese, sentencex's time grows with the square of its input
LONGEST_ABBREVIATION = 12

# sentencex lacks some stops, such as Khmer's. And it finds no end before a digit or a small letter,
# though the ideographic stop can mean nothing else.
_SURE_STOP = regex.compile(r"(?![!-~]|\p{SB=ATerm})\p{STerm}(?=\s+\S)|(?<!\d)。(?=\w)")
_QUOTE_OR_BRACKET = re.compile(r"""["“”„«»‹›「」『』()（）\[\]]|(?<!\w)['‘’]|['’](?!\w)""")
# Signs that stay with the stop: quotes, brackets, a footnote's number, or the end of bold text
_CLOSERS = regex.compile(r"""[\p{P}\p{M}\p{No}]{1,9}(?=\s|$)|(?:\s*[”’」』）)\]])*""")
# As in: "Why?" he asked. A comma of any script shows it too.
_SPEECH_GOES_ON = regex.compile(r"""["'“”‘’«»‹›]+\s+\p{Ll}|["'“”‘’«»‹›]*(?!\p{STerm})\p{Term}""")
_ORDINAL = re.compile(r"[^\W\d] \d{1,3}\.$")  # as in "im 19. Jahrhundert"
# No end: a comma, a list's mark such as "b.", or a word's start, as in "!Aob" and ".NET"
_IS_NO_END = regex.compile(
    rf"(?<=[{COMMAS}]|^(?:\p{{L}}|[ivx]{{2,4}})\.)|(?<=(?:^|\s)[!?.])\p{{L}}"
)
_ELLIPSIS = re.compile(r"(?:…|\.\.\.)(?=\s+(\w)\w)")  # ends a sentence before a capital

# Each matches where a line may be cut, from the best kind of place to the worst.
_SENTENCE_END = regex.compile(r"""[\p{STerm}…]["'”“’»«)\]]*\s+|(?![!-~])\p{STerm}+[”’」』）]*""")
_PHRASE_END = regex.compile(r"\p{Term}\s+|(?![!-~])\p{Term}++")
_WORD_END = regex.compile(r"\s+")


def split_sentences(
    line: str, language: str, writing: Writing | None = None, abbreviations: Container[str] = ()
) -> list[str]:
    """The sentences of a line. Joined together, they give the line again.

    `abbreviations` are those of a corpus, as `last_word` gives them.
    """
    writing = writing or Writing.of(language)
    # sentencex keeps a quotation whole, but a model needs the sentences inside it one by one.
    bare = _QUOTE_OR_BRACKET.sub(" ", writing.as_letters(line))
    cuts = {found.end() for found in _ELLIPSIS.finditer(line) if found[1].isupper()}
    for end in [*_sentence_ends(bare, base_language(language)), *_own_ends(bare, writing)]:
        if _IS_NO_END.match(line, end):
            continue
        if writing.has_ordinal_dots and _ORDINAL.search(line, max(0, end - 7), end):
            continue
        if not _SPEECH_GOES_ON.match(line, end) and (closers := _CLOSERS.match(line, end)):
            cuts.add(closers.end())
    before = {
        cut: line[max(0, cut - 2 * LONGEST_ABBREVIATION) : cut]
        for cut in sorted(cuts - {len(line)})
    }
    kept = (cut for cut, text in before.items() if last_word(text) not in abbreviations)
    return [line[start:end] for start, end in pairwise([0, *kept, len(line)])]


def last_word(text: str) -> str:
    """With its signs: "Dr." for "I saw Dr. ". All digits are the same."""
    *_, word = "", *text[-2 * LONGEST_ABBREVIATION :].split()
    return re.sub(r"\d", "0", word[-LONGEST_ABBREVIATION:])


def ends_in_abbreviation(text: str, language: str) -> bool:
    """Whether a final dot belongs to its word, as in "etc." and "p.m.", so no sentence need end."""
    last = split_sentences(f"{text} Zz zz", language)[-1]
    return last.strip() != "Zz zz" or bool(re.search(r"\.[^\W\d]\.$", text))


def _own_ends(text: str, writing: Writing) -> Iterator[int]:
    """Like `_sentence_ends`, for the stops that only the corpus has shown."""
    size = len(text.rstrip())
    for stop in writing.own_stops:
        # Tibetan may double its stop, with a blank between. "::" is also inside code.
        after = r"(?=\s)" if stop.isascii() else ""
        pattern = rf"{regex.escape(stop)}(?:\s?\p{{Term}}){{0,9}}+{after}"
        yield from (each.end() for each in regex.finditer(pattern, text) if each.end() < size)


def _sentence_ends(text: str, language: str) -> Iterator[int]:
    """Where each sentence but the last has its final character."""
    start, size = 0, len(text.rstrip())
    while start < size:
        stop = start + WINDOW
        # Finding an end needs the text after it.
        trusted = stop - WINDOW // 10 if stop < size else size
        found = sentencex.get_sentence_boundaries(language, text[start:stop])
        ends = [start + len(text[start : start + each["end_index"]].rstrip()) for each in found]
        ends += (each.end() for each in _SURE_STOP.finditer(text, start, stop))
        ends = [end for end in sorted(set(ends)) if start < end < trusted]
        yield from ends
        start = ends[-1] if ends and stop < size else trusted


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
    else:  # between two letters, and not between a letter and its marks
        middle = next((n for n in range(middle, middle // 2, -1) if is_boundary(text, n)), middle)
    return cut_to_fit(text[:middle], fits) + cut_to_fit(text[middle:], fits)
