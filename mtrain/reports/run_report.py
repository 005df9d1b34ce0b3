"""What a run reports while it trains: its progress, its logs and its page, report.html."""

from dataclasses import asdict
from datetime import timedelta

from mtrain.batches.corpus_cache import Counts, PreparedData
from mtrain.config.parsing import dump_config
from mtrain.config.schema import Config
from mtrain.events import Event, LogEvent, RoundEvent
from mtrain.files import write_bytes
from mtrain.reports.advice import Ending, advise
from mtrain.reports.charts import HEIGHT, WIDTH, make_chart
from mtrain.reports.metrics_log import MetricsLog, TensorBoardLog
from mtrain.reports.pages import render
from mtrain.reports.run_summary import describe_counts
from mtrain.reports.terminal import TrainingDisplay, say
from mtrain.storage.checkpoints import State
from mtrain.storage.runs import RunFolder

CHARTS = {
    "Loss": {"training, smoothed labels": "loss", "validation": "valid_loss"},
    "Validation scores": {"BLEU": "valid_bleu", "chrF": "valid_chrf"},
    "Learning rate": {"learning rate": "learning_rate"},
    "Speed": {"target tokens a second": "tokens_per_second"},
}


class RunReports:
    """Passes the events of training to the terminal, the logs and report.html."""

    def __init__(self, run: RunFolder, config: Config, data: PreparedData, summary: str) -> None:
        self._run, self._config, self._data, self._summary = run, config, data, summary
        self._display = TrainingDisplay()
        self._tensorboard: TensorBoardLog | None = None
        self._validated: LogEvent | None = None
        self._conclusions: list[str] = []

    def open(self, state: State) -> None:
        self._metrics = MetricsLog(self._run.metrics, state)
        for number, each in enumerate(state.rounds, 1):
            self._count_round(number, Counts(sum(each.sentences), each.kept, each.dropped))
        if self._config.train.tensorboard:
            self._tensorboard = TensorBoardLog(self._run.events, self._metrics.records)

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

    def advise(self, ending: Ending) -> None:
        for sentence in advise(self._config, self._data, self._metrics.records, ending):
            self.conclude(sentence)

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
        if best_step == 0:
            text += " Training did not help, so the starting model is kept. Try a lower "
            text += "train.learning_rate, or more data."
        self.conclude(text)
        return {"before": before, "after": after}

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
            summary=self._summary,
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
