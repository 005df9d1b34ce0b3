"""The summary that a run prints at its start, and the longer report of a dry run."""

import re
from collections.abc import Sequence

import numpy as np

from mtrain.batches.corpus_cache import Counts, Example, PreparedData
from mtrain.batches.mixture import Changes, Mixture, repeats_of
from mtrain.config.corpora import DEMO_NOTICE
from mtrain.config.schema import Config
from mtrain.copying.reserved import ANY_TOKEN, GROUP_SIZE
from mtrain.corpus.ranges import JOINED
from mtrain.corpus.spelling.survey import Spelling
from mtrain.errors import shortened
from mtrain.reports.terminal import visible
from mtrain.reports.text_tables import plain_table
from mtrain.storage.cards import Origin
from mtrain.text.tokenizer import RESERVED, Ids, Tokenizer, spell, tidy_spaces

MAX_SHOWN_CHARACTERS = 200
MAX_SHOWN_FILES = 20  # and findings; report.html has all
SHOWN_PAIRS = 6  # as the model gets them, of all directions; but at least two of each
DRAWN_PAIRS = 200  # of each direction, so that some of them are changed
TOKEN_GROUPS = ("number", "tag", "value", "sign")  # of the reserved tokens
_NEXT_LINE = "\n" + " " * 12  # of one row of the summary
PERCENTILES = {"shortest": 0, "median": 50, "90%": 90, "99%": 99, "longest": 100}


def describe_run(
    config: Config, data: PreparedData, model: str, choices: Sequence[str] = ()
) -> str:
    """The summary that is shown before training starts."""
    first = data.stats.first_rows[0].row  # shows whether source and target are swapped
    rows = {
        f"from {config.data.source_lang}": _shortened(first.source),
        f"to {config.data.target_lang}": _shortened(first.target),
    }
    rows |= {split: describe_counts(counts, split) for split, counts in data.counts.items()}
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
    """What fine-tuning starts from, and what became of its vocabulary."""
    before, now = set(base.vocabulary()), data.tokenizer.vocabulary()
    text = f"Fine-tuning {config.train.init_from}, with its shape and its tokenizer."
    if origin:
        revision = f"revision {origin.revision[:7]}; " if origin.revision else ""
        licence = origin.describe_license()
        text = f"Fine-tuning {config.train.init_from} ({revision}licence: {licence})."
    added = [piece for piece in now if piece not in before]
    if config.tokenizer.trim:
        text += f" Kept {len(now) - len(added):,} of its {len(before):,} subwords."
    if added:
        shown = _shortened(visible(" ".join(added)))
        text += f" Added {len(added):,} characters and subwords that it lacks: {shown}"
    return text


def describe_data(config: Config, data: PreparedData, changes: Changes | None = None) -> str:
    """The report of a dry run: first pairs, counts, lengths, spelling and dropped rows.

    With the `changes` that training makes, it also shows pairs as the model will get them.
    """
    languages = config.data.languages
    sections = {
        "First pairs, as read": _describe_rows(data.stats.first_rows),
        "Rows": _count_table(data.counts),
        "Subwords in the training pairs": _length_table(data, languages),
        "Characters of each file, besides A to Z and 0 to 9": _describe_files(data.stats.spelling),
        "Spelling": _describe_findings(data.stats.spelling),
    }
    for reason, rows in data.stats.dropped_examples.items():
        if reason != "held_out":
            total = sum(counts.dropped.get(reason, 0) for counts in data.counts.values())
            fate = "Joined with the row above" if reason == JOINED else f"Dropped as {reason}"
            sections[f"{fate} ({len(rows)} of {total:,})"] = _describe_rows(rows)
    if changes:
        sections["Pairs as the model will get them"] = _describe_batch(data, changes)
    return "\n\n".join("\n  ".join([heading, *lines]) for heading, lines in sections.items())


def _describe_epoch(data: PreparedData) -> str:
    lines = []
    for subset, repeats in zip(data.subsets, repeats_of(data.subsets), strict=True):
        kind = "synthetic pairs" if subset.is_synthetic else "pairs"
        shares = (f"{n:,} {kind} × {round(x * repeats, 2):g}" for n, x in subset.pairs.weights)
        lines.append(f"{subset.languages}: " * (len(data.subsets) > 1) + " + ".join(shares))
    return _NEXT_LINE.join(lines)


