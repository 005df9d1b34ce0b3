"""All that listens to a run: the terminal, metrics.jsonl, report.html and TensorBoard."""

from datetime import timedelta

from mtrain.config.loading import dump_config
from mtrain.config.schema import Config
from mtrain.data.prepare import PreparedData
from mtrain.events import Event, Logged
from mtrain.files import write_bytes
from mtrain.reports.curves import HEIGHT, WIDTH, chart
from mtrain.reports.metrics_file import MetricsFile
from mtrain.reports.pages import render
from mtrain.reports.tensorboard import EventFile
from mtrain.reports.terminal import TrainingDisplay, say
from mtrain.storage.checkpoints import State
from mtrain.storage.run_folder import RunFolder

CHARTS = {
    "Loss": {"training, smoothed labels": "loss", "validation": "valid_loss"},
    "Validation scores": {"BLEU": "valid_bleu", "chrF": "valid_chrf"},
    "Learning rate": {"learning rate": "learning_rate"},
    "Speed": {"target tokens a second": "tokens_per_second"},
}


class RunReports:
    def __init__(self, run: RunFolder, config: Config, data: PreparedData, summary: str) -> None:
        self._run, self._config, self._counts, self._summary = run, config, data.counts, summary
        self._display = TrainingDisplay()
        self._validated: Logged | None = None
        self._conclusions: list[str] = []

    def open(self, state: State) -> None:
        self._metrics = MetricsFile(self._run.metrics, state)
        wanted = self._config.train.tensorboard
        self._events = EventFile(self._run.events, self._metrics.records) if wanted else None

    def close(self) -> None:
        self._display.close()

    def tell(self, event: Event) -> None:
        if isinstance(event, Logged):
            self._metrics.add(event)
            if self._events:
                self._events.add(self._metrics.records[-1:])
            if event.validation:
                self._validated = event
                self._write_page()
        self._display.show(event)

    def conclude(self, sentence: str) -> None:
        self._display.close()
        say(sentence)
        self._conclusions.append(sentence)
        self._write_page()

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
            charts=[chart(title, keys, records) for title, keys in CHARTS.items()],
            width=WIDTH,
            height=HEIGHT,
            validations=[each for each in records if "valid_loss" in each],
            validated=self._validated,
            counts=self._counts,
        )
        write_bytes(self._run.report, page.encode())
