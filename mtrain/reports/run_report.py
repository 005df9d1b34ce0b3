"""What a run reports while it trains and at its end: its progress, its logs and report.html."""

from dataclasses import asdict
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from mtrain.batches.corpus_cache import Counts, PreparedData
from mtrain.config.parsing import dump_config
from mtrain.config.schema import Config
from mtrain.events import Event, LogEvent, RoundEvent
from mtrain.files import write_bytes
from mtrain.metrics.grades import GRADES, Grade, Scale
from mtrain.reports.advice import doubts_about_validation, shifted_splits
from mtrain.reports.charts import HEIGHT, WIDTH, make_chart
from mtrain.reports.metrics_log import MetricsLog, TensorBoardLog
from mtrain.reports.next_steps import Step, next_steps, quoted
from mtrain.reports.pages import render
from mtrain.reports.run_summary import describe_counts
from mtrain.reports.terminal import TrainingDisplay, say
from mtrain.reports.verdict import Evidence, Verdict, judge
from mtrain.storage.cards import ModelCard
from mtrain.storage.checkpoints import State
from mtrain.storage.histories import SetScores
from mtrain.storage.runs import RunFolder, RunRecord

CHARTS = {
    "Loss": {"training pairs": "valid_training_loss", "validation pairs": "valid_loss"},
    "Validation scores": {"BLEU": "valid_bleu", "chrF": "valid_chrf"},
    "Loss of the batches": {"with dropout and smoothed labels, so it is higher": "loss"},
    "Learning rate": {"learning rate": "learning_rate"},
    "Speed": {"target tokens a second": "tokens_per_second"},
}
TERMINAL_STEPS = 2  # the page has all


class Summary(NamedTuple):
    """What the page of a finished run opens with."""

    verdict: Verdict
    scores: tuple[SetScores, ...]
    chrf: float  # that the grade is for
    is_mean: bool  # whether that is the mean of the pairs' scores, and not the set's score
    scale: Scale
    steps: list[Step]

    @property
    def grade(self) -> Grade:
        return self.scale.grade(self.chrf)


