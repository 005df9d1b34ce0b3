"""Reading a Hugging Face dataset, from the hub or from a local folder."""

import csv
import errno
import re
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from mtrain.config.corpora import HubCorpus
from mtrain.data.columns import choose_columns
from mtrain.errors import InputError, RunError

_HUB_SPLITS = {"train": "train", "valid": "validation", "test": "test"}


def read_dataset(corpus: HubCorpus, split: str, languages: tuple[str, str]) -> list[list[str]]:
    """The source texts and the target texts. A missing cell is an empty text."""
    # A local folder gets a cache of its own: the shared one would miss some edits to it.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        table = _load(corpus, corpus.split or _HUB_SPLITS[split], scratch)
        table = table.flatten()  # `translation` becomes `translation.en` and `translation.de`
        nested = [name for name in table.column_names if name.startswith("translation.")]
        offered = nested if nested and not corpus.columns else table.column_names
        names = choose_columns(offered, corpus.columns, languages, corpus.dataset)
        return [_texts(table[name].to_pylist(), name, corpus.dataset) for name in names]


def _load(corpus: HubCorpus, split: str, scratch: str) -> Any:
    folder = Path(corpus.dataset).expanduser()
    is_local = folder.is_dir()
    if not is_local and (
        folder.exists()
        or not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", corpus.dataset)
        or folder.parent.is_dir()
    ):
        raise InputError(
            f"there is no dataset folder {corpus.dataset}. Check the path. A dataset on the hub is "
            "written OWNER/NAME, where OWNER is not a folder here."
        )
    if is_local and corpus.revision:
        raise InputError(f"{corpus.dataset} is a local folder, so it has no revision. Remove it.")

    import datasets  # takes seconds, and plain files don't need it
    from huggingface_hub.errors import LocalEntryNotFoundError  # a download that broke off

    datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = False  # or even local files are reported online
    if is_local or not sys.stderr.isatty():
        datasets.disable_progress_bars()
    open_builder = partial(
        datasets.load_dataset_builder,
        str(folder.resolve()) if is_local else corpus.dataset,
        corpus.name,
        revision=corpus.revision,
        cache_dir=scratch if is_local else None,
    )
    try:
        builder = open_builder()
        if builder.name == "csv":  # or pandas takes `null` for no text, and a TSV's `"` for quoting
            quoting = csv.QUOTE_NONE if builder.config.sep == "\t" else builder.config.quoting
            builder = open_builder(na_filter=False, quoting=quoting)
        builder.download_and_prepare()
        dataset = builder.as_dataset(split)
    except Exception as error:  # each file format and each library beneath has kinds of its own
        reason = error.__cause__ or error
        if isinstance(reason, MemoryError) or getattr(reason, "errno", None) == errno.ENOSPC:
            raise reason from None
        problem = f"cannot load the dataset {corpus.dataset}: {str(reason).strip().rstrip('.')}."
        is_wrong_request = isinstance(error, FileNotFoundError | ValueError | RuntimeError)
        if is_local or (is_wrong_request and not isinstance(reason, LocalEntryNotFoundError)):
            raise InputError(f"{problem} Check `dataset`, `name` and `split`.") from None
        raise RunError(f"data: {problem} Check the network, or use a local folder.") from None
    return dataset.with_format("arrow")[:]


def _texts(cells: list[Any], column: str, dataset: str) -> list[str]:
    for row, cell in enumerate(cells, 1):
        if cell is not None and (not isinstance(cell, str) or "\0" in cell):
            raise InputError(
                f"the dataset {dataset}, row {row}: column {column} holds {cell!r:.60}, which is "
                "not text. Name the two text columns with `columns: [SOURCE, TARGET]`."
            )
    return [cell or "" for cell in cells]
