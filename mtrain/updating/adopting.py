"""Taking over a translation that mtrain has no record of: it is a person's, and up to date."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from rapidfuzz.distance import Indel

from mtrain.checks.untranslated import COPY_EVIDENCE, needs_translating
from mtrain.languages import Fit, LanguagePair, fit
from mtrain.text.words import has_letters
from mtrain.updating.slots import Layout, Slot
from mtrain.updating.state import Author, Entry, Record

Pairs = list[tuple[range, range]]  # slots of the source, and those that translate them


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
