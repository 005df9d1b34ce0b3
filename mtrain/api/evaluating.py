"""`mtrain evaluate` as a function."""

import os
from collections.abc import Sequence
from pathlib import Path

from mtrain.config.loading import with_options
from mtrain.config.schema import Hardware
from mtrain.evaluation.results import Evaluation
from mtrain.evaluation.systems import Request, run_evaluation
from mtrain.files import PathLike


def evaluate(
    *,
    ckpt: PathLike | Sequence[PathLike] = (),
    hypothesis: PathLike | Sequence[PathLike] = (),
    source: PathLike | None = None,
    reference: PathLike | Sequence[PathLike] = (),
    target_lang: str | None = None,
    tokenize: str | None = None,
    lowercase: bool = False,
    min_bleu: float | None = None,
    min_chrf: float | None = None,
    beam: int | None = None,
    batch_size: int | None = None,
    length_penalty: float | None = None,
    max_length: int | None = None,
    device: str | None = None,
    threads: int | None = None,
) -> Evaluation:
    """Score as `mtrain evaluate` does. A failed gate makes `passed` false and raises nothing."""
    request = Request(
        ckpts=_paths(ckpt),
        hypotheses=_paths(hypothesis),
        source=None if source is None else Path(source),
        references=_paths(reference),
        target_lang=target_lang,
        tokenize=tokenize,
        lowercase=lowercase,
        floors={"bleu": min_bleu, "chrf": min_chrf},
        hardware=with_options(Hardware(), device=device, threads=threads),
        decoding={
            "beam": beam,
            "batch_size": batch_size,
            "length_penalty": length_penalty,
            "max_length": max_length,
        },
    )
    return run_evaluation(request)


def _paths(given: PathLike | Sequence[PathLike] | None) -> list[Path]:
    return [Path(given)] if isinstance(given, str | os.PathLike) else list(map(Path, given or ()))
