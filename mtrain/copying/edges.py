"""What stands around a sentence: a list's mark, brackets, quotes, or a smiley.

A model would lose what its corpus hardly has. So such an edge is set aside, and is put around the
translation again.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import regex

from mtrain.copying.placeholders import MARK
from mtrain.text.writing import Writing, final_stop

MAX_EDGES = 4  # one inside the other

_QUOTE = r"""(?:["\p{Pi}\p{Pf}„‚](?<!\w[’‘](?=\w))|(?<!\w)'|'(?!\w))"""
_BRACKET = r"(?![„‚])[\p{Ps}\p{Pe}]"
_SIGN = rf"(?!{MARK})[\p{{So}}\p{{Sk}}\p{{Sm}}\p{{Pd}}*#•·‣⁃]"
_NUMBERING = r"\(?(?:\d{1,3}|\p{L}|[ivx]{2,4})\)|\[(?:\d{1,3}|[ x])\]"  # 2), (b), [3] and [x]
_LIST_MARK = regex.compile(
    rf"(?:(?:{_SIGN}\p{{M}}*+\u200d?){{1,8}}|{_NUMBERING}) "
    r"|[–—―•](?=[\p{L}¿¡])|-(?=[\p{Lu}¿¡])"  # as before speech
)
# 3., 1.2, b. and iv. They count only before a whole sentence, so that "3. Mai" and "z. B." stay.
_BEFORE_A_SENTENCE = regex.compile(
    r"(?:\d{1,3}\.){1,4} |(?:(?:\d\d?\.){1,3}\d\d?|(?:\p{L}|[ivx]{2,4})\.) (?=\p{Lu}[^.])"
)
_EMOJI = rf"(?![°{MARK}])\p{{So}}[\p{{M}}\p{{Sk}}\u200d]*"
# (?r) matches backwards from the end of the text.
_SMILEY = regex.compile(rf"(?r)(?<=\D)(?: [:;=][-^']?[)(DP]{{1,3}}| (?:{_EMOJI})+)+")
_ENCLOSED = [
    (
        regex.compile(f"(?:{opener} ?)?"),
        regex.compile(f"(?r)(?: ?{closer})?"),
        regex.compile(any_of),
    )
    for opener, closer, any_of in [
        (_QUOTE, _QUOTE, _QUOTE),
        (r"(?![„‚{])\p{Ps}", r"(?![}])\p{Pe}", _BRACKET),
    ]
]


class Edge(NamedTuple):
    shape: str  # such as "0) …" and "(…)"
    start: int  # of the text inside it
    end: int


def inside_edges(text: str, known: Collection[str], writing: Writing) -> tuple[int, int]:
    """The start and the end of what the model reads. That includes an edge of a `known` shape."""
    start, end = 0, len(text)
    for edge in find_edges(text, writing):
        if edge.shape in known:
            break
        _, start, end = edge
    return start, end


def find_edges(text: str, writing: Writing) -> Iterator[Edge]:
    """From the outside in."""
    view, start, end = writing.as_letters(text), 0, len(text)
    for _ in range(MAX_EDGES):
        before, after = _outermost(inner := view[start:end])
        if not before + after or not any(map(str.isalpha, inner[before : len(inner) - after])):
            return
        shape = f"{inner[:before]}…{inner[len(inner) - after :]}"
        start, end = start + before, end - after
        yield Edge(regex.sub(r"\p{L}+", "a", regex.sub(r"\d+", "0", shape)), start, end)


def _outermost(text: str) -> tuple[int, int]:
    """The number of its characters at the start and at the end."""
    if mark := _LIST_MARK.match(text) or (final_stop(text) and _BEFORE_A_SENTENCE.match(text)):
        return mark.end(), 0
    if smiley := _SMILEY.match(text):
        return 0, len(smiley[0])
    for opener, closer, any_of in _ENCLOSED:
        first, last = (found[0] if (found := x.match(text)) else "" for x in (opener, closer))
        if first and not last and (found := closer.match(text, 0, len(text) - 1)) and found[0]:
            last = found[0] + text[-1] if final_stop(text) == text[-1] else ""  # as in (…).
        if not first + last or any_of.search(text, len(first), len(text) - len(last)):
            continue
        # One alone opens or closes a run of sentences, unless it is as in 'Tis, dogs' and 5".
        is_apostrophe = not last and first in "'’"
        if not is_apostrophe and (first or not text[-len(last) - 1 :][0].isalnum()):
            return len(first), len(last)
    return 0, 0
