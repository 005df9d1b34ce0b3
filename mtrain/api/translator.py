"""The public face of translating."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypedDict, Unpack, overload

from mtrain.config.loading import with_options
from mtrain.config.schema import Hardware
from mtrain.documents.po import Catalogue
from mtrain.engines.loading import ModelChoice, choose_models
from mtrain.errors import InputError
from mtrain.files import PathLike, atomic_writer, check_destination
from mtrain.translation.options import TranslateOptions, choose_options
from mtrain.translation.pipeline import Pipeline
from mtrain.translation.results import Alternative, warn_about


class Keywords(TypedDict, total=False):
    """The options of `mtrain translate`. Those left out, or None, are the model's own."""

    beam: int | None
    batch_size: int | None
    length_penalty: float | None
    max_length: int | None
    sample: bool
    temperature: float | None
    top_p: float | None
    seed: int | None
    split_sentences: bool
    glossary: PathLike | Mapping[str, str] | None
    keep_placeholders: bool


class Translator:
    """Translates text with a trained model. Make one with `Translator.load`."""

    def __init__(self, choice: ModelChoice, hardware: Hardware) -> None:
        self._choice = choice
        self._pipeline = Pipeline.load(choice, hardware)

    @classmethod
    def load(
        cls,
        ckpt: PathLike | Sequence[PathLike],
        *,
        device: str | None = None,
        threads: int | None = None,
        engine: str | None = None,
        int8: bool = False,
    ) -> "Translator":
        """Load a run, model or exported folder, or a list of the first two as an ensemble."""
        hardware = with_options(Hardware(), device=device, threads=threads)
        ckpts = [ckpt] if isinstance(ckpt, str | os.PathLike) else ckpt
        return cls(choose_models(list(map(Path, ckpts)), engine, int8), hardware)

    @overload
    def translate(
        self, lines: Iterable[str], *, n_best: None = None, **options: Unpack[Keywords]
    ) -> list[str]: ...

    @overload
    def translate(
        self, lines: Iterable[str], *, n_best: int, **options: Unpack[Keywords]
    ) -> list[list[Alternative]]: ...

    def translate(
        self, lines: Iterable[str], *, n_best: int | None = None, **options: Unpack[Keywords]
    ) -> list[str] | list[list[Alternative]]:
        """One translation for each line, in order, or with `n_best` a list of scored ones."""
        translations = self._pipeline.translate(_listed(lines), self._options(options, n_best))
        warn_about(translations)
        if n_best is None:
            return [each.text for each in translations]
        return [each.alternatives for each in translations]

    def score(
        self,
        lines: Iterable[str],
        translations: Iterable[str],
        *,
        batch_size: int | None = None,
        length_penalty: float | None = None,
    ) -> list[float]:
        """The model's score for each line's translation. The best is 0."""
        lines, translations = _listed(lines), _listed(translations)
        if len(lines) != len(translations):
            raise InputError(
                f"There are {len(lines)} lines but {len(translations)} translations. Give one "
                "translation for each line."
            )
        options = choose_options(self._choice, batch_size=batch_size, length_penalty=length_penalty)
        return self._pipeline.score(list(zip(lines, translations, strict=True)), options)

    def translate_po(self, input: PathLike, output: PathLike, **options: Unpack[Keywords]) -> int:
        """Write a gettext file with its empty entries filled and fuzzy. Return their number."""
        chosen, glossary = self._options(options), options.get("glossary")
        terms = None if glossary is None or isinstance(glossary, Mapping) else Path(glossary)
        check_destination(Path(output), [Path(input), terms, *self._choice.files])
        catalogue = Catalogue(Path(input), self._choice.card)
        with atomic_writer(Path(output)) as stream:
            stream.write(catalogue.fill(self._pipeline, chosen, on_event=lambda _: None))
        return len(catalogue)

    def _options(self, given: Keywords, n_best: int | None = None) -> TranslateOptions:
        if unknown := given.keys() - Keywords.__optional_keys__:
            raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
        return choose_options(self._choice, n_best=n_best, **given)


def _listed(lines: Iterable[str]) -> list[str]:
    if isinstance(lines, str):
        raise TypeError("Translator takes a list of lines: write [text]")
    return list(lines)
