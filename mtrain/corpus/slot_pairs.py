"""Pairs the paragraphs of a source with those of an output that an update has no record of."""

from collections.abc import Sequence
from itertools import combinations, pairwise, product
from math import inf

from mtrain.corpus.prose_pairs import SURE, align_sentences, pair_prose
from mtrain.corpus.text_pairs import UNRELATED, UNTRANSLATED, TextPair
from mtrain.documents.passages import Fragment, Passage
from mtrain.languages import LanguagePair
from mtrain.text.proportions import Proportions
from mtrain.updating.adopting import Pairs
from mtrain.updating.slots import Layout, Slot

FEW = 6  # paragraphs, which have too few words for the aligner
MAX_DEVIATION = 1.5  # of a translation's length from the usual one, in standard deviations

# A heading or a table's cell is no translation of a paragraph.
_ROLE = {f"h{level}": "heading" for level in range(1, 10)} | {"td": "cell", "th": "cell"}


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
