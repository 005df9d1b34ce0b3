"""Cuts documents into sentences for the aligner, and makes pairs of the links that it finds."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, groupby, pairwise
from typing import NamedTuple

from mtrain.alignment.links import Alignment, Link, Sentence
from mtrain.copying.placeholders import IN_PROSE, MARK, as_prose, may_have_placeholder
from mtrain.corpus.text_pairs import DOUBTFUL, UNALIGNED, UNRELATED, UNTRANSLATED, TextPair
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
# Related documents have sure links for a share of the shorter one's sentences, or many in a row.
SURE, LINKED_SHARE, LINKS_IN_A_ROW = 0.9, 1 / 3, 25
UNCOUNTED = 3  # sentences, since the links of a tiny text are seldom sure
ACROSS_BLOCKS = 0.99  # the score that such a link needs; it may just have taken in a new paragraph
SAMPLED_PASSAGES = 500  # that show how a language is written


class _Cut(NamedTuple):
    """A sentence, and the passages that it comes from."""

    fragments: list[Fragment]
    first: int
    last: int


class Prose:
    """One document as sentences. Without `split`, each passage is one."""

    def __init__(
        self, passages: Sequence[Passage], language: str, writing: Writing, split: bool
    ) -> None:
        self.passages, self._language, self._writing = passages, language, writing
        self._cuts = [_Cut(each.fragments, n, n) for n, each in enumerate(passages)]
        if split:
            self._cuts = [cut for run in _runs(passages) for cut in self._sentences_of(run)]

    def __len__(self) -> int:
        return len(self._cuts)

    def unsplit(self) -> "Prose":
        return Prose(self.passages, self._language, self._writing, split=False)

    def hides_ends(self, other: "Prose") -> bool:
        """Whether its paragraphs have several sentences, but no sign for their ends, as in Thai."""
        has_stops = (self._writing.stopped or 0) >= STOPPED
        return (
            not has_stops
            and len(other) >= SENTENCES_IN_A_PARAGRAPH * max(len(self), len(other.passages))
            and len(self.passages) < SENTENCES_IN_A_PARAGRAPH * len(other.passages)
        )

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

    def _sentences_of(self, run: range) -> Iterator[_Cut]:
        owned = []
        for number in run:
            fragments = self.passages[number].fragments
            gap = [Fragment(self._writing.separator, fragments[0].line)] * (number > run.start)
            owned += [(each, number) for each in gap + fragments]
        starts = list(accumulate((len(each.text) for each, _ in owned), initial=0))
        text = "".join(each.text for each, _ in owned)
        for start, end in pairwise([0, *_sentence_ends(text, self._language, self._writing)]):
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
        texts = map(without_controls, [start, *(separator + line for line in rest if line)])
        if start:
            passages.append(Passage([Fragment(text, n) for n, text in enumerate(texts, first)]))
    return passages


def as_prose_pairs(
    documents: Sequence[Sequence[list[Passage]]], languages: tuple[str, str], split: bool
) -> list[tuple[Prose, Prose]]:
    """Each document and its translation, cut into sentences if they are to be `split`."""
    sides = []
    for own, language in zip(zip(*documents, strict=True), languages, strict=True):
        writing = _writing_of(list(chain.from_iterable(own)), language)
        sides.append([Prose(each, language, writing, split) for each in own])
    return [
        (a.unsplit(), b.unsplit()) if a.hides_ends(b) or b.hides_ends(a) else (a, b)
        for a, b in zip(*sides, strict=True)
    ]


def _writing_of(passages: Sequence[Passage], language: str) -> Writing:
    sample = passages[:: len(passages) // SAMPLED_PASSAGES + 1]
    writing = Writing.learn([as_read(each.fragments).strip() for each in sample], language)
    # What ends most paragraphs also ends the sentences inside them, as ፡፡ does.
    usual = [x for x in writing.stops[:1] if not (ends_a_sentence(x) or x in ";:")]
    return writing.model_copy(update={"own_stops": (*writing.own_stops, *usual)})


def pairs_of(source: Prose, target: Prose, alignment: Alignment) -> Iterator[TextPair]:
    """One for each link. After the links of a passage comes the whole passage, for a memory."""
    starts, ends, are_good = (0, 0), (0, 0), True
    are_related = _are_related(alignment, min(len(source), len(target)))
    for link in alignment.links:
        ours, theirs = source.fragments(link.source), target.fragments(link.target)
        problem = _problem(link, source, target) if are_related else UNRELATED
        if problem != UNALIGNED and tidy_spaces(as_read(ours)) == tidy_spaces(as_read(theirs)):
            problem = UNTRANSLATED
        yield (pair := TextPair.of(ours, theirs, round(link.score, 3), problem))
        ends = ends[0] + len(link.source), ends[1] + len(link.target)
        are_good = are_good and pair.problem in (None, UNTRANSLATED)
        if source.starts_a_passage(ends[0]) and target.starts_a_passage(ends[1]):
            if are_good:
                sources, targets = (
                    side.passages_of(start, end)
                    for side, start, end in zip((source, target), starts, ends, strict=True)
                )
                if len(sources) > 1 or ends[0] - starts[0] > len(link.source):
                    yield from _whole_passages(sources, targets, target)
            starts, are_good = ends, True


def _are_related(alignment: Alignment, sentences: int) -> bool:
    """Any two texts have some links by chance, such as their titles, but those are scattered."""
    groups = groupby(link.score > SURE for link in alignment.links)
    runs = [len(list(group)) for is_sure, group in groups if is_sure]
    is_mostly_linked = sum(runs) >= LINKED_SHARE * (sentences - UNCOUNTED)
    return alignment.is_translation and (is_mostly_linked or max(runs, default=0) >= LINKS_IN_A_ROW)


def _problem(link: Link, source: Prose, target: Prose) -> str | None:
    if not (link.source and link.target):
        return UNALIGNED
    if source.sounds(link.source) != target.sounds(link.target):
        return DOUBTFUL
    is_across = source.crosses_blocks(link.source) or target.crosses_blocks(link.target)
    return DOUBTFUL if not link.kept or (is_across and link.score <= ACROSS_BLOCKS) else None


def _whole_passages(
    sources: Sequence[Passage], targets: Sequence[Passage], target: Prose
) -> Iterator[TextPair]:
    """Translating looks up a whole passage first, and a cue even if it is half a sentence."""

    def durations(cues: Sequence[Passage]) -> list[float]:
        return [round(times[1] - times[0], 3) for cue in cues if (times := cue.block.times)]

    wholes = []
    if len(sources) == 1:
        wholes = [(sources[0].fragments, target.joined(each.fragments for each in targets))]
    elif durations(sources) and durations(sources) == durations(targets):
        wholes = [(a.fragments, b.fragments) for a, b in zip(sources, targets, strict=False)]
    pairs = (TextPair.of(*each)._replace(is_extra=True) for each in wholes)
    return (pair for pair in pairs if not pair.problem)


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
    (kind, times, _), (next_kind, next_times, _) = cue.block, following.block
    if not (times and next_times and kind == next_kind == "speech"):
        return False
    is_soon = times != next_times and next_times[0] - times[1] <= MAX_PAUSE
    return is_soon and not ends_a_sentence(as_read(cue.fragments).rstrip())


def _sentence_ends(text: str, language: str, writing: Writing) -> list[int]:
    """Where translating would cut the text. For that, a placeholder is one sign."""
    found = list(IN_PROSE.finditer(text)) if may_have_placeholder(text) else []
    view = as_prose(IN_PROSE.sub(MARK, text), (each[0] for each in found)) if found else text
    lost = list(accumulate((len(each[0]) - 1 for each in found), initial=0))
    places = [each.start() - before for each, before in zip(found, lost, strict=False)]
    ends = accumulate(map(len, split_sentences(view.replace("\n", " "), language, writing)))
    return [end + lost[bisect_right(places, end - 1)] for end in ends]
