"""BLEU and chrF from sacreBLEU, each with the signature that says how it was made."""

from collections.abc import Sequence
from dataclasses import dataclass

from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from mtrain.errors import InputError
from mtrain.languages import base_language

# sacreBLEU's other tokenisers download a model.
TOKENISERS = ("13a", "intl", "char", "zh", "ja-mecab", "ko-mecab", "none")
_TOKENISER_OF = {"zh": "zh", "ja": "ja-mecab", "ko": "ko-mecab"}

METRIC_NAMES = {"bleu": "BLEU", "chrf": "chrF"}


@dataclass(frozen=True)
class Score:
    score: float
    signature: str


class Scorer:
    def __init__(self, language: str, tokenize: str | None = None, lowercase: bool = False) -> None:
        name = (tokenize or _TOKENISER_OF.get(base_language(language), "13a")).lower()
        if name not in TOKENISERS:
            raise InputError(f"--tokenize: there is no {name}. Use {', '.join(TOKENISERS)}.")
        try:
            # `force` only silences a hint about tokenised input, which is the point of `none`.
            bleu = BLEU(tokenize=name, lowercase=lowercase, force=name == "none")
        except RuntimeError:
            raise InputError(
                f"BLEU for {language} needs the {name} tokeniser. Install it with "
                f'`pip install ".[{name[:2]}]"` in a clone of mtrain.'
            ) from None
        self._metrics = {"bleu": bleu, "chrf": CHRF(lowercase=lowercase)}

    def score(
        self, hypotheses: Sequence[str], references: Sequence[Sequence[str]]
    ) -> dict[str, Score]:
        """Score a corpus. Each of `references` is a whole translation of it."""
        if any(len(reference) != len(hypotheses) for reference in references):
            raise ValueError("unequal numbers of lines, which sacreBLEU would cut in silence")
        return {
            name: Score(
                metric.corpus_score(hypotheses, references).score, str(metric.get_signature())
            )
            for name, metric in self._metrics.items()
        }
