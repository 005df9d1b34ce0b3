"""What a training run reports: its summary, its progress, its logs and report.html."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import timedelta
from statistics import fmean
from typing import NamedTuple

import numpy as np

from mtrain.batches.corpus_cache import Counts, PreparedData
from mtrain.batches.mixture import repeats_of
from mtrain.config.corpora import DEMO_NOTICE
from mtrain.config.parsing import dump_config
from mtrain.config.schema import Config
from mtrain.events import Event, LogEvent, RoundEvent
from mtrain.files import write_bytes
from mtrain.formats.rows import Row
from mtrain.reports.advice import Ending, advise
from mtrain.reports.metrics_log import MetricsLog, Record, TensorBoardLog
from mtrain.reports.pages import render
from mtrain.reports.terminal import TrainingDisplay, say, visible
from mtrain.storage.checkpoints import State
from mtrain.storage.runs import RunFolder
from mtrain.text.directions import Origin
from mtrain.text.tokenizer import Tokenizer

CHARTS = {
    "Loss": {"training, smoothed labels": "loss", "validation": "valid_loss"},
    "Validation scores": {"BLEU": "valid_bleu", "chrF": "valid_chrf"},
    "Learning rate": {"learning rate": "learning_rate"},
    "Speed": {"target tokens a second": "tokens_per_second"},
}
WIDTH, HEIGHT = 420, 180  # of a chart, in pixels
MAX_POINTS = 400  # a longer curve is averaged down to this many points
MAX_SHOWN_CHARACTERS = 200
_NEXT_LINE = "\n" + " " * 12  # of one row of the summary
PERCENTILES = {"shortest": 0, "median": 50, "90%": 90, "99%": 99, "longest": 100}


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
            made = f"{_describe_counts(counts)}, in {event.seconds:.0f} s"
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
        self.conclude(
            f"Validation before and after: BLEU {before['bleu']:.2f} to {after['bleu']:.2f}, chrF "
            f"{before['chrf']:.2f} to {after['chrf']:.2f}."
            + " Training did not help, so the starting model is kept. Try a lower "
            "train.learning_rate, or more data." * (best_step == 0)
        )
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
        )
        write_bytes(self._run.report, page.encode())


def describe_run(
    config: Config, data: PreparedData, model: str, choices: Sequence[str] = ()
) -> str:
    """The summary that is shown before training starts."""
    first = data.stats.first_rows[0]  # shows whether source and target are swapped
    rows = {
        f"from {config.data.source_lang}": _shortened(first.source),
        f"to {config.data.target_lang}": _shortened(first.target),
    }
    rows |= {split: _describe_counts(counts, split) for split, counts in data.counts.items()}
    if len(data.subsets) > 1 or any(weight != 1 for _, weight in data.train.weights):
        rows["an epoch"] = _describe_epoch(data)
    train = config.train
    limits = {"step": train.max_steps, "epoch": train.max_epochs, "minute": train.max_minutes}
    ends = [f"{n:,.10g} {unit}{'s' * (n != 1)}" for unit, n in limits.items() if n]
    ends += [f"{train.patience} validations without a better score"] if train.patience else []
    if choices:
        rows["auto"] = _NEXT_LINE.join(choices)
    rows["model"] = model
    rows["training"] = f"{train.optimizer}, {train.batch_tokens:,} target tokens an update"
    if train.lora:
        rows["training"] += f", LoRA of rank {train.lora}"
    rows["ends after"] = " or ".join(ends) or "Ctrl-C"
    if config.data.is_scored_on_demo:
        rows["note"] = DEMO_NOTICE
    rows["run folder"] = str(config.output_dir)
    return "\n".join(f"{label:<11} {text}" for label, text in rows.items())


def describe_base(
    config: Config, origin: Origin | None, base: Tokenizer, data: PreparedData
) -> str:
    """What fine-tuning starts from, and what became of a pretrained model's vocabulary."""
    if not origin:
        return f"Fine-tuning {config.train.init_from}, with its shape and its tokenizer."
    before, now = set(base.vocabulary()), data.tokenizer.vocabulary()
    revision = f"revision {origin.revision[:7]}; " if origin.revision else ""
    text = f"Fine-tuning {config.train.init_from} ({revision}licence: {origin.describe_license()})."
    added = [piece for piece in now if piece not in before]
    if config.tokenizer.trim:
        text += f" Kept {len(now) - len(added):,} of its {len(before):,} subwords."
    if added:
        text += f" Added {len(added):,} that it lacks: {_shortened(visible(' '.join(added)))}"
    return text


