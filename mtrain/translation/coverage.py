"""Preferring the hypothesis that leaves the fewest words of its source untranslated.

A beam search has no reason to translate a hard word, as leaving it out is always more likely than
any one guess. The word table scores the other direction, p(source | translation), where a lost word
does cost. This is the noisy channel of statistical translation (Brown and others, 1993).
"""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from mtrain.alignment.stems import Stems
from mtrain.alignment.table import STRONG_EVIDENCE, WordTable
from mtrain.copying.reserved import ANY_TOKEN
from mtrain.search.hypotheses import Hypothesis
from mtrain.text.tokenizer import Tokenizer, spell

CONTENDERS = 3  # the first hypotheses of a beam
WEIGHT = 0.4  # of the mean evidence for the source's stems, beside the model's score


def by_coverage(
    sources: Sequence[str],
    beams: Sequence[list[Hypothesis]],
    table: WordTable,
    tokenizer: Tokenizer,
) -> list[list[Hypothesis]]:
    """Each source's beam, with its first hypotheses in a new order."""
    contenders = [beam[:CONTENDERS] for beam in beams]
    written = [spell(tokenizer, x.ids).decode(errors="ignore") for each in contenders for x in each]
    stems = Stems.of([ANY_TOKEN.sub(" ", text) for text in [*sources, *written]]).distinct()
    source = stems[np.arange(len(sources)).repeat(list(map(len, contenders)))]
    evidence = table.evidence(source, stems[len(sources) :]).source.clip(max=STRONG_EVIDENCE)
    gains = iter((WEIGHT * source.sums(evidence) / source.sizes.clip(1)).tolist())

    def ranked(hypotheses: list[Hypothesis]) -> list[Hypothesis]:
        scored = zip(hypotheses, islice(gains, len(hypotheses)), strict=True)
        return [each for each, _ in sorted(scored, key=lambda x: -x[0].score - x[1])]

    return [ranked(x) + beam[len(x) :] for x, beam in zip(contenders, beams, strict=True)]
