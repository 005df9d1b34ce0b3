"""Cuts documents into sentences for the aligner."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from typing import Literal, NamedTuple

from mtrain.alignment.links import Sentence
from mtrain.copying.placeholders import IN_PROSE, MARK, as_prose, may_have_placeholder
from mtrain.documents.passages import Fragment, Passage, without_controls
from mtrain.documents.retagging import as_read
from mtrain.text.sentences import split_sentences
from mtrain.text.tokenizer import tidy_spaces
from mtrain.text.wrapping import ends_a_sentence, paragraphs
from mtrain.text.writing import Writing

SENTENCES_IN_A_PARAGRAPH = 1.5  # on average; with fewer, a text has no paragraphs
MAX_PAUSE = 3  # seconds between two cues of one sentence
MAX_CUES = 5  # of one sentence
STOPPED = 0.25  # if so many passages end with a stop, a text marks the ends of its sentences
FEWER_STOPS = 4  # times, in a language that has no sign for the end of a sentence
SAMPLED_PASSAGES = 500  # that show how a language is written

_PHRASE = re.compile(r"\s*+\S+(?:\s+$)?")

Unit = Literal["passage", "sentence", "phrase"]  # a phrase stands between blanks


class _Cut(NamedTuple):
    """A sentence, and the passages that it comes from."""

    fragments: list[Fragment]
    first: int
    last: int


class Prose:
    """One document as sentences. With another `unit`, each of those counts as one."""

    def __init__(
        self, passages: Sequence[Passage], language: str, writing: Writing, unit: Unit
    ) -> None:
        self.passages, self._language, self._writing = passages, language, writing
        self._cuts = [_Cut(each.fragments, n, n) for n, each in enumerate(passages)]
        if unit != "passage":
            self._cuts = [cut for run in _runs(passages) for cut in self._cuts_of(run, unit)]

    def __len__(self) -> int:
        return len(self._cuts)

    def by(self, unit: Unit) -> "Prose":
        return Prose(self.passages, self._language, self._writing, unit)

    def hides_ends(self, other: "Prose") -> bool:
        """Whether its paragraphs have several sentences, but no sign for their ends, as in Thai."""
        return (
            FEWER_STOPS * (self._writing.stopped or 0) < (other._writing.stopped or 0)
            and len(self) / len(self.passages) < len(other) / len(other.passages)
            and len(self.passages) < SENTENCES_IN_A_PARAGRAPH * len(other.passages)
            and not any(each.passages[0].block.times for each in (self, other))
        )

    def texts(self, sentences: range) -> list[str]:
        return [tidy_spaces(as_read(self._cuts[n].fragments)) for n in sentences]

    def sentences_in(self, passages: range) -> range:
        ends = passages.start, passages.stop
        return range(*(bisect_left(self._cuts, x, key=lambda cut: cut.first) for x in ends))

    def sentences(self) -> list[Sentence]:
        found = []
        for (fragments, first, last), number in zip(self._cuts, self._blocks(), strict=True):
            block, end = self.passages[first].block, self.passages[last].block.times
            times = (block.times[0], end[1]) if block.times and end else None
            found.append(Sentence(tidy_spaces(as_read(fragments)), number, block.kind, times))
        return found

    def fragments(self, sentences: range) -> list[Fragment]:
        by_passage = groupby((self._cuts[n] for n in sentences), lambda cut: cut.first)
        return self.joined([x for cut in cuts for x in cut.fragments] for _, cuts in by_passage)

    def joined(self, parts: Iterable[list[Fragment]]) -> list[Fragment]:
        fragments: list[Fragment] = []
        for part in parts:
            if fragments and self._writing.separator:
                fragments.append(Fragment(self._writing.separator, part[0].line))
            fragments += part
        return fragments

    def passages_of(self, start: int, stop: int) -> Sequence[Passage]:
        """Those that have the sentences from `start` to before `stop`."""
        return self.passages[self._cuts[start].first : self._cuts[stop - 1].last + 1]

    def crosses_blocks(self, sentences: range) -> bool:
        """Lines of plain text and cues don't count, since a sentence often runs over them."""
        first, *others = self.passages_of(sentences.start, sentences.stop)
        return bool(others and first.block.kind and not first.block.times)

    def sounds(self, sentences: range) -> int:
        """How many are such as [door slams], which only subtitles for the deaf have."""
        return sum(self.passages[self._cuts[n].first].block.kind == "sound" for n in sentences)

    def starts_a_passage(self, sentence: int) -> bool:
        cuts = self._cuts
        return sentence in (0, len(cuts)) or cuts[sentence - 1].last < cuts[sentence].first

    def _blocks(self) -> Sequence[int | None]:
        """In plain text, a paragraph is a line or stands between empty lines, if there are any."""
        own = [cut.first for cut in self._cuts]
        if any(each.block.kind for each in self.passages[:1]):
            return own
        gaps = (b.line > a.fragments[-1].line + 1 for a, b in pairwise(self.passages))
        groups = list(accumulate(gaps, initial=0))
        for numbers in (own, [groups[each] for each in own]):
            if 1 < len(set(numbers)) <= len(numbers) / SENTENCES_IN_A_PARAGRAPH:
                return numbers
        return [None] * len(own)

    def _cuts_of(self, run: range, unit: Unit) -> Iterator[_Cut]:
        owned = []
        for number in run:
            fragments = self.passages[number].fragments
            gap = [Fragment(self._writing.separator, fragments[0].line)] * (number > run.start)
            owned += [(each, number) for each in gap + fragments]
        starts = list(accumulate((len(each.text) for each, _ in owned), initial=0))
        text = "".join(each.text for each, _ in owned)
        for start, end in pairwise([0, *_ends(text, unit, self._language, self._writing)]):
            parts = []
            for index in range(bisect_right(starts, start) - 1, bisect_right(starts, end - 1)):
                (whole, line, markup), number = owned[index]
                if part := whole[max(0, start - starts[index]) : end - starts[index]]:
                    parts.append((Fragment(part, line, markup), number))
            if numbers := [number for each, number in parts if not each.text.isspace()]:
                yield _Cut([each for each, _ in parts], numbers[0], numbers[-1])


