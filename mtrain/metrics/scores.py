"""BLEU, chrF and TER from sacreBLEU, each with the signature that says how it was made.

A corpus score is a function of counts, such as matched n-grams, summed over the segments. With the
counts of each segment at hand, the score of any subset or resample costs only a sum. sacreBLEU
gives them out through methods with a leading underscore, which its own significance tests use.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF
from sacrebleu.metrics.ter import TER

from mtrain.errors import InputError
from mtrain.languages import base_language
from mtrain.metrics.chrf import count_matches

# sacreBLEU's other tokenisers download a model.
TOKENISERS = ("13a", "intl", "char", "zh", "ja-mecab", "ko-mecab", "none")
TOKENISER_OF = {"zh": "zh", "ja": "ja-mecab", "ko": "ko-mecab"}

METRIC_NAMES = {"bleu": "BLEU", "chrf": "chrF", "chrf++": "chrF++", "ter": "TER"}
LOWER_IS_BETTER = {"ter"}
MAX_TER_WORDS = 1000  # in a segment; TER's time and memory grow faster than the length
CHARACTERS_AT_ONCE = 100_000
ROUNDING_ERROR = 1e-9  # a perfect BLEU is 100.00000000000004

Texts = Sequence[Sequence[str]]  # each a whole translation of the test set
Numbers = NDArray[np.float64]
Counts = dict[str, Numbers]  # by metric: (segments, kinds of count)


@dataclass(frozen=True)
class Score:
    score: float
    signature: str
    interval: tuple[float, float] | None = None  # of 95% confidence
    delta: float | None = None  # the score less the baseline's
    p_value: float | None = None


class Scorer:
    def __init__(
        self,
        language: str,
        tokenize: str | None = None,
        lowercase: bool = False,
        more_metrics: Sequence[str] = (),
    ) -> None:
        language = base_language(language)
        self.tokeniser = (tokenize or TOKENISER_OF.get(language, "13a")).lower()
        self._metrics: dict[str, Metric] = {
            "bleu": _bleu(self.tokeniser, lowercase),
            "chrf": CHRF(lowercase=lowercase),
        }
        if "chrf++" in more_metrics:
            self._metrics["chrf++"] = CHRF(lowercase=lowercase, word_order=2)
        if "ter" in more_metrics:
            # Otherwise TER takes a whole Chinese sentence for one word, and so for one error.
            asian = language in ("zh", "ja") or self.tokeniser in ("zh", "ja-mecab")
            self._metrics["ter"] = TER(normalized=asian, asian_support=asian)

    def score(self, hypotheses: Sequence[str], references: Texts) -> dict[str, Score]:
        """Score one system's translation of a corpus."""
        (counts,) = self.count([hypotheses], references)
        return {
            name: Score(self.value(name, rows.sum(0)), self.signature(name, len(references)))
            for name, rows in counts.items()
        }

    def count(
        self,
        systems: Texts,
        references: Texts,
        advance: Callable[[int], None] = lambda done: None,
    ) -> list[Counts]:
        """The counts of each system. Only a few segments' n-grams are in memory at a time."""
        size = len(references[0])
        if any(len(lines) != size for lines in [*systems, *references]):
            raise ValueError("unequal numbers of lines, which sacreBLEU would cut in silence")
        longest = max(len(line) for lines in [*systems, *references] for line in lines)
        step = max(1, CHARACTERS_AT_ONCE // (longest + 1) // len(systems))
        parts: dict[str, list[Numbers]] = {name: [] for name in self._metrics}
        for start in range(0, size, step):
            found = [lines[start : start + step] for lines in systems]
            wanted = [lines[start : start + step] for lines in references]
            for name, metric in self._metrics.items():
                count = _count_chrf if name == "chrf" else _count
                parts[name].append(np.array(count(metric, found, wanted), float))
            advance(start + len(wanted[0]))
        tables = {name: np.concatenate(each, axis=1) for name, each in parts.items()}
        return [{name: table[at] for name, table in tables.items()} for at in range(len(systems))]

    def value(self, metric: str, totals: Numbers) -> float:
        """The score for one segment's counts, or for the sum of several."""
        return self._metrics[metric]._compute_score_from_stats(totals.tolist()).score

    def signature(self, metric: str, references: int, **resampling: int) -> str:
        self._metrics[metric].num_refs = references
        signature = self._metrics[metric].get_signature()
        signature.info.update(resampling)
        return str(signature)

    def check_lengths(self, lines: Sequence[str], name: str) -> None:
        """Refuse a segment that TER would need minutes for."""
        if ter := self._metrics.get("ter"):
            for number, line in enumerate(lines, 1):
                if len(ter._preprocess_segment(line).split()) > MAX_TER_WORDS:
                    raise InputError(
                        f"{name}, line {number}: TER takes at most {MAX_TER_WORDS:,} words a "
                        "line. Split the line, or leave TER out."
                    )


def _bleu(tokeniser: str, lowercase: bool) -> BLEU:
    if tokeniser not in TOKENISERS:
        raise InputError(f"--tokenize: there is no {tokeniser}. Use {', '.join(TOKENISERS)}.")
    try:
        return BLEU(tokenize=tokeniser, lowercase=lowercase)
    except RuntimeError:
        raise InputError(
            f"BLEU for {tokeniser[:2]} needs the {tokeniser} tokeniser. Install it with "
            f'`pip install ".[{tokeniser[:2]}]"` in a clone of mtrain.'
        ) from None


def _count(metric: Metric, systems: Texts, references: Texts) -> list[list[list[float]]]:
    """(systems, segments, kinds of count). Systems often agree, and then share the work."""
    prepare = metric._preprocess_segment
    counts: list[list[list[float]]] = [[] for _ in systems]
    for at, wanted in enumerate(zip(*references, strict=True)):
        reference = metric._extract_reference_info(list(map(prepare, wanted)))
        texts = {lines[at] for lines in systems}
        row_of = {x: metric._compute_segment_statistics(prepare(x), reference) for x in texts}
        for rows, lines in zip(counts, systems, strict=True):
            rows.append(row_of[lines[at]])
    return counts


def _count_chrf(metric: Metric, systems: Texts, references: Texts) -> list[list[list[float]]]:
    """The same as `_count`, sooner. A segment counts against the reference that suits it best."""
    found, wanted = (
        [list(map(metric._preprocess_segment, lines)) for lines in texts]
        for texts in (systems, references)
    )
    counts = count_matches(found, wanted, CHRF.CHAR_ORDER)
    if len(references) == 1:
        return counts[:, 0].tolist()
    return [
        [max(rows, key=lambda row: metric._compute_score_from_stats(row).score) for rows in system]
        for system in counts.swapaxes(1, 2).tolist()
    ]
