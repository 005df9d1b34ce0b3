"""BLEU, chrF, chrF++ and TER, exactly as sacreBLEU gives them, each with its signature.

A corpus score is computed from counts, such as matched n-grams, summed over the segments. We keep
the counts of each segment. Then the score of any subset or resample needs only one more sum.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray
from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF
from sacrebleu.metrics.ter import TER

from mtrain.errors import InputError, missing_extra
from mtrain.languages import base_language, scripts_of
from mtrain.metrics.counts import (
    Statistics,
    bleu_of,
    chrf_of,
    count_bleu,
    count_chrf,
    count_ter,
    mean_of,
    ter_of,
    ter_words,
)
from mtrain.metrics.spbleu import FLORES, provide_model
from mtrain.text.words import is_unspaced_script

TOKENISERS = ("13a", "intl", "char", "zh", "ja-mecab", "ko-mecab", FLORES, "none")
TOKENISER_OF = {"zh": "zh", "ja": "ja-mecab", "ko": "ko-mecab"}

METRIC_NAMES = {"bleu": "BLEU", "chrf": "chrF", "chrf++": "chrF++", "ter": "TER"}
EXPECTED_CHRF = "expected chrF"  # a model's estimate, which reports show among the metrics
LOWER_IS_BETTER = {"ter"}
MAX_TER_WORDS = 1000  # in a segment, which then takes about a second
SEGMENTS_AT_ONCE = 200  # between two reports of progress
ROUNDING_ERROR = 1e-9  # a perfect BLEU is 100.00000000000004

_BLANK = regex.compile(r"[\s\p{Cf}]*")  # with invisible signs, such as a zero-width space

_COUNT: dict[str, Callable[[Any, Sequence[str], Sequence[str]], Iterable[Statistics]]] = {
    "bleu": count_bleu,
    "chrf": count_chrf,
    "chrf++": count_chrf,
    "ter": count_ter,
}
_SCORE = {"bleu": bleu_of, "chrf": chrf_of, "chrf++": chrf_of, "ter": ter_of}

Texts = Sequence[Sequence[str]]  # each is a whole translation of the test set, line by line
Numbers = NDArray[np.float64]
MetricCounts = dict[str, Numbers]  # for each metric: (segments, kinds of count)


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
        self.tokeniser = (tokenize or tokeniser_for(language)).lower()
        self.counts_words = bool({"chrf++", "ter"} & set(more_metrics))  # between spaces
        self._metrics: dict[str, Metric] = {
            "bleu": _make_bleu(self.tokeniser, lowercase),
            "chrf": CHRF(lowercase=lowercase),
        }
        if "chrf++" in more_metrics:
            self._metrics["chrf++"] = CHRF(lowercase=lowercase, word_order=2)
        if "ter" in more_metrics:
            # Without these options, TER counts a whole Chinese sentence as one word.
            asian = bool({tokeniser_for(language), self.tokeniser} & {"zh", "ja-mecab"})
            self._metrics["ter"] = TER(normalized=asian, asian_support=asian)

    def score(self, hypotheses: Sequence[str], references: Texts) -> dict[str, Score]:
        """Score one system's translation of a corpus."""
        (counts,) = self.count([hypotheses], references)
        return {
            name: Score(score_counts(name, rows.sum(0)), self.signature(name, references))
            for name, rows in counts.items()
        }

    def count(
        self, systems: Texts, references: Texts, on_progress: Callable[[int], None] = lambda _: None
    ) -> list[MetricCounts]:
        """The counts of each system. `on_progress` gets the number of segments that are done."""
        size = len(references[0])
        if any(len(lines) != size for lines in [*systems, *references]):
            raise ValueError("the translations and references have unequal numbers of lines")
        segments = list(
            zip(zip(*systems, strict=True), references_by_segment(references), strict=True)
        )
        parts: dict[str, list[Numbers]] = {name: [] for name in self._metrics}
        for start in range(0, size, SEGMENTS_AT_ONCE):
            some = segments[start : start + SEGMENTS_AT_ONCE]
            for name, rows in parts.items():
                rows.append(np.array([self._count(name, *segment) for segment in some], float))
            on_progress(start + len(some))
        tables = {name: np.concatenate(each).swapaxes(0, 1).copy() for name, each in parts.items()}
        return [{name: table[i] for name, table in tables.items()} for i in range(len(systems))]

    def _count(
        self, name: str, hypotheses: Sequence[str], references: list[str]
    ) -> list[Statistics]:
        """A translation that several systems share is counted once."""
        distinct = list(set(hypotheses))
        rows = _COUNT[name](self._metrics[name], distinct, references)
        row_of = dict(zip(distinct, rows, strict=True))
        return [row_of[each] for each in hypotheses]

    def signature(self, metric: str, references: Texts, **resampling: int) -> str:
        first, *others = {len(each) for each in references_by_segment(references)}
        self._metrics[metric].num_refs = -1 if others else first  # -1 gives "nrefs:var"
        signature = self._metrics[metric].get_signature()
        signature.info.update(resampling)
        return str(signature)

    def check_lengths(self, lines: Sequence[str], name: str) -> None:
        """Refuse a segment so long that TER would be slow."""
        if isinstance(ter := self._metrics.get("ter"), TER):
            for number, line in enumerate(lines, 1):
                if len(ter_words(ter, line)) > MAX_TER_WORDS:
                    raise InputError(
                        f"TER takes at most {MAX_TER_WORDS:,} words a line.",
                        "Split the line, or leave TER out.",
                        f"{name}, line {number}",
                    )


