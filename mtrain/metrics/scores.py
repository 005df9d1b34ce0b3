"""BLEU, chrF, chrF++ and TER, exactly as sacreBLEU gives them, each with its signature.

A corpus score is computed from counts, such as matched n-grams, summed over the segments. We keep
the counts of each segment. Then the score of any subset or resample needs only one more sum.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF
from sacrebleu.metrics.ter import TER

from mtrain.errors import InputError
from mtrain.languages import base_language
from mtrain.metrics.ngrams import Numbers, Texts, bleu_counts, chrf_counts

# sacreBLEU's other tokenisers download a model.
TOKENISERS = ("13a", "intl", "char", "zh", "ja-mecab", "ko-mecab", "none")
TOKENISER_OF = {"zh": "zh", "ja": "ja-mecab", "ko": "ko-mecab"}

METRIC_NAMES = {"bleu": "BLEU", "chrf": "chrF", "chrf++": "chrF++", "ter": "TER"}
LOWER_IS_BETTER = {"ter"}
MAX_TER_WORDS = 1000  # in a segment; TER's time and memory grow faster than the length
CHARACTERS_AT_ONCE = 100_000  # limits the memory for n-grams
ROUNDING_ERROR = 1e-9  # a perfect BLEU is 100.00000000000004

Counts = dict[str, Numbers]  # for each metric: (segments, kinds of count)


@dataclass(frozen=True)
class Score:
    score: float
    signature: str  # sacreBLEU's record of the settings, such as "nrefs:1|case:mixed|..."
    interval: tuple[float, float] | None = None  # the 95% confidence interval
    delta: float | None = None  # the score minus the baseline's
    p_value: float | None = None


class Scorer:
    """Computes BLEU, chrF and any of `more_metrics` for one target language."""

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
            "bleu": _make_bleu(self.tokeniser, lowercase),
            "chrf": CHRF(lowercase=lowercase),
        }
        if "chrf++" in more_metrics:
            self._metrics["chrf++"] = CHRF(lowercase=lowercase, word_order=2)
        if "ter" in more_metrics:
            # Without these options, TER counts a whole Chinese sentence as one word.
            asian = language in ("zh", "ja") or self.tokeniser in ("zh", "ja-mecab")
            self._metrics["ter"] = TER(normalized=asian, asian_support=asian)

    def score(self, hypotheses: Sequence[str], references: Texts) -> dict[str, Score]:
        """Score one system's translation of a corpus."""
        (counts,) = self.count([hypotheses], references)
        return {
            name: Score(score_counts(name, rows.sum(0)), self.signature(name, len(references)))
            for name, rows in counts.items()
        }

    def count(
        self, systems: Texts, references: Texts, on_progress: Callable[[int], None] = lambda _: None
    ) -> list[Counts]:
        """The counts of each system. `on_progress` gets the number of segments that are done."""
        size = len(references[0])
        if any(len(lines) != size for lines in [*systems, *references]):
            raise ValueError("the translations and references have unequal numbers of lines")
        longest = max(len(line) for lines in [*systems, *references] for line in lines)
        step = max(1, CHARACTERS_AT_ONCE // (longest + 1) // len(systems))
        parts: dict[str, list[Numbers]] = {name: [] for name in self._metrics}
        for start in range(0, size, step):
            outputs = [lines[start : start + step] for lines in systems]
            targets = [lines[start : start + step] for lines in references]
            for name, metric in self._metrics.items():
                parts[name].append(_count(metric, outputs, targets))
            on_progress(min(start + step, size))
        tables = {name: np.concatenate(each, axis=1) for name, each in parts.items()}
        return [{name: table[i] for name, table in tables.items()} for i in range(len(systems))]

    def signature(self, metric: str, references: int, **resampling: int) -> str:
        self._metrics[metric].num_refs = references
        signature = self._metrics[metric].get_signature()
        signature.info.update(resampling)
        return str(signature)

    def check_lengths(self, lines: Sequence[str], name: str) -> None:
        """Refuse a segment so long that TER would need minutes for it."""
        if isinstance(ter := self._metrics.get("ter"), TER):
            for number, line in enumerate(lines, 1):
                if len(ter.tokenizer(line).split()) > MAX_TER_WORDS:
                    raise InputError(
                        f"{name}, line {number}: TER takes at most {MAX_TER_WORDS:,} words a "
                        "line. Split the line, or leave TER out."
                    )


def score_counts(metric: str, counts: Numbers) -> float:
    """The score for the counts of one segment, or for the sum of several."""
    row = counts.tolist()
    if metric == "bleu":
        matches, totals, (length, reference_length) = row[:4], row[4:8], map(int, row[8:])
        return BLEU.compute_bleu(matches, totals, length, reference_length, "exp").score
    if metric == "ter":
        edits, reference_length = row
        return 100 * (edits / reference_length if reference_length else float(edits > 0))
    return _chrf(row)


def _chrf(counts: list[float]) -> float:
    """The F-score of the mean precision and the mean recall of the n-gram orders."""
    precision, recall, orders = 0.0, 0.0, 0
    for start in range(0, len(counts), 3):
        in_hypothesis, in_reference, in_both = counts[start : start + 3]
        if in_hypothesis and in_reference:  # a short text has no long n-grams
            precision += in_both / in_hypothesis
            recall += in_both / in_reference
            orders += 1
    if not precision:
        return 0.0
    precision, recall, weight = precision / orders, recall / orders, CHRF.BETA**2
    return 100 * ((1 + weight) * precision * recall / (weight * precision + recall))


def _make_bleu(tokeniser: str, lowercase: bool) -> BLEU:
    if tokeniser not in TOKENISERS:
        raise InputError(f"--tokenize: there is no {tokeniser}. Use {', '.join(TOKENISERS)}.")
    try:
        return BLEU(tokenize=tokeniser, lowercase=lowercase)
    except RuntimeError:
        raise InputError(
            f"BLEU for {tokeniser[:2]} needs the {tokeniser} tokeniser. Install it with "
            f'`pip install ".[{tokeniser[:2]}]"` in a clone of mtrain.'
        ) from None


def _count(metric: Metric, systems: Texts, references: Texts) -> Numbers:
    """One metric's counts, of shape (systems, segments, kinds of count)."""
    if isinstance(metric, BLEU):
        return bleu_counts(metric, systems, references)
    if isinstance(metric, CHRF):  # it uses the best reference of each segment
        counts = chrf_counts(metric, systems, references).tolist()
        return np.array([[max(rows, key=_chrf) for rows in system] for system in counts])
    return _ter_counts(metric, systems, references)


def _ter_counts(ter: Metric, systems: Texts, references: Texts) -> Numbers:
    counts = np.empty((len(systems), len(references[0]), 2))
    for segment, hypotheses in enumerate(zip(*systems, strict=True)):
        targets = [lines[segment] for lines in references]
        # TER is slow, so a translation that several systems share is scored once.
        scores = {text: ter.sentence_score(text, targets) for text in set(hypotheses)}
        counts[:, segment] = [(scores[x].num_edits, scores[x].ref_length) for x in hypotheses]
    return counts
