"""The public face of translating."""

import os
from collections.abc import Iterable
from pathlib import Path

from mtrain.config.loading import with_options
from mtrain.config.schema import Hardware
from mtrain.translation.pipeline import Pipeline, warn_about


class Translator:
    """Translates text with a trained model. Make one with `Translator.load`."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline

    @classmethod
    def load(
        cls, ckpt: str | os.PathLike[str], *, device: str | None = None, threads: int | None = None
    ) -> "Translator":
        """Load a run folder's best model, or a model folder."""
        hardware = with_options(Hardware(), device=device, threads=threads)
        return cls(Pipeline.load(Path(ckpt), hardware))

    def translate(
        self,
        lines: Iterable[str],
        *,
        beam: int | None = None,
        batch_size: int | None = None,
        length_penalty: float | None = None,
        max_length: int | None = None,
    ) -> list[str]:
        """One translation for each line, in order. Options default to those stored in the model."""
        if isinstance(lines, str):
            raise TypeError("translate takes a list of lines: write translate([text])")
        options = with_options(
            self._pipeline.model.card.decode,
            beam=beam,
            batch_size=batch_size,
            length_penalty=length_penalty,
            max_length=max_length,
        )
        translations = self._pipeline.translate(list(lines), options)
        warn_about(translations)
        return [translation.text for translation in translations]