def tokeniser_for(language: str) -> str:
    """BLEU's tokeniser for a language. 13a would take a sentence without spaces for one word."""
    scripts = scripts_of(language)
    if own := TOKENISER_OF.get(base_language(language)):
        return own
    if scripts == {"Hani"}:  # such as Hakka
        return "zh"
    return "char" if any(map(is_unspaced_script, scripts - {"Hani"})) else "13a"


def is_blank(line: str) -> bool:
    return bool(_BLANK.fullmatch(line))


def score_counts(metric: str, counts: Numbers) -> float:
    """The score for the summed counts of some segments."""
    return _SCORE.get(metric, mean_of)(counts.tolist())


def score_segment(metric: str, counts: Numbers) -> float:
    if metric == "bleu":
        return bleu_of(counts.tolist(), is_sentence=True)
    return score_counts(metric, counts)


def metric_name(metric: str) -> str:
    """For reports. An outside metric has the name that the user gave it."""
    return METRIC_NAMES.get(metric, metric)


def decimals_of(metric: str) -> int:
    """For reports. Ours go up to 100, but outside metrics often only to 1."""
    return 2 if metric in (*METRIC_NAMES, EXPECTED_CHRF) else 4


def sentence_chrf(translation: str, reference: str) -> float:
    (counts,) = count_chrf(CHRF(), [translation], [reference])
    return chrf_of(counts)


def _make_bleu(tokeniser: str, lowercase: bool) -> BLEU:
    if tokeniser not in TOKENISERS:
        raise InputError(f"there is no {tokeniser}.", f"Use {', '.join(TOKENISERS)}.", "--tokenize")
    if tokeniser == FLORES:
        provide_model()
    try:
        return BLEU(tokenize=tokeniser, lowercase=lowercase)
    except RuntimeError:
        raise missing_extra(
            f"BLEU for {tokeniser[:2]} needs the {tokeniser} tokeniser.", tokeniser[:2]
        ) from None


def references_by_segment(references: Texts) -> list[list[str]]:
    """Each segment's references. A blank is none: its length would lift the brevity penalty."""
    return [
        [line for line in lines if not is_blank(line)] or [lines[0]]
        for lines in zip(*references, strict=True)
    ]
