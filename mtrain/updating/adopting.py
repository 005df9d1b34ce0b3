"""Taking over a translation that mtrain has no record of: it is a person's, and up to date."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

from rapidfuzz.distance import Indel

from mtrain.checks.untranslated import COPY_EVIDENCE, needs_translating
from mtrain.corpus.prose_pairs import SURE, align_sentences, pair_prose
from mtrain.corpus.text_pairs import UNRELATED, UNTRANSLATED, TextPair
from mtrain.documents.passages import Fragment, Passage
from mtrain.languages import Fit, LanguagePair, fit
from mtrain.text.words import has_letters
from mtrain.updating.slots import Layout, Slot
from mtrain.updating.state import Author, Entry, Record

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
    return [_pairs(*each, own) for each, own in zip(documents, sentences, strict=True)]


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


def _pairs(source: Layout, output: Layout, sentences: list[TextPair]) -> Pairs | None:
    ours, theirs = ([each.block.kind for each in x.slots] for x in (source, output))
    if ours != theirs and any(each.problem == UNRELATED for each in sentences):
        return None
    links = [
        (a, b) for a, b in _links(sentences) if _ROLE.get(ours[a[0]]) == _ROLE.get(theirs[b[0]])
    ]
    ends = [(range(0), range(0)), *links, (range(len(ours), 0), range(len(theirs), 0))]
    pairs: Pairs = []
    for before, after in pairwise(ends):
        # What is left between two links is paired in order, if it has the same structure.
        left, right = (range(a.stop, b.start) for a, b in zip(before, after, strict=True))
        if [ours[n] for n in left] == [theirs[n] for n in right]:
            pairs += [(range(i, i + 1), range(j, j + 1)) for i, j in zip(left, right, strict=True)]
        pairs.append(after)
    return pairs[:-1]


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
