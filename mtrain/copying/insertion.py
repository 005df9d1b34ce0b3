"""Inserting placeholders into the translation of a text that they were taken out of.

This is the fallback for a model that has not learned reserved tokens, or that has just lost one.
It needs only the model's scores. Each slot goes between the words that its neighbours became.
"""

import codecs
import re
from itertools import accumulate, pairwise

import numpy as np

from mtrain.copying.placeholders import (
    IN_PERCENT_FORMAT,
    IN_PROSE,
    MARK,
    is_bound_to_order,
    mask,
    replace_placeholders,
)
from mtrain.copying.reserved import ANY_TOKEN
from mtrain.languages import base_language
from mtrain.text.sentences import ends_in_abbreviation
from mtrain.text.words import find_whole, is_boundary, is_in_word, word_spans
from mtrain.translation.preparation import Segment
from mtrain.translation.saliency import EMPTY_RUN, Occlusion, Saliency, divide

MIN_SHARE = 0.3  # of an even share of a span's saliency; a word with less counts against the span

_STOP = re.compile(r"(?<![.\s])[.。]$")
_ORDINAL = re.compile(r"(?<![\d.,:])\d\d?\.$")
_DIGITS = re.compile(r"\d+")
# What holds "well-known", "3.5", "%50" and "50 %" together.
_JOINT = re.compile(r"(?<=\w)[-'’](?=\w)|(?<=\d)[.,:](?=\d)|(?<=%)(?=\d)|(?<=\d)\s?(?=%)")


def occlusion(segment: Segment, output: list[int]) -> Occlusion:
    """The spans before, between and after the placeholders."""
    edges = [0, *(slot.place for slot in segment.slots), len(segment.text)]
    return Occlusion(segment.text, list(pairwise(edges)), output)


def cut_at_slots(
    segment: Segment, output: list[bytes], saliency: Saliency, language: str
) -> list[str]:
    """The translation before, between and after the slots. `output` is its tokens' text."""
    firsts, words = _words(segment, output)
    spans = [segment.text[start:end].strip() for start, end in occlusion(segment, []).spans]
    evidence = np.add.reduceat(saliency.clip(min=0), firsts, axis=1) + 1e-6
    # All spans weigh the same, so one tagged word outweighs a clause that has moved past it.
    evidence /= evidence.sum(axis=1, keepdims=True)
    for row, span in zip(evidence, spans, strict=True):
        if count := sum(_has_word(span[start:end]) for start, end in word_spans(span)):
            row -= MIN_SHARE * min(1 / count, row.max())
        else:  # an empty span gets no words, and a span of punctuation gets only punctuation
            row[:] = [1 if span and not _has_word(each) else -2 * EMPTY_RUN for each in words]
    cuts = [0, *divide(evidence), len(words)]
    pieces = ["".join(words[start:end]) for start, end in pairwise(cuts)]
    if not spans[-1]:  # a slot ends the source, so the model must not have ended the sentence
        pieces[-2] = without_added_stop(pieces[-2], segment, language)
    return pieces


def has_copied(translation: str, segment: Segment) -> bool:
    """Whether a translation has what the model was shown, and no other placeholder."""
    if any(translation.count(each) != segment.text.count(each) for each in segment.shown):
        return False
    if not (markup := segment.source.markup):
        return True
    found, wanted = (mask(text, markup)[1] for text in (translation, segment.text))
    in_order = [list(filter(is_bound_to_order, each)) for each in (found, wanted)]
    return sorted(found) == sorted(wanted) and in_order[0] == in_order[1]


def without_added_stop(text: str, segment: Segment, language: str) -> str:
    """Leave out the full stop if the source has none. The dot of "Nr." or of a term is no stop."""
    forms = tuple(form for term in segment.terms for form in term.forms)
    is_unfinished = is_in_word(segment.text[-1]) or segment.text[-1] in segment.tokens
    if not is_unfinished or "." in segment.text or text.endswith(forms):
        return text
    if not _STOP.search(text):
        return text
    if text[-2:-1].isdecimal():  # "2." is "2nd" in many languages
        is_ordinal = base_language(language) != "en" and not segment.text[-1].isdecimal()
        return text if is_ordinal and _ORDINAL.search(text) else text[:-1]
    return text if ends_in_abbreviation(text, language) else text[:-1]


def find_invented(text: str, segment: Segment) -> list[str]:
    """The placeholders and reserved tokens that the model wrote although it saw none."""
    tokens = [MARK for each in ANY_TOKEN.findall(text) if each not in segment.tokens]
    if not (markup := segment.source.markup) or (left := without_invented(text, segment)) == text:
        return tokens
    found = [each[0] for each in re.finditer(f"{markup.pattern}|[{{}}<>]", text)]
    return tokens + [each for each in dict.fromkeys(found) if left.count(each) < text.count(each)]


def without_invented(text: str, segment: Segment) -> str:
    """A placeholder too many would break a program, so it is left out, with a warning."""
    if segment.shown or not segment.source.markup:
        return text
    terms = [form for term in segment.terms for form in term.forms]

    def replace(found: re.Match[str]) -> str:
        if any(found[0] in each for each in terms):
            return found[0]
        if _is_percentage(found, segment):  # a format string needs its sign doubled
            return (
                found[0].replace("%", "%%")
                if segment.source.markup is IN_PERCENT_FORMAT
                else found[0]
            )
        return ""

    text = replace_placeholders(text, segment.source.markup, replace)
    # A stray bracket could join or hide real ones.
    known = "".join([segment.text, *terms, "" if segment.source.placeholders else "<>"])
    text = re.sub(r"[{}]|[<>](?! ?\d)", lambda found: found[0] * (found[0] in known), text)
    return re.sub(" +", " ", text)


def _is_percentage(found: re.Match[str], segment: Segment) -> bool:
    """Whether something that looks like printf is a percentage, as in "50 % der" or "%50"."""
    text, start = found.string, found.start()
    if found[0][0] != "%" or found[0] == "%%":
        return False
    if not (number := re.match(r"%(\d+)", text[start:])):
        return bool(re.search(r"\d\s?$", text[:start])) and not IN_PROSE.match(text, start)
    if number[1] in _DIGITS.findall(segment.text):
        return True
    # It may be a number that the source spells out, unless it is %1$s, %5d, or Qt's %1 again.
    is_qt = any(re.fullmatch(r"%L?\d+", each) for each in segment.source.placeholders)
    return not is_qt and not re.match(r"%[\d.]++(?:\$|l{0,2}[a-z]\b)", text[start:])


def _has_word(text: str) -> bool:
    return any(map(str.isalnum, text))


def _words(segment: Segment, output: list[bytes]) -> tuple[list[int], list[str]]:
    """The words, which no placeholder may divide: the first token and the text of each."""
    decoder = codecs.getincrementaldecoder("UTF-8")("ignore")
    pieces = list(map(decoder.decode, output))
    text, starts = "".join(pieces), list(accumulate(map(len, pieces), initial=0))
    closed = {
        inside
        for form in {form for term in segment.terms for form in term.forms}
        for start in find_whole(form, text)
        for inside in range(start + 1, start + len(form))
    }
    for joint in _JOINT.finditer(text):
        closed.update(joint.span())
    firsts = [0] + [
        token
        for token, start in enumerate(starts[1:-1], 1)
        if pieces[token - 1].strip() and is_boundary(text, start) and start not in closed
    ]
    return firsts, ["".join(pieces[start:end]) for start, end in pairwise([*firsts, len(pieces)])]
