"""What `mtrain translate` writes for its lines, slice by slice."""

import json
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from mtrain.cli.lines import Lines, in_slices, paired
from mtrain.errors import InputError
from mtrain.events import Advanced
from mtrain.reports.stages import StageDisplay
from mtrain.translation.options import Options
from mtrain.translation.pipeline import Pipeline
from mtrain.translation.results import Translation, warn_about

MAX_PLOTTED_LINES = 50
BATCHES_AT_ONCE = 16  # enough to find lines of like length, and few enough to show progress
QUIET_LINES = 256  # so few show no progress, however slowly they arrive

Record = dict[str, Any]


def translated(
    pipeline: Pipeline[Any], lines: Lines, options: Options, with_alternatives: bool
) -> Iterator[list[Record]]:
    first = 1
    for some in in_slices(lines, BATCHES_AT_ONCE * options.batch_size):
        translations = pipeline.translate(some, options, first)
        yield _records(some, translations, first, with_alternatives)
        first += len(some)


def few_lines(lines: Lines) -> list[str]:
    few = list(islice(chain.from_iterable(lines.chunks), MAX_PLOTTED_LINES + 1))
    if len(few) > MAX_PLOTTED_LINES:
        raise InputError(
            f"--plot-attention draws three pictures a line, for at most {MAX_PLOTTED_LINES} lines. "
            "Choose some, for example with `head`."
        )
    return few


def plotted(
    pipeline: Pipeline[Any],
    lines: list[str],
    options: Options,
    with_alternatives: bool,
    folder: Path,
) -> list[Record]:
    from mtrain.reports.attention_plots import translate_and_plot  # needs an extra

    translations = translate_and_plot(pipeline, lines, options, folder)
    return _records(lines, translations, 1, with_alternatives)


def scored(
    pipeline: Pipeline[Any], sources: Lines, targets: Lines, options: Options
) -> Iterator[list[Record]]:
    first = 1
    for pairs in paired(sources, targets, BATCHES_AT_ONCE * options.batch_size):
        scores = pipeline.score(pairs, options, first)
        yield [_record(*pair, score) for pair, score in zip(pairs, scores, strict=True)]
        first += len(pairs)


def _records(
    lines: list[str], translations: list[Translation], first: int, with_alternatives: bool
) -> list[Record]:
    warn_about(translations, range(first, first + len(lines)))
    return [
        _record(line, each.text, each.score)
        | ({"alternatives": [a._asdict() for a in each.alternatives]} if with_alternatives else {})
        for line, each in zip(lines, translations, strict=True)
    ]


def _record(source: str, translation: str, score: float) -> Record:
    return {"source": source, "translation": translation, "score": score}


def write_answers(
    slices: Iterable[list[Record]], sink: IO[bytes], key: str | None, total: int | None
) -> None:
    """One key of each record, or without a key all of it as JSON."""
    # At a prompt, or among the answers themselves, a bar would only be in the way.
    is_watched = sink.isatty() or (total is None and sys.stdin.isatty())
    stage, done = "Scoring" if key == "score" else "Translating", 0
    with StageDisplay() as display:
        for records in slices:
            texts = (_plain(each[key]) if key else _json_line(each) for each in records)
            sink.write("".join(f"{text}\n" for text in texts).encode())
            sink.flush()
            done += len(records)
            if not is_watched and QUIET_LINES <= done != total:
                display.show(Advanced(stage, done, total, "lines"))


def _plain(value: str | float) -> str:
    return value if isinstance(value, str) else f"{value:.6f}"  # which `sort -n` can read


def _json_line(record: Record) -> str:
    # JSON allows these three in a string, but some readers end a line at them.
    escapes = {ord(each): f"\\u{ord(each):04x}" for each in "\x85\u2028\u2029"}
    return json.dumps(record, ensure_ascii=False).translate(escapes)
