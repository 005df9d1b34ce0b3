"""Chooses the source and the target column of a table or of records, by headings and by cells."""

import logging
from collections.abc import Sequence

from mtrain.formats.columns import (
    Wanted,
    choose_columns,
    find_sides,
    find_sides_loosely,
    is_translation_heading,
    role_of,
)
from mtrain.formats.labels import in_order, label_columns
from mtrain.formats.rows import SettingNeeded, listed
from mtrain.formats.samples import Sample

log = logging.getLogger(__name__)


def choose_sides(sample: Sample, wanted: Wanted, table: str) -> tuple[int, int]:
    """The numbers of the two columns. Without headings, no columns may be wanted."""
    languages = wanted.languages
    is_open = not wanted.columns and not wanted.is_legacy  # whether the cells have a say
    labels = label_columns(sample, languages) if is_open else []
    others = [at for at in range(len(sample.names)) if at not in labels]
    names = [sample.names[at] for at in others]
    nested = [name for name in names if name.startswith("translation.")]
    if not wanted.columns and find_sides(nested, languages):
        chosen = choose_columns(nested, None, languages, table)
    elif not is_open or len(names) < 2 or find_sides(names, languages):
        chosen = choose_columns(names, wanted.columns, languages, table)
    elif labelled := _labelled_sides(sample, labels, languages):
        return labelled
    elif loosely := find_sides_loosely(names, languages):
        chosen = loosely
    elif referenced := _source_and_reference(sample):
        return referenced
    else:
        if any(names):  # this refuses headings such as `id` or `French`
            choose_columns(nested or names, None, languages, table)
        return _first_two(sample, others, languages, table)
    source, target = (others[names.index(name)] for name in chosen)
    if any(names.count(name) > 1 for name in chosen):
        raise SettingNeeded(
            f"{table} repeats a heading; it has {listed(sample.names)}. Number the source and the "
            "target from 0, as in",
            columns=[source, target],
        )
    return source, target


def _labelled_sides(
    sample: Sample, labels: Sequence[int], languages: tuple[str, str]
) -> tuple[int, int] | None:
    """If each text has a label, the labels take the place of headings."""
    texts = [at for at in sample.text_columns() if at not in labels]
    if len(labels) == len(texts) > 2:
        tags = [sample.columns[at][0] for at in labels]
        texts = [texts[tags.index(tag)] for tag in find_sides(tags, languages) or ()]
    else:
        texts = in_order(sample, texts)
    is_labelled = len(labels) > 1 or (labels and not any(sample.names))
    return (texts[0], texts[1]) if is_labelled and len(texts) == 2 else None


def _source_and_reference(sample: Sample) -> tuple[int, int] | None:
    """The headings of a test set. Beside other text, `reference` may say where a string is used."""
    texts = sample.text_columns()
    sources = [at for at in texts if role_of(sample.names[at]) == "source"]
    references = [at for at in texts if sample.names[at].lower() in ("reference", "ref")]
    return (sources[0], references[0]) if len(texts) == 2 and sources and references else None


def _first_two(
    sample: Sample, candidates: list[int], languages: tuple[str, str], table: str
) -> tuple[int, int]:
    """Guess the first two columns, unless the cells show that two others could be meant."""
    filled = [at for at in candidates if sample.names[at] or any(sample.columns[at])]
    is_in_margin = filled[1:] and filled[0] != candidates[0]  # as in a sheet that starts at B2
    source, target = (filled if is_in_margin else candidates)[:2]
    texts = [at for at in sample.text_columns() if at in candidates]
    if len(texts) >= 2 and texts[:2] != [source, target]:
        raise _which_two_error(sample, texts, "its first two columns are not both text", table)
    has_header = any(sample.names)
    is_in_doubt = len(texts) > 2 and not is_translation_heading(sample.names[target])
    if is_in_doubt and (has_header or sample.with_header()):
        raise _which_two_error(sample, texts, f"{len(texts)} of its columns hold text", table)
    if has_header or is_in_doubt:
        first, second = (listed([sample.names[at] or f"column {at}"]) for at in (source, target))
        log.warning(
            f"{table}: taking {first} as {languages[0]} and {second} as {languages[1]}. If that is "
            "wrong, head the columns with their languages, or set `columns: [SOURCE, TARGET]`."
        )
    return source, target


def _which_two_error(sample: Sample, texts: list[int], reason: str, table: str) -> SettingNeeded:
    sample = sample if any(sample.names) else sample.with_header() or sample
    pair = sample.likely_pair(texts)
    names = [sample.names[at] for at in pair]
    start = sample.names if any(sample.names) else [cells[0] for cells in sample.columns]
    return SettingNeeded(
        f"{table} has no headings for the two languages, and {reason}: it starts with "
        f"{listed(start)}. Say which are the source and the target, as in",
        columns=names if all(name and sample.names.count(name) == 1 for name in names) else pair,
    )
