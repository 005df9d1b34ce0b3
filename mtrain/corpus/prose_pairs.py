"""Has prose aligned, judges the links, and makes pairs of them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby, pairwise, tee
from typing import NamedTuple, TypeVar

from mtrain.alignment.links import Alignment, Document, Link
from mtrain.corpus.prose import Prose, Unit, writing_of
from mtrain.corpus.text_pairs import DOUBTFUL, UNALIGNED, UNRELATED, UNTRANSLATED, TextPair
from mtrain.documents.passages import Passage
from mtrain.documents.retagging import as_read
from mtrain.text.tokenizer import tidy_spaces

# Related documents have sure links for a share of the shorter one's sentences, or many in a row.
SURE, LINKED_SHARE, LINKS_IN_A_ROW = 0.9, 1 / 3, 25
UNCOUNTED = 3  # sentences, since the links of a tiny text are seldom sure
ACROSS_BLOCKS = 0.99  # the score that such a link needs; it may just have taken in a new paragraph

Known = Iterable[tuple[str, str]]
Aligner = Callable[[Sequence[Document], Known], list[Alignment]]
Sides = tuple[Prose, Prose]
T = TypeVar("T")


class _Verdict(NamedTuple):
    sentences: tuple[range, range]  # of a link
    score: float
    problem: str | None


def align_sentences(documents: Sequence[Document], known: Known) -> list[Alignment]:
    from mtrain.alignment.aligner import align_documents  # late: it imports SciPy

    return align_documents(documents, known)


def link_in_order(documents: Sequence[Document], known: Known) -> list[Alignment]:
    """The first sentence with the first, and so on. That is enough to measure a corpus."""
    singles = ([range(n, n + 1) for n in range(min(map(len, each)))] for each in documents)
    return [Alignment([Link(x, x, 1, True) for x in each], True) for each in singles]


def pair_prose(
    documents: Sequence[Sequence[list[Passage]]],
    languages: tuple[str, str],
    unit: Unit,
    known: Known,
    align: Aligner,
) -> list[list[TextPair]]:
    """The pairs of each document and its translation."""
    sides = []
    for own, language in zip(zip(*documents, strict=True), languages, strict=True):
        writing = writing_of(list(chain.from_iterable(own)), language)
        sides.append([Prose(each, language, writing, unit) for each in own])
    prose: list[Sides] = list(zip(*sides, strict=True))
    # Where one side hides the ends of its sentences, whole paragraphs are linked first.
    hiding = [n for n, (a, b) in enumerate(prose) if a.hides_ends(b) or b.hides_ends(a)]
    is_source = any(prose[n][0].hides_ends(prose[n][1]) for n in hiding)
    for n in hiding:
        prose[n] = prose[n][0].by("passage"), prose[n][1].by("passage")
    known, known_again = tee(known)
    alignments = align([(a.sentences(), b.sentences()) for a, b in prose], known)
    verdicts = [list(_judged(*x, own)) for x, own in zip(prose, alignments, strict=True)]
    if hiding and align is not link_in_order:
        units: list[Unit] = ["phrase", "sentence"] if is_source else ["sentence", "phrase"]
        for n in hiding:
            prose[n] = prose[n][0].by(units[0]), prose[n][1].by(units[1])
        finer = _divided([(prose[n], verdicts[n]) for n in hiding], is_source, known_again)
        for n, own_verdicts in zip(hiding, finer, strict=True):
            verdicts[n] = own_verdicts
    return [list(_pairs(*x, own)) for x, own in zip(prose, verdicts, strict=True)]


def _judged(source: Prose, target: Prose, alignment: Alignment) -> Iterator[_Verdict]:
    are_related = _are_related(alignment, min(len(source), len(target)))
    for link in alignment.links:
        problem = _problem(link, source, target) if are_related else UNRELATED
        texts = source.fragments(link.source), target.fragments(link.target)
        if problem != UNALIGNED and len({tidy_spaces(as_read(each)) for each in texts}) == 1:
            problem = UNTRANSLATED
        yield _Verdict((link.source, link.target), round(link.score, 3), problem)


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


def _divided(
    documents: Sequence[tuple[Sides, list[_Verdict]]], source_has_phrases: bool, known: Known
) -> Iterator[list[_Verdict]]:
    """From links of passages, those of sentences with phrases, where their ends are sure."""
    from mtrain.corpus.guessed_ends import guess_ends  # late: it imports SciPy

    def turned(pair: tuple[T, T]) -> tuple[T, T]:
        return pair[::-1] if source_has_phrases else pair

    paragraphs = [
        turned((a.texts(a.sentences_in(ours)), b.texts(b.sentences_in(theirs))))
        for (a, b), verdicts in documents
        for (ours, theirs), _, problem in verdicts
        if not problem
    ]
    guessed = iter(guess_ends(paragraphs, map(turned, known)) if paragraphs else ())
    for (source, target), verdicts in documents:
        parts = []
        for verdict in verdicts:
            ours, theirs = map(Prose.sentences_in, (source, target), verdict.sentences)
            whole = (0, 0), (len(ours), len(theirs))
            ends = whole if verdict.problem else map(turned, next(guessed))
            for (i, j), (k, m) in pairwise(ends):
                parts.append(verdict._replace(sentences=(ours[i:k], theirs[j:m])))
        yield parts


def _pairs(source: Prose, target: Prose, verdicts: Iterable[_Verdict]) -> Iterator[TextPair]:
    """One for each link. After the links of a passage comes the whole passage, for a memory."""
    starts, ends, are_good = (0, 0), (0, 0), True
    for (ours, theirs), score, problem in verdicts:
        pair = TextPair.of(source.fragments(ours), target.fragments(theirs), score, problem)
        yield pair
        ends = ends[0] + len(ours), ends[1] + len(theirs)
        are_good = are_good and bool(theirs) and pair.problem in (None, UNTRANSLATED)
        if source.starts_a_passage(ends[0]) and target.starts_a_passage(ends[1]):
            if are_good:
                sources, targets = map(Prose.passages_of, (source, target), starts, ends)
                if len(sources) > 1 or ends[0] - starts[0] > len(ours):
                    yield from _whole_passages(sources, targets, target)
            starts, are_good = ends, True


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
