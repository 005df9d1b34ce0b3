"""Opens a Hugging Face dataset: a local folder, one on the hub, or its copy in the cache."""

import csv
import errno
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import chain
from pathlib import Path
from typing import Any

from mtrain.config.corpora import HubCorpus
from mtrain.errors import InputError, RunError
from mtrain.filesystem import temporary_folder
from mtrain.network import why_unreachable

log = logging.getLogger(__name__)

_HUB_SPLITS = {"train": "train", "valid": "validation", "test": "test"}

_opened: ContextVar[dict[tuple[str | None, ...], Any]] = ContextVar("opened")


@contextmanager
def opening_once() -> Iterator[None]:
    """In this block the hub is asked once for each dataset, so all splits have one revision."""
    token = _opened.set({})
    try:
        yield
    finally:
        _opened.reset(token)


@contextmanager
def open_split(corpus: HubCorpus, split: str) -> Iterator[Any]:
    """The split as a `datasets.Dataset`. It is downloaded if necessary."""
    with _builder(corpus) as builder:
        with _dataset_errors(corpus):
            builder.download_and_prepare()
            dataset = builder.as_dataset(split_of(corpus, split))
        yield dataset


def dataset_files(corpus: HubCorpus, split: str) -> list[Path]:
    """The files that a split is read from. A dataset on the hub is downloaded first."""
    if not _is_local(corpus):
        with open_split(corpus, split) as dataset:
            return [Path(each["filename"]) for each in dataset.cache_files]
    with _builder(corpus) as builder:
        by_split = builder.config.data_files or {}
        # A split such as `train[:10%]` or `train+test` is not a key, so we take all files.
        files = by_split.get(split_of(corpus, split)) or chain(*by_split.values())
        card = Path(corpus.dataset).expanduser() / "README.md"
        return [*map(Path, files), *filter(Path.is_file, [card])]


def split_of(corpus: HubCorpus, split: str) -> str:
    """The dataset's name for a split, such as `validation` for `valid`."""
    return corpus.split or _HUB_SPLITS[split]


def _is_local(corpus: HubCorpus) -> bool:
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
    return is_local


@contextmanager
def _builder(corpus: HubCorpus) -> Iterator[Any]:
    is_local = _is_local(corpus)

    import datasets  # takes seconds to import, and plain files do not need it

    datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = False  # otherwise even local files cause a request
    datasets.config.USE_PARQUET_EXPORT = False  # it asks a second server, and waits 100 s for it
    if is_local or not sys.stderr.isatty():
        datasets.disable_progress_bars()
    if not is_local:
        opened, key = _opened.get({}), (corpus.dataset, corpus.name, corpus.revision)
        if key not in opened:
            opened[key] = _hub_builder(corpus)
        yield opened[key]
        return
    # A local folder gets a temporary cache, because the shared cache does not notice all edits.
    with temporary_folder() as temporary:
        folder = str(Path(corpus.dataset).expanduser().resolve())
        with _dataset_errors(corpus):
            builder = datasets.load_dataset_builder(folder, corpus.name, cache_dir=str(temporary))
        yield _with_cells_as_typed(builder)


def _hub_builder(corpus: HubCorpus) -> Any:
    import datasets

    # We read CSV in our own way, so its rows must not share a cache with other programs.
    csv_cache = str(Path(datasets.config.HF_DATASETS_CACHE, "mtrain"))
    if cause := _why_unreachable(corpus):
        return _cached_builder(corpus, [csv_cache, None], cause)
    with _dataset_errors(corpus):
        builder = datasets.load_dataset_builder(
            corpus.dataset, corpus.name, revision=corpus.revision
        )
        if builder.name == "csv":  # its class knows the files, so this asks the hub nothing
            names = ("dataset_name", "hash", "base_path", "repo_id", "info")
            same = {name: getattr(builder, name) for name in names}
            builder = type(builder)(csv_cache, config_name=builder.config.name, **same)
    return _with_cells_as_typed(builder)


def _with_cells_as_typed(builder: Any) -> Any:
    """By default, pandas reads `null` as a missing cell, and `"` in TSV as a quote."""
    if builder.name == "csv":
        builder.config.na_filter = False
        if builder.config.sep == "\t":
            builder.config.quoting = csv.QUOTE_NONE
    return builder


def _why_unreachable(corpus: HubCorpus) -> str | None:
    import datasets

    if datasets.config.HF_HUB_OFFLINE:
        return "HF_HUB_OFFLINE or HF_DATASETS_OFFLINE is set"
    card = f"datasets/{corpus.dataset}/resolve/main/README.md"
    return why_unreachable(datasets.config.HF_ENDPOINT, card)


def _cached_builder(corpus: HubCorpus, caches: list[str | None], cause: str) -> Any:
    import datasets

    was_offline, datasets.config.HF_HUB_OFFLINE = datasets.config.HF_HUB_OFFLINE, True
    try:
        for cache in caches:
            # These two errors say that the cache lacks the dataset, or this `name` of it.
            with _dataset_errors(corpus), suppress(ConnectionError, ValueError):
                builder = datasets.load_dataset_builder(
                    corpus.dataset, corpus.name, cache_dir=cache
                )
                if _may_be_revision(builder.hash, corpus.revision):
                    log.warning(
                        f"{cause}, so the newest cached copy of {corpus.dataset} is read (commit "
                        f"{builder.hash[:7]})."
                    )
                    return builder
    finally:
        datasets.config.HF_HUB_OFFLINE = was_offline
    raise RunError(
        f"data: cannot load the dataset {corpus.dataset}: {cause}, and the cache has no copy for "
        "this `name` and `revision`. Check the network, or use a local folder."
    )


def _may_be_revision(commit: str, revision: str | None) -> bool:
    """Only the hub knows which commit a branch or a tag means."""
    is_commit = re.fullmatch(r"[0-9a-f]{7,40}", revision or "")
    return not is_commit or commit.startswith(is_commit[0])


@contextmanager
def _dataset_errors(corpus: HubCorpus) -> Iterator[None]:
    from huggingface_hub.errors import LocalEntryNotFoundError  # an interrupted download

    try:
        yield
    except Exception as error:  # each file format and library has its own error types
        reason = error.__cause__ or error
        if isinstance(reason, MemoryError) or getattr(reason, "errno", None) == errno.ENOSPC:
            raise reason from None
        problem = f"cannot load the dataset {corpus.dataset}: {str(reason).strip().rstrip('.')}."
        is_wrong_request = isinstance(error, FileNotFoundError | ValueError | RuntimeError)
        is_offline = isinstance(reason, LocalEntryNotFoundError)
        if _is_local(corpus) or (is_wrong_request and not is_offline):
            raise InputError(f"{problem} Check `dataset`, `name` and `split`.") from None
        raise RunError(f"data: {problem} Check the network, or use a local folder.") from None
