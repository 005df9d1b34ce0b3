"""The page of `mtrain align --report`: both texts side by side, with gaps and doubtful links."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from mtrain.corpus.text_pairs import TextPair
from mtrain.corpus.translated import PairedFiles
from mtrain.languages import LanguagePair
from mtrain.reports.pages import MAX_ROWS, render, shortened


class _Section(NamedTuple):
    name: str
    paired: PairedFiles
    rows: list[TextPair]  # those that the page has room for
    kept: int
    total: int


def alignment_page(
    names: Sequence[str], documents: Sequence[PairedFiles], languages: LanguagePair
) -> str:
    sections, counts = [], Counter[str | None]()
    for name, paired in zip(names, documents, strict=True):
        pairs, room = paired.own_pairs, max(0, MAX_ROWS - counts.total())
        counts += (own := Counter(each.problem for each in pairs))
        sections.append(_Section(name, paired, pairs[:room], own[None], len(pairs)))
    return render(
        "alignment.html",
        sections=sections,
        kept=counts.pop(None, 0),
        left_out=counts.most_common(),
        languages=languages,
        shortened=shortened,
    )
