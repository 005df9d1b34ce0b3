"""Putting placeholders into the translation of a text that they were taken out of."""

import codecs
import re
from collections import Counter
from collections.abc import Mapping
from itertools import accumulate, pairwise

import numpy as np

from mtrain.text.placeholders import Slot, is_bound_to_order, weave
from mtrain.text.tokenizer import Tokenizer
from mtrain.text.words import find_whole, is_boundary, word_spans
from mtrain.translation.alignment import EMPTY_RUN, Falls, Question, divide
from mtrain.translation.results import Worded
from mtrain.translation.segments import Segment

DOUBT = 0.3  # a word with less than this of a fair share of a stretch counts against it


def question(segment: Segment, output: list[int]) -> Question:
    """About the stretches before, between and after the placeholders."""
    edges = [0, *(slot.place for slot in segment.slots), len(segment.text)]
    return Question(segment.text, list(pairwise(edges)), output)


def place(
    segment: Segment,
    output: list[int],
    falls: Falls,
    tokenizer: Tokenizer,
    pattern: re.Pattern[str],
) -> str:
    """The translation with the placeholders between the words that their neighbours became."""
    firsts, units = _units(segment, output, tokenizer)
    stretches = [segment.text[start:end].strip() for start, end in question(segment, []).spans]
    evidence = np.add.reduceat(falls.clip(min=0), firsts, axis=1) + 1e-6
    # Each stretch has one vote, so that a tagged word outweighs a clause that has moved past it.
    evidence /= evidence.sum(axis=1, keepdims=True)
    for row, stretch in zip(evidence, stretches, strict=True):
        if count := sum(_has_word(stretch[start:end]) for start, end in word_spans(stretch)):
            row -= DOUBT * min(1 / count, row.max())
        else:  # nothing takes nothing, and punctuation takes punctuation
            row[:] = [1 if stretch and not _has_word(each) else -2 * EMPTY_RUN for each in units]
    cuts = [0, *divide(evidence), len(units)]
    pieces = ["".join(units[start:end]) for start, end in pairwise(cuts)]
    is_unfinished = not stretches[-1] and segment.text[-1].isalnum()
    forms = tuple(form for term in segment.terms for form in term.forms)
    if is_unfinished and not pieces[-2].endswith(forms):  # the model has ended the sentence
        pieces[-2] = re.sub(r"(?<=\w)[.。]$", "", pieces[-2])
    return weave([without_invented(each, segment, pattern) for each in pieces], segment.slots)


def without_invented(text: str, segment: Segment, pattern: re.Pattern[str]) -> str:
    """The model saw no placeholder, so one that it wrote would be one too many."""
    terms = [form for term in segment.terms for form in term.forms]
    text = pattern.sub(lambda found: found[0] * any(found[0] in each for each in terms), text)
    known = "".join([segment.text, *terms])  # a stray bracket could join or hide real ones
    text = re.sub("[{}<>]", lambda found: found[0] * (found[0] in known), text)
    return re.sub(" +", " ", text)


def _has_word(text: str) -> bool:
    return any(map(str.isalnum, text))


def _units(
    segment: Segment, output: list[int], tokenizer: Tokenizer
) -> tuple[list[int], list[str]]:
    """The parts that no placeholder may divide: the first token and the text of each."""
    decoder = codecs.getincrementaldecoder("UTF-8")("ignore")
    pieces = [decoder.decode(tokenizer.token_bytes[token]) for token in output]
    text, starts = "".join(pieces), list(accumulate(map(len, pieces), initial=0))
    closed = {
        inside
        for form in {form for term in segment.terms for form in term.forms}
        for start in find_whole(form, text)
        for inside in range(start + 1, start + len(form))
    }
    for compound in re.finditer(r"(?<=\w)[-'’](?=\w)|(?<=\d)[.,:](?=\d)", text):
        closed.update(compound.span())
    firsts = [0] + [
        token
        for token, start in enumerate(starts[1:-1], 1)
        if pieces[token - 1].strip() and is_boundary(text, start) and start not in closed
    ]
    return firsts, ["".join(pieces[start:end]) for start, end in pairwise([*firsts, len(pieces)])]


MARGIN = 0.1  # in log p a token; a number is a little odd even where something belongs

_DIGITS = re.compile(r"\d+")


def restored(
    found: list[Worded], numbers: Mapping[str, Slot], source: str, pattern: re.Pattern[str]
) -> list[Worded]:
    """With placeholders for their numbers, the translations that then have just the source's.

    If the best one doesn't, there are none: asking for alternatives must not change the first.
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


def better(without: list[Worded], numbered: list[Worded], length_penalty: float) -> list[Worded]:
    """The alternatives of the way that suits a text. The other way's make up the count."""

    def sureness(worded: Worded) -> float:
        return worded.score * worded.length ** (length_penalty - 1)

    if not numbered or sureness(numbered[0]) < sureness(without[0]) - MARGIN:
        return without
    texts = {each.text for each in numbered}
    spare = [each for each in without if each.text not in texts and each.score <= numbered[0].score]
    return sorted(numbered + spare, key=lambda each: -each.score)[: len(without)]
