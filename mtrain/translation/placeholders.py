"""Putting placeholders back into a translation. A segment that has some is translated in two ways.

1. Without them. They are then inserted between the words that their neighbours became.
2. With dummy numbers in their place, as in "12 is here" for "{name} is here". Models copy numbers
   in any language, and this keeps the sentence whole. It is used only if every number came
   through, and the model's score is about as good as without them.
"""

import codecs
import re
from collections import Counter
from collections.abc import Mapping
from itertools import accumulate, pairwise

import numpy as np

from mtrain.text.placeholders import IN_PERCENT_FORMAT, IN_PROSE, Slot, is_bound_to_order, reinsert
from mtrain.text.tokenizer import Tokenizer
from mtrain.text.words import find_whole, is_boundary, word_spans
from mtrain.translation.alignment import EMPTY_RUN, Occlusion, Saliency, divide
from mtrain.translation.results import SegmentTranslation
from mtrain.translation.segments import Segment

MIN_SHARE = 0.3  # of an even share of a span's saliency; a word with less counts against the span
MARGIN = 0.1  # in log p per token; a dummy number always costs a little

_DIGITS = re.compile(r"\d+")
# What holds "well-known", "3.5", "%50" and "50 %" together.
_JOINT = re.compile(r"(?<=\w)[-'’](?=\w)|(?<=\d)[.,:](?=\d)|(?<=%)(?=\d)|(?<=\d)\s?(?=%)")


def occlusion(segment: Segment, output: list[int]) -> Occlusion:
    """The spans before, between and after the placeholders."""
    edges = [0, *(slot.place for slot in segment.slots), len(segment.text)]
    return Occlusion(segment.text, list(pairwise(edges)), output)


def insert_placeholders(
    segment: Segment, output: list[int], saliency: Saliency, tokenizer: Tokenizer
) -> str:
    """The translation with the placeholders between the words that their neighbours became."""
    firsts, words = _words(segment, output, tokenizer)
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
    is_unfinished = not spans[-1] and segment.text[-1].isalnum()
    forms = tuple(form for term in segment.terms for form in term.forms)
    if is_unfinished and not pieces[-2].endswith(forms):  # the model has ended the sentence
        pieces[-2] = re.sub(r"(?<=\w)[.。]$", "", pieces[-2])
    return reinsert([without_invented(each, segment) for each in pieces], segment.slots)


def without_invented(text: str, segment: Segment) -> str:
    """Remove placeholders that the model wrote. It saw none, so each would be one too many."""
    if not segment.markup:
        return text
    terms = [form for term in segment.terms for form in term.forms]

    def replace(found: re.Match[str]) -> str:
        if any(found[0] in each for each in terms):
            return found[0]
        if _is_percentage(found, segment):  # a format string needs its sign doubled
            return found[0].replace("%", "%%") if segment.markup is IN_PERCENT_FORMAT else found[0]
        return ""

    text = segment.markup.sub(replace, text)
    known = "".join([segment.text, *terms])  # a stray bracket could join or hide real ones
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
    is_qt = any(re.search(r"%L?\d+(?![\w$.])", slot.text) for slot in segment.slots)
    return not is_qt and not re.match(r"%[\d.]++(?:\$|l{0,2}[a-z]\b)", text[start:])


def _has_word(text: str) -> bool:
    return any(map(str.isalnum, text))


def _words(
    segment: Segment, output: list[int], tokenizer: Tokenizer
) -> tuple[list[int], list[str]]:
    """The words, which no placeholder may divide: the first token and the text of each."""
    decoder = codecs.getincrementaldecoder("UTF-8")("ignore")
    pieces = [decoder.decode(tokenizer.token_bytes[token]) for token in output]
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


def restore_numbered(
    found: list[SegmentTranslation],
    numbers: Mapping[str, Slot],
    source: str,
    pattern: re.Pattern[str],
) -> list[SegmentTranslation]:
    """Replace the dummy numbers. Keep the translations that then have the source's placeholders.

    If the best one fails, return none, so that asking for alternatives never changes the first.
    """
    whole, wanted = [], pattern.findall(source)
    for each in found:
        copied = sorted(digits for digits in _DIGITS.findall(each.text) if digits in numbers)
        text = _DIGITS.sub(lambda x: numbers[x[0]].text if x[0] in numbers else x[0], each.text)
        if copied == sorted(numbers) and _agree(pattern.findall(text), wanted):
            whole.append(each._replace(text=text))
        elif not whole:
            break
    return whole


def _agree(found: list[str], wanted: list[str]) -> bool:
    bound = [list(filter(is_bound_to_order, each)) for each in (found, wanted)]
    return Counter(found) == Counter(wanted) and bound[0] == bound[1]


def choose_list(
    without: list[SegmentTranslation], numbered: list[SegmentTranslation], length_penalty: float
) -> list[SegmentTranslation]:
    """The n-best list made with dummy numbers, unless it scores clearly worse than the other.

    If it is short, the other list fills it up.
    """

    def per_token(each: SegmentTranslation) -> float:
        return each.score * each.length ** (length_penalty - 1)

    if not numbered or per_token(numbered[0]) < per_token(without[0]) - MARGIN:
        return without
    texts = {each.text for each in numbered}
    spare = [each for each in without if each.text not in texts and each.score <= numbered[0].score]
    return sorted(numbered + spare, key=lambda each: -each.score)[: len(without)]
