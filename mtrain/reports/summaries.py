"""What will be trained, and on what, in a few lines for people."""

import numpy as np

from mtrain.config.corpora import DEMO_NOTICE
from mtrain.config.schema import Config
from mtrain.data.entry import Counts, PreparedData
from mtrain.data.rows import Row

MAX_SHOWN_CHARACTERS = 200
PERCENTILES = {"shortest": 0, "median": 50, "90%": 90, "99%": 99, "longest": 100}


def describe_run(config: Config, data: PreparedData, model: str) -> str:
    first = data.findings.first_rows[0]  # to show that the sides are the right way round
    rows = {
        f"from {config.data.source_lang}": _shortened(first.source),
        f"to {config.data.target_lang}": _shortened(first.target),
    }
    rows |= {split: _describe_counts(counts) for split, counts in data.counts.items()}
    if any(weight != 1 for _, weight in data.train.weights):
        shares = [f"{size:,} pairs × {weight:g}" for size, weight in data.train.weights]
        rows["an epoch"] = " + ".join(shares)
    train = config.train
    limits = {"step": train.max_steps, "epoch": train.max_epochs, "minute": train.max_minutes}
    ends = [f"{n:,.10g} {unit}{'s' * (n != 1)}" for unit, n in limits.items() if n]
    ends += [f"{train.patience} validations without a better score"] if train.patience else []
    rows["model"] = model
    rows["training"] = f"{train.optimizer}, {train.batch_tokens:,} target tokens an update"
    rows["ends after"] = " or ".join(ends) or "Ctrl-C"
    if config.data.is_scored_on_demo:
        rows["note"] = DEMO_NOTICE
    rows["run folder"] = str(config.output_dir)
    return "\n".join(f"{label:<11} {text}" for label, text in rows.items())


def describe_data(config: Config, data: PreparedData) -> str:
    """The longer report of a dry run."""
    languages = config.data.languages
    sections = {
        "First pairs, as read": _describe_rows(data.findings.first_rows, languages),
        "Rows": _count_table(data.counts),
        "Subwords in the training pairs": _length_table(data, languages),
    }
    for reason, rows in data.findings.dropped_examples.items():
        if total := sum(counts.lost.get(reason, 0) for counts in data.counts.values()):
            heading = f"Dropped as {reason} ({len(rows)} of {total:,})"
            sections[heading] = _describe_rows(rows, languages)
    return "\n\n".join("\n  ".join([heading, *lines]) for heading, lines in sections.items())


def _describe_counts(counts: Counts) -> str:
    text = f"{counts.kept:,} pairs"
    if counts.dropped:
        reasons = [f"{n:,} {reason.replace('_', ' ')}" for reason, n in counts.dropped.items()]
        text += f" of {counts.read:,} ({', '.join(reasons)})"
    return text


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
        rows[language] = [int(length) - 1 for length in lengths]  # less the end token
    return _table(list(PERCENTILES), rows)


def _table(headings: list[str], rows: dict[str, list[int]]) -> list[str]:
    width = max(map(len, rows))
    lines = [" " * width + "".join(f"{heading:>12}" for heading in headings)]
    for label, numbers in rows.items():
        lines.append(f"{label:<{width}}" + "".join(f"{number:>12,}" for number in numbers))
    return lines
