"""Whether a run went well, in words, judged from what it has measured.

No rule compares a score with a fixed number, since that means something else in each language. The
rules read the score's grade, and differences between losses.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from mtrain.metrics.grades import GRADES, Grade

FEW_STEPS, MANY_STEPS = 200, 1000
FEW_PAIRS = 1000  # of these, even right ones may teach nothing that holds for new pairs
NO_GAIN = 0.1  # 8,000 mismatched captions give 0.01, and 300 right ones 1
# Between the two losses; a training subword is then e times as probable. In the first epochs, more
# time still pays with such a gap, so there it must be twice as large.
OVERFIT_GAP, FIRST_EPOCHS = 1.0, 8
RISE = 1.02  # of the validation loss over its lowest value; less is noise
PERFECT_CHRF = 98  # nearly every translation is the reference itself

GOOD, ROUGH, UNUSABLE = GRADES[1], GRADES[2], GRADES[-1]
_MORE_DATA = "More pairs will help most, then a related language's pairs or text in one language."

Kind = Literal[
    "not_helped", "bad_validation", "bad_data", "too_short", "too_little_data", "improving", "done"
]


class Verdict(NamedTuple):
    kind: Kind
    headline: str
    reason: str  # with what to do


@dataclass(frozen=True)
class Evidence:
    """The scores are the best model's, and the losses the last one's."""

    grade: Grade  # on the validation set
    bleu: float
    chrf: float
    test_grade: Grade | None
    pairs: int  # of the main direction
    is_alone: bool  # whether they are most of the data. If not, they are repeated more often
    shifted: Sequence[str]  # of "train" and "valid": those that have shifted pairs left in them
    steps: int
    best_step: int
    epochs: float
    has_learned_all: bool  # whether it has ended before its time, as more would add nothing
    losses: Sequence[float]  # of each validation; none if metrics.jsonl has been removed
    training_loss: float
    source_gain: float | None  # how much the validation loss rises with other pairs' sources


def judge(run: Evidence) -> Verdict:
    verdict = _on_failure(run) or _on_progress(run)
    if run.shifted and verdict.kind not in ("bad_data", "bad_validation"):
        splits = " and ".join(f"data.{split}" for split in run.shifted)
        first = f"Some pairs of {splits} seem to be shifted, so correct those first."
        return verdict._replace(reason=f"{first} {verdict.reason}")
    return verdict


def _on_failure(run: Evidence) -> Verdict | None:
    """What more time or more pairs would not mend."""
    if not run.best_step:
        return Verdict(
            "not_helped",
            "Fine-tuning did not help, so the starting model is kept.",
            f"{_quality(run)} Check the data. Then try a lower train.learning_rate, or more pairs.",
        )
    if _reaches(run.grade, ROUGH):
        return None
    if run.grade == UNUSABLE and run.test_grade and _reaches(run.test_grade, ROUGH):
        return _bad_validation(
            f"The model is unusable on it, but {run.test_grade.word} on the test set."
        )
    # A shifted pair is often similar to the right one, as in a sorted file. So this needs no loss.
    if "train" in run.shifted:
        learned = "nothing" if run.grade == UNUSABLE else "little"
        return Verdict(
            "bad_data",
            f"The model has learned {learned}. Check the data.",
            f"{_quality(run)} The sides of data.train seem to be shifted, so more time will not "
            "help. Correct them where the warning says, and train again with --overwrite.",
        )
    if "valid" in run.shifted:
        return _bad_validation("Its sides seem to be shifted.")
    had_time = run.steps >= (FEW_STEPS if run.epochs >= 1 else MANY_STEPS)
    ignores_source = run.source_gain is not None and run.source_gain < NO_GAIN
    if ignores_source and had_time and run.pairs >= FEW_PAIRS:
        return Verdict(
            "bad_data",
            "The model has learned nothing. Check the data.",
            "It ignores the source: it predicts a translation just as well from another pair's "
            "source. More time will not help. Check that line N of one side translates line N of "
            "the other, in data.train and in data.valid. If it does, lower train.learning_rate. "
            "Then train again with --overwrite.",
        )
    return None


def _bad_validation(sign: str) -> Verdict:
    return Verdict(
        "bad_validation",
        "The validation set seems to be wrong.",
        f"{sign} So its scores say little, and may have chosen the wrong model. Check that "
        "data.valid has the same texts on both sides, and the right language on each.",
    )


def _on_progress(run: Evidence) -> Verdict:
    quality, overfitting = _quality(run), _overfitting(run)
    if run.chrf >= PERFECT_CHRF:
        return Verdict("done", _done(run), f"{quality} Nothing is left to learn on this set.")
    if overfitting and not _reaches(run.grade, GOOD):
        return Verdict(
            "too_little_data",
            f"There is too little data, and the model is {run.grade.word}.",
            f"{quality} It learns its {run.pairs:,} pairs by heart: {overfitting}. So more time "
            f"will add little. {_MORE_DATA} They should be like those of the validation set.",
        )
    if overfitting or run.has_learned_all:
        sign = f"It starts to learn by heart: {overfitting}. " if overfitting else ""
        lever = _MORE_DATA if overfitting else "More pairs or a larger model may help."
        return Verdict(
            "done",
            _done(run),
            f"{quality} {sign}It has learned all that it can from this data. {lever}",
        )
    also = " More pairs would help too." if _gap(run) > OVERFIT_GAP else ""
    if run.grade == UNUSABLE or (run.steps < FEW_STEPS and not _reaches(run.grade, ROUGH)):
        return Verdict(
            "too_short",
            "The run was too short to say.",
            f"{quality} But any model starts like that, and this one has had only {run.steps:,} "
            f"steps and {run.epochs:.1f} epochs. Train it for much longer.{also}",
        )
    losses = f" Its loss is {_losses(run)}." if run.losses else ""
    return Verdict(
        "improving",
        f"The model is {run.grade.word}, and still improving.",
        f"{quality}{losses} Give it more time.{also}",
    )


def _overfitting(run: Evidence) -> str:
    """The sign of it in words, or an empty text."""
    if _gap(run) > OVERFIT_GAP * (2 if run.epochs < FIRST_EPOCHS else 1):
        return f"its loss is {_losses(run)}"
    if _has_repeated(run) and run.losses[-1] > RISE * min(run.losses):
        return f"its validation loss rose from {min(run.losses):.2f} to {run.losses[-1]:.2f}"
    return ""


def _gap(run: Evidence) -> float:
    """How much better the model knows its training pairs than new ones."""
    return run.losses[-1] - run.training_loss if run.is_alone and _has_repeated(run) else 0


def _has_repeated(run: Evidence) -> bool:
    """If no pair was seen twice, the losses can't show learning by heart."""
    return run.epochs > 1 and bool(run.losses)


def _losses(run: Evidence) -> str:
    return f"{run.training_loss:.2f} on training pairs and {run.losses[-1]:.2f} on validation pairs"


def _done(run: Evidence) -> str:
    return f"Training is done, and the model is {run.grade.word}."


def _quality(run: Evidence) -> str:
    scores = f"On the validation set, it has BLEU {run.bleu:.1f} and chrF {run.chrf:.1f}."
    return f"{scores} That is {run.grade.word}: {run.grade.meaning}."


def _reaches(grade: Grade, lowest: Grade) -> bool:
    return grade.right_words >= lowest.right_words