class RunReports:
    """Passes the events of training to the terminal, the logs and report.html."""

    def __init__(self, run: RunFolder, config: Config, data: PreparedData, summary: str) -> None:
        self._run, self._config, self._data, self._settings = run, config, data, summary
        self._display = TrainingDisplay()
        self._tensorboard: TensorBoardLog | None = None
        self._validated: LogEvent | None = None
        self._conclusions: list[str] = []
        self._summary: Summary | None = None

    def open(self, state: State) -> None:
        self._metrics = MetricsLog(self._run.metrics, state)
        for number, each in enumerate(state.rounds, 1):
            self._count_round(number, Counts(sum(each.sentences), each.kept, each.dropped))
        if self._config.train.tensorboard:
            self._tensorboard = TensorBoardLog(self._run.events, self._metrics.records)
        self._write_page()  # a run that goes on is no longer finished

    def close(self) -> None:
        self._display.close()

    def on_event(self, event: Event) -> None:
        if isinstance(event, LogEvent):
            self._metrics.add(event)
            if self._tensorboard:
                self._tensorboard.add(self._metrics.records[-1:])
            if event.validation:
                self._validated = event
                self._write_page()
        if isinstance(event, RoundEvent):
            counts = Counts(event.sentences, event.kept, event.dropped)
            self._count_round(event.number, counts)
            made = f"{describe_counts(counts)}, in {event.seconds:.0f} s"
            say(f"Round {event.number} of translating the text gave {made}.")
        self._display.show(event)

    def conclude(self, sentence: str) -> None:
        self._display.close()
        say(sentence)
        self._conclusions.append(sentence)
        self._write_page()

    def before_and_after(self, best_step: int) -> dict[str, dict[str, float]]:
        """Conclude with a fine-tuned model's validation scores, and return them."""
        by_step = {each["step"]: each for each in self._metrics.records if "valid_loss" in each}
        if 0 not in by_step or best_step not in by_step:
            return {}
        before, after = (
            {key: by_step[step][f"valid_{key}"] for key in ("bleu", "chrf", "loss")}
            for step in (0, best_step)
        )
        text = (
            f"Validation before and after: BLEU {before['bleu']:.2f} to {after['bleu']:.2f}, chrF "
            f"{before['chrf']:.2f} to {after['chrf']:.2f}."
        )
        self.conclude(text)
        return {"before": before, "after": after}

    def judge(self, record: RunRecord, card: ModelCard, has_learned_all: bool) -> None:
        """Put the verdict on the page. The record has its result, and the card its scores."""
        data, main, result, history = self._data, card.languages, record.result, card.history
        assert result and history
        valid, test = history.find("valid", main), history.find("test", main)
        assert valid
        # With an estimate, the grade is the one that translating names.
        scale = card.estimate.scale if card.estimate else self._scale
        chrf = card.estimate.chrf if card.estimate else valid.chrf.score
        validations = [each for each in self._metrics.records if "valid_loss" in each]
        evidence = Evidence(
            grade=scale.grade(chrf),
            bleu=valid.bleu.score,
            chrf=valid.chrf.score,
            test_grade=scale.grade(test.chrf.score) if test else None,
            pairs=len(data.train),
            is_alone=not data.texts and 2 * len(data.train) >= len(data.pairs),
            shifted=shifted_splits(data),
            has_learned_all=has_learned_all,
            # Step 0 of a pretrained model may have had another vocabulary, and so another scale.
            losses=[each["valid_loss"] for each in validations if each["step"]],
            **{
                x: result[x]
                for x in ("steps", "best_step", "epochs", "training_loss", "source_gain")
            },
        )
        verdict, sources = judge(evidence), [pair.source for pair in data.held["valid"]]
        steps = list(next_steps(self._run, record, verdict.kind, sources))
        self._summary = Summary(verdict, history.scores, chrf, bool(card.estimate), scale, steps)
        self._write_page()

    def sum_up(self) -> None:
        """The last lines on the terminal."""
        assert self._summary
        verdict, count = self._summary.verdict, len(self._data.warnings)
        lines = ["", verdict.headline, verdict.reason, *self._doubts]
        if verdict.kind in ("bad_data", "bad_validation"):
            lines += self._data.warnings
        for step in self._summary.steps[:TERMINAL_STEPS]:
            lines += [f"{step.purpose}:", f"  {step.command}"]
        warned = f", and repeats {count} warning{'s' * (count > 1)} about the data" * bool(count)
        say("\n".join([*lines, f"{self._run.report} explains the scores{warned}."]))

    @cached_property
    def _scale(self) -> Scale:
        return Scale.of([pair.target for pair in self._data.held["valid"]])

    @cached_property
    def _doubts(self) -> list[str]:
        return list(doubts_about_validation(self._data, self._config.seed))

    def _count_round(self, number: int, counts: Counts) -> None:
        self._data.counts[f"round {number}"] = counts
        self._run.write_counts({name: asdict(each) for name, each in self._data.counts.items()})

    def _write_page(self) -> None:
        if not (records := self._metrics.records):
            return
        page = render(
            "run.html",
            config=self._config,
            settings=dump_config(self._config),
            chosen=self._settings,
            summary=self._summary,
            warnings=[*self._data.warnings, *(self._doubts if self._summary else ())],
            grades=GRADES,
            change_folder=quoted("cd", str(Path.cwd())),
            conclusions=self._conclusions,
            last=records[-1],
            duration=timedelta(seconds=round(records[-1]["seconds"])),
            charts=[make_chart(title, keys, records) for title, keys in CHARTS.items()],
            width=WIDTH,
            height=HEIGHT,
            validations=[each for each in records if "valid_loss" in each],
            validated=self._validated,
            counts=self._data.counts,
            spelling=self._data.stats.spelling,
        )
        write_bytes(self._run.report, page.encode())