def describe_counts(counts: Counts, split: str = "") -> str:
    reasons = ", ".join(f"{n:,} {reason.replace('_', ' ')}" for reason, n in counts.dropped.items())
    return f"{counts.kept:,} {'sentences' if split == 'text' else 'pairs'}" + (
        f" of {counts.read:,} ({reasons})" if reasons else ""
    )


def _describe_rows(examples: list[Example]) -> list[str]:
    lines = []
    for row, languages in examples:
        lines += [f"{row.file}, line {row.line}", *_describe_pair(row[:2], languages)]
    return lines


def _describe_pair(texts: tuple[str, str], languages: tuple[str, str]) -> list[str]:
    width, sides = max(map(len, languages)), zip(languages, texts, strict=True)
    return [f"  {language:<{width}}  {_shortened(text)}".rstrip() for language, text in sides]


def _describe_batch(data: PreparedData, changes: Changes) -> list[str]:
    """For each direction, one pair that stays as it is and some that are changed."""
    mixture, tokenizer, lines, first = Mixture(data.subsets, changes), data.tokenizer, [], 0
    for subset in data.subsets:
        size = len(subset.pairs)
        indices = np.arange(0, size, -(-size // DRAWN_PAIRS))
        as_read = set(subset.pairs.select(indices).decode(tokenizer))
        batch = mixture.batch(first + indices, epoch=0, number=0)
        found: dict[bool, list[tuple[Ids, Ids]]] = {True: [], False: []}  # by whether it is as read
        for ids, texts in zip(batch.lists(), batch.decode(tokenizer), strict=True):
            found[texts in as_read].append(ids)
        count = max(2, SHOWN_PAIRS // len(data.subsets))
        chosen = [("as read", ids) for ids in found[True][: max(1, count - len(found[False]))]]
        chosen += (("changed", ids) for ids in found[False][: count - len(chosen)])
        for label, (source, target) in chosen:
            shown = _readable(source, tokenizer), _readable(target, tokenizer)
            lines.append(f"synthetic, {label}" if subset.is_synthetic else label)
            lines += _describe_pair(shown, subset.languages)
        first += size
    return lines


def _readable(ids: Ids, tokenizer: Tokenizer) -> str:
    """The text of an encoded side, with its tags and reserved tokens by name."""
    names = tokenizer.tags | {"⟨near match⟩": tokenizer.end}  # one follows its source's end token
    tags = {token: f" {name} ".encode() for name, token in names.items()}
    spelt = b"".join(tags.get(token) or spell(tokenizer, [token]) for token in ids[:-1])

    def name(token: re.Match[str]) -> str:
        group, number = divmod(RESERVED.index(token[0]), GROUP_SIZE)
        return f"⟨{TOKEN_GROUPS[group]} {number}⟩"

    return visible(ANY_TOKEN.sub(name, tidy_spaces(spelt.decode(errors="replace"))))


def _describe_files(spelling: Spelling) -> list[str]:
    return _first_lines(
        [f"{x.name} ({x.language}, {x.split}): {x.characters or 'none'}" for x in spelling.files]
    )


def _describe_findings(spelling: Spelling) -> list[str]:
    lines = _first_lines(spelling.findings) or ["Nothing stands out."]
    if spelling.replace_line:
        lines += ["For one spelling, write under data:", f"  {spelling.replace_line}"]
    return lines


def _first_lines(lines: list[str]) -> list[str]:
    more = len(lines) - MAX_SHOWN_FILES
    return [*map(visible, lines[:MAX_SHOWN_FILES]), *[f"and {more:,} more"] * (more > 0)]


def _shortened(text: str) -> str:
    return shortened(text, MAX_SHOWN_CHARACTERS)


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
    cells = [[label, *(f"{number:,}" for number in numbers)] for label, numbers in rows.items()]
    return plain_table([["", *headings], *cells]).splitlines()
