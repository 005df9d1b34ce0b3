"""BLEU, chrF, chrF++ and TER, exactly as sacreBLEU gives them, each with its signature.

A corpus score is computed from counts, such as matched n-grams, summed over the segments. We keep
the counts of each segment. Then the score of any subset or resample needs only one more sum.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import regex
from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF
from sacrebleu.metrics.ter import TER

from mtrain.errors import InputError, missing_extra
from mtrain.languages import base_language, scripts_of
from mtrain.metrics.ngrams import Numbers, Texts, bleu_counts, chrf_counts
from mtrain.metrics.ter import count_edits

# sacreBLEU's other tokenisers download a model.
TOKENISERS = ("13a", "intl", "char", "zh", "ja-mecab", "ko-mecab", "none")
TOKENISER_OF = {"zh": "zh", "ja": "ja-mecab", "ko": "ko-mecab"}
# Besides Chinese and Japanese, these put no spaces between words: Thai, Lao, Khmer, Myanmar,
# Tibetan, four Tai scripts, Ahom, Yi, Javanese and Balinese. sacreBLEU can't find their words.
UNSPACED_SCRIPTS = {"Thai", "Laoo", "Khmr", "Mymr", "Tibt", "Tale", "Talu", "Lana", "Tavt", "Ahom"}
UNSPACED_SCRIPTS |= {"Yiii", "Java", "Bali"}

METRIC_NAMES = {"bleu": "BLEU", "chrf": "chrF", "chrf++": "chrF++", "ter": "TER"}
LOWER_IS_BETTER = {"ter"}
MAX_TER_WORDS = 1000  # in a segment, which then takes about a second
CHARACTERS_AT_ONCE = 100_000  # limits the memory for n-grams
ROUNDING_ERROR = 1e-9  # a perfect BLEU is 100.00000000000004

_BLANK = regex.compile(r"[\s\p{Cf}]*")  # with invisible signs, such as a zero-width space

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

    def signature(self, metric: str, references: Texts, **resampling: int) -> str:
        first, *others = {len(each) for each in _by_segment(references)}
        self._metrics[metric].num_refs = -1 if others else first  # -1 gives "nrefs:var"
        signature = self._metrics[metric].get_signature()
        signature.info.update(resampling)
        return str(signature)

    def check_lengths(self, lines: Sequence[str], name: str) -> None:
        """Refuse a segment so long that TER would be slow."""
        if isinstance(ter := self._metrics.get("ter"), TER):
            for number, line in enumerate(lines, 1):
                if len(_ter_words(ter, line)) > MAX_TER_WORDS:
                    raise InputError(
                        f"{name}, line {number}: TER takes at most {MAX_TER_WORDS:,} words a "
                        "line. Split the line, or leave TER out."
                    )


def tokeniser_for(language: str) -> str:
    """BLEU's tokeniser for a language. 13a would take a sentence without spaces for one word."""
    scripts = scripts_of(language)
    if own := TOKENISER_OF.get(base_language(language)):
        return own
    if scripts == {"Hani"}:  # such as Hakka
        return "zh"
    return "char" if scripts & {*UNSPACED_SCRIPTS, "Hira", "Kana"} else "13a"


def is_blank(line: str) -> bool:
    return bool(_BLANK.fullmatch(line))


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
        raise missing_extra(
            f"BLEU for {tokeniser[:2]} needs the {tokeniser} tokeniser.", tokeniser[:2]
        ) from None


def _by_segment(references: Texts) -> list[list[str]]:
    """Each segment's references. A blank is none: its length would lift the brevity penalty."""
    return [
        [line for line in lines if not is_blank(line)] or [lines[0]]
        for lines in zip(*references, strict=True)
    ]


def _count(metric: Metric, systems: Texts, references: Texts) -> Numbers:
    """One metric's counts, of shape (systems, segments, kinds of count)."""
    segments = _by_segment(references)
    # For n-grams, a copy of another reference counts the same as a missing one.
    references = [[each[i % len(each)] for each in segments] for i in range(len(references))]
    if isinstance(metric, BLEU):
        return bleu_counts(metric, systems, references)
    if isinstance(metric, CHRF):  # it uses the best reference of each segment
        counts = chrf_counts(metric, systems, references).tolist()
        return np.array([[max(rows, key=_chrf) for rows in system] for system in counts])
    assert isinstance(metric, TER)
    return _ter_counts(metric, systems, segments)


def _ter_counts(ter: TER, systems: Texts, segments: list[list[str]]) -> Numbers:
    """The edits to the closest reference, and the mean length of the references."""
    counts = np.empty((len(systems), len(segments), 2))
    for segment, hypotheses in enumerate(zip(*systems, strict=True)):
        targets = [_ter_words(ter, line) for line in segments[segment]]
        # TER is slow, so a translation that several systems share is scored once.
        words = {text: _ter_words(ter, text) for text in hypotheses}
        edits = {text: min(count_edits(words[text], each) for each in targets) for text in words}
        length = sum(map(len, targets)) / len(targets)
        counts[:, segment] = [(edits[text], length) for text in hypotheses]
    return counts


def _ter_words(ter: TER, line: str) -> list[str]:
    return ter.tokenizer(line.rstrip()).split()