def passages_of_lines(lines: Iterator[str], language: str, may_be_wrapped: bool) -> list[Passage]:
    """Plain text: each line that is not blank, or each paragraph of wrapped lines."""
    single = ((number, [line.strip()]) for number, line in enumerate(lines, 1))
    separator, passages = Writing.of(language).separator, []
    for first, (start, *rest) in paragraphs(lines) if may_be_wrapped else single:
        texts = list(map(without_controls, [start, *(separator + line for line in rest if line)]))
        if any(map(str.strip, texts)):
            passages.append(Passage([Fragment(text, n) for n, text in enumerate(texts, first)]))
    return passages


def writing_of(passages: Sequence[Passage], language: str) -> Writing:
    sample = passages[:: len(passages) // SAMPLED_PASSAGES + 1]
    writing = Writing.learn([as_read(each.fragments).strip() for each in sample], language)
    # What ends most paragraphs also ends the sentences inside them, as ፡፡ does.
    usual = [x for x in writing.stops[:1] if not (ends_a_sentence(x) or x in ";:")]
    return writing.model_copy(update={"own_stops": (*writing.own_stops, *usual)})


def _runs(passages: Sequence[Passage]) -> Iterator[range]:
    """Each passage alone, but the cues of one sentence together, if the subtitles show its end."""
    cues = [each for each in passages if each.block.times]
    ends = sum(ends_a_sentence(as_read(each.fragments).rstrip()) for each in cues)
    has_stops = ends >= STOPPED * len(cues)
    start = 0
    for number, (one, following) in enumerate(pairwise(passages), 1):
        if not (has_stops and number - start < MAX_CUES and _goes_on(one, following)):
            yield range(start, number)
            start = number
    if passages:
        yield range(start, len(passages))


def _goes_on(cue: Passage, following: Passage) -> bool:
    (kind, times), (next_kind, next_times) = cue.block, following.block
    if not (times and next_times and kind == next_kind == "speech"):
        return False
    is_soon = times != next_times and next_times[0] - times[1] <= MAX_PAUSE
    return is_soon and not ends_a_sentence(as_read(cue.fragments).rstrip())


def _ends(text: str, unit: Unit, language: str, writing: Writing) -> list[int]:
    """Where translating would cut the text. For that, a placeholder is one sign."""
    found = list(IN_PROSE.finditer(text)) if may_have_placeholder(text) else []
    view = as_prose(IN_PROSE.sub(MARK, text), (each[0] for each in found)) if found else text
    lost = list(accumulate((len(each[0]) - 1 for each in found), initial=0))
    places = [each.start() - before for each, before in zip(found, lost, strict=False)]
    view = view.replace("\n", " ")
    parts = _PHRASE.findall(view) if unit == "phrase" else split_sentences(view, language, writing)
    return [end + lost[bisect_right(places, end - 1)] for end in accumulate(map(len, parts))]
