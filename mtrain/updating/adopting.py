"""Taking over a translation that mtrain has no record of: it is a person's, and up to date."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations, pairwise, product
from math import inf

from rapidfuzz.distance import Indel

from mtrain.checks.untranslated import COPY_EVIDENCE, needs_translating
from mtrain.corpus.prose_pairs import SURE, align_sentences, pair_prose
from mtrain.corpus.text_pairs import UNRELATED, UNTRANSLATED, TextPair
from mtrain.documents.passages import Fragment, Passage
from mtrain.languages import Fit, LanguagePair, fit
from mtrain.text.proportions import Proportions
from mtrain.text.words import has_letters
from mtrain.updating.slots import Layout, Slot
from mtrain.updating.state import Author, Entry, Record

FEW = 6  # paragraphs, which have too few words for the aligner
MAX_DEVIATION = 1.5  # of a translation's length from the usual one, in standard deviations

Pairs = list[tuple[range, range]]  # slots of the source, and those that translate them

# A heading or a table's cell is no translation of a paragraph.
_ROLE = {f"h{level}": "heading" for level in range(1, 10)} | {"td": "cell", "th": "cell"}


def copy_test(source: Layout, output: Layout, languages: LanguagePair) -> Callable[[Slot], bool]:
    """For a text that is the same as its source: whether it waits for a translation.

    "Editor" and "Made with Excalidraw" may be German. But a file of such texts is just a copy.
    """
    prints = {each.print for each in source.slots}
    are_same = [each.print in prints for each in output.slots if has_letters(each.text)]
    share = sum(are_same) / max(1, len(are_same))
    # A page may quote its source. And en-GB has the words of en-US.
    if (share <= 0.5 and not source.format.has_keys) or fit(*languages) is not Fit.NONE:
        return lambda _: False
    if share > 0.9:
        return lambda _: True
    return lambda slot: needs_translating(slot.text, languages.target, COPY_EVIDENCE + 1)


def align_layouts(
    documents: Sequence[tuple[Layout, Layout]], languages: LanguagePair
) -> list[Pairs | None]:
    """All together, as they teach each other their words. None if they are no translations."""

    def passages(layout: Layout) -> list[Passage]:
        """A slot's index stands in for its line."""
        slots = ((n, each) for n, each in enumerate(layout.slots) if not each.is_blank)
        return [Passage([Fragment(x.text, n)], block=x.block) for n, x in slots]

    sides = [list(map(passages, each)) for each in documents]
    whole = list(filter(all, sides))
    found = iter(pair_prose(whole, languages, "sentence", (), align_sentences) if whole else ())
    sentences = [next(found) if all(each) else [] for each in sides]
    usual, together = Proportions.of(languages), zip(documents, sentences, strict=True)
    return [_pairs(source.slots, output.slots, own, usual) for (source, output), own in together]


def _links(sentences: list[TextPair]) -> Pairs:
    """Slots belong together if some of their sentences surely do."""
    links: Pairs = []
    for pair in sentences:
        is_link = pair.source_lines and pair.target_lines and not pair.is_extra
        if pair.problem in (None, UNTRANSLATED) and pair.score > SURE and is_link:
            ours, theirs = (range(x[0], x[-1] + 1) for x in (pair.source_lines, pair.target_lines))
            if links and (ours.start in links[-1][0] or theirs.start in links[-1][1]):
                first = links.pop()
                ours, theirs = range(first[0].start, ours.stop), range(first[1].start, theirs.stop)
            links.append((ours, theirs))
    return links


def _pairs(
    source: list[Slot], output: list[Slot], sentences: list[TextPair], usual: Proportions
) -> Pairs | None:
    def role(slot: Slot) -> str | None:
        return _ROLE.get(slot.block.kind)

    links = [(a, b) for a, b in _links(sentences) if role(source[a[0]]) == role(output[b[0]])]
    ends = [(range(0), range(0)), *links, (range(len(source), 0), range(len(output), 0))]
    pairs: Pairs = []
    for before, after in pairwise(ends):
        i, j = (each.stop for each in before)
        rest = _by_form(source[i : after[0].start], output[j : after[1].start], usual)
        pairs += [(range(i + a, i + a + 1), range(j + b, j + b + 1)) for a, b in rest] + [after]
    is_unrelated = any(each.problem == UNRELATED for each in sentences)
    return None if is_unrelated and len(pairs) == 1 else pairs[:-1]


def _by_form(ours: list[Slot], theirs: list[Slot], usual: Proportions) -> list[tuple[int, int]]:
    """Between two links: in order if the structure is the same, or a few by their lengths."""

    def deviation(i: int, j: int) -> float:
        is_same_kind = ours[i].block.kind == theirs[j].block.kind
        return abs(usual.deviation(ours[i].text, theirs[j].text)) if is_same_kind else inf

    if [each.block.kind for each in ours] == [each.block.kind for each in theirs]:
        return [(n, n) for n in range(len(ours))]
    fewer, more = sorted(map(len, (ours, theirs)))
    if more > FEW:
        return []
    choices = product(*(combinations(range(len(each)), fewer) for each in (ours, theirs)))
    ways = (list(zip(*each, strict=True)) for each in choices)
    best = min(ways, key=lambda way: sum(deviation(*pair) ** 2 for pair in way))
    return best if all(deviation(*pair) < MAX_DEVIATION for pair in best) else []


def adopted(
    entry: Entry, source: Layout, output: Layout, pairs: Pairs, is_copy: Callable[[Slot], bool]
) -> Entry:
    """The entry with the records that it would have if mtrain had seen the person's work."""
    partners = dict(_one_to_one(pairs))
    places = {j: i for i, j in partners.items() if j is not None}
    records, done, stretch, before = list[Record](), 0, "", ""
    for number, (gap, slot) in enumerate(zip(output.gaps, [*output.slots, None], strict=True)):
        stretch += gap
        if slot and number not in places:
            records.append(Record("person", "", "", slot.print))
            continue
        index, start = places.get(number, len(source.slots)), done
        while done < index and done in partners:  # joined to the paragraph before
            left_out, before = source.slots[done], source.gap_print(source.gaps[done])
            records.append(Record("person", "", left_out.print, "", before))
            done += 1
        # Of the gaps around new paragraphs, the output's stands for the one that is most alike.
        gaps = source.gaps[done : (index if done == start else done) + 1]
        before = source.gap_print(min(gaps, key=partial(Indel.distance, stretch)))
        done, stretch = index + 1, ""
        if slot:
            original = source.slots[index].print
            by: Author = (
                "person" if slot.print != original else "held" if is_copy(slot) else "model"
            )
            records.append(Record(by, "", original, slot.print, before))
    return replace(entry, records=records, end=before)


def _one_to_one(pairs: Pairs) -> Iterator[tuple[int, int | None]]:
    """Where two paragraphs have one translation, the second has none of its own."""
    for ours, theirs in pairs:
        yield from ((i, theirs[n] if n < len(theirs) else None) for n, i in enumerate(ours))