def describe_data(config: Config, data: PreparedData) -> str:
    """The report of a dry run: first pairs, counts, lengths and examples of dropped rows."""
    languages = config.data.languages
    sections = {
        "First pairs, as read": _describe_rows(data.stats.first_rows, languages),
        "Rows": _count_table(data.counts),
        "Subwords in the training pairs": _length_table(data, languages),
    }
    for reason, rows in data.stats.dropped_examples.items():
        if total := sum(counts.lost.get(reason, 0) for counts in data.counts.values()):
            heading = f"Dropped as {reason} ({len(rows)} of {total:,})"
            sections[heading] = _describe_rows(rows, languages)
    return "\n\n".join("\n  ".join([heading, *lines]) for heading, lines in sections.items())


def _describe_epoch(data: PreparedData) -> str:
    lines = []
    for subset, repeats in zip(data.subsets, repeats_of(data.subsets), strict=True):
        kind = "synthetic pairs" if subset.is_synthetic else "pairs"
        shares = (f"{n:,} {kind} × {round(x * repeats, 2):g}" for n, x in subset.pairs.weights)
        lines.append(f"{subset.languages}: " * (len(data.subsets) > 1) + " + ".join(shares))
    return _NEXT_LINE.join(lines)


def _describe_counts(counts: Counts, split: str = "") -> str:
    reasons = ", ".join(f"{n:,} {reason.replace('_', ' ')}" for reason, n in counts.dropped.items())
    return f"{counts.kept:,} {'sentences' if split == 'text' else 'pairs'}" + (
        f" of {counts.read:,} ({reasons})" if reasons else ""
    )


def _describe_rows(rows: list[Row], languages: tuple[str, str]) -> list[str]:
    width = max(map(len, languages))
    lines = []
    for row in rows:
        lines.append(f"{row.file}, line {row.line}")
        for language, text in zip(languages, (row.source, row.target), strict=True):
            lines.append(f"  {language:<{width}}  {_shortened(text)}".rstrip())
    return lines


def _shortened(text: str) -> str:
    return text if len(text) <= MAX_SHOWN_CHARACTERS else text[:MAX_SHOWN_CHARACTERS] + "…"


def _count_table(counts: dict[str, Counts]) -> list[str]:
    splits = counts.values()
    reasons = [reason for each in splits for reason in each.dropped]
    rows = {"read": [each.read for each in splits]}
    rows |= {reason: [each.dropped.get(reason, 0) for each in splits] for reason in reasons}
    return _table(list(counts), rows | {"kept": [each.kept for each in splits]})


def _length_table(data: PreparedData, languages: tuple[str, str]) -> list[str]:
    rows = {}
    for language, side in zip(languages, (data.train.source, data.train.target), strict=True):
        lengths = np.percentile(side.lengths, list(PERCENTILES.values()), method="higher")
        rows[language] = [int(length) - 1 for length in lengths]  # without the end token
    return _table(list(PERCENTILES), rows)


def _table(headings: list[str], rows: dict[str, list[int]]) -> list[str]:
    width = max(map(len, rows))
    lines = [" " * width + "".join(f" {heading:>11}" for heading in headings)]
    for label, numbers in rows.items():
        lines.append(f"{label:<{width}}" + "".join(f"{number:>12,}" for number in numbers))
    return lines


class Chart(NamedTuple):
    title: str
    curves: dict[str, list[tuple[float, float]]]  # by label; in pixels, with y downwards
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def make_chart(title: str, keys: Mapping[str, str], records: Sequence[Record]) -> Chart:
    """`keys` maps the label of each curve to its key in the records."""
    curves = {
        label: _downsample([(row["step"], row[key]) for row in records if row.get(key) is not None])
        for label, key in keys.items()
    }
    xs = _ticks(max(records[-1]["step"], 5))
    ys = _ticks(max((y for points in curves.values() for _, y in points), default=0))

    def to_pixels(x: float, y: float) -> tuple[float, float]:
        return round(WIDTH * x / xs[-1], 1), round(HEIGHT * (1 - y / ys[-1]), 1)

    return Chart(
        title,
        {label: [to_pixels(*point) for point in points] for label, points in curves.items()},
        [(to_pixels(x, 0)[0], f"{x:,.0f}") for x in xs],
        [(to_pixels(0, y)[1], f"{y:,.7g}") for y in ys],
    )


def _downsample(points: list[tuple[float, float]]) -> list[tuple[float, float]]:
    size = max(1, math.ceil(len(points) / MAX_POINTS))
    groups = (points[start : start + size] for start in range(0, len(points), size))
    return [(fmean(x for x, _ in group), fmean(y for _, y in group)) for group in groups]


def _ticks(highest: float) -> list[float]:
    """Up to seven round numbers from 0 to at least `highest`: 9 gives 0, 2, 4, 6, 8, 10."""
    highest = highest if highest > 0 else 1
    power = 10 ** math.floor(math.log10(highest / 6))
    step = next(size * power for size in (1, 2, 5, 10) if 6 * size * power >= highest)
    return [index * step for index in range(math.ceil(highest / step) + 1)]
