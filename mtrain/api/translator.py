"""`mtrain translate` as a class."""

import logging
import os
import re
import reprlib
from collections.abc import Iterable, Sequence
from itertools import repeat
from pathlib import Path
from typing import Any, Literal, overload

from mtrain.documents.review import TextResult, count_results
from mtrain.engines.loading import DirectionOptions, ModelSpec, find_models
from mtrain.errors import InputError
from mtrain.files import PathLike
from mtrain.formats.structures import check_format
from mtrain.reports.review_page import write_review
from mtrain.translation.options import TranslateOptions, check_options, takes_options
from mtrain.translation.outlook import Outlook
from mtrain.translation.pipeline import LoadedModel, Pipeline
from mtrain.translation.plan import Planner
from mtrain.translation.segments import as_units
from mtrain.translation.translations import Alternative, Record, record_of, results_of, warn_about
from mtrain.translation.whole_files import DocumentTranslator, read_original

log = logging.getLogger(__name__)

_LANGUAGES = tuple(DirectionOptions.model_fields)


class Translator:
    """Translates text with a trained model. Make one with `Translator.load`.

    The keywords of the `translate` methods are the options of `mtrain translate`, such as
    `beam=1`. A glossary may also be a dict. An option that is None keeps its default.
    """

    def __init__(self, spec: ModelSpec) -> None:
        self._spec, self._model = spec, LoadedModel.of(spec)
        self._pipelines: dict[tuple[str, str], Pipeline] = {}  # by direction

    @classmethod
    def load(
        cls,
        ckpt: PathLike | Sequence[PathLike],
        *,
        device: str | None = None,
        threads: int | None = None,
        engine: str | None = None,
        int8: bool = False,
        source_lang: str | None = None,
        target_lang: str | None = None,
    ) -> "Translator":
        """Load a run, model or exported folder, or "hf:ORG/NAME". A list is an ensemble.

        For a model with several directions, give the languages here or in each call.
        """
        ckpts = list(map(Path, [ckpt] if isinstance(ckpt, str | os.PathLike) else ckpt))
        spec = find_models(ckpts, device=device, threads=threads, engine=engine, int8=int8)
        return cls(spec.towards(source_lang, target_lang) if source_lang or target_lang else spec)

    @overload
    def translate(
        self,
        lines: Iterable[str],
        *,
        n_best: None = None,
        json: Literal[False] = False,
        **options: Any,
    ) -> list[str]: ...

    @overload
    def translate(
        self, lines: Iterable[str], *, n_best: int, json: Literal[False] = False, **options: Any
    ) -> list[list[Alternative]]: ...

    @overload
    def translate(
        self, lines: Iterable[str], *, json: Literal[True], **options: Any
    ) -> list[Record]: ...

    @takes_options(DirectionOptions, TranslateOptions)
    def translate(
        self,
        lines: Iterable[str],
        *,
        n_best: int | None = None,
        json: bool = False,
        min_quality: float | None = None,
        **options: Any,
    ) -> list[str] | list[list[Alternative]] | list[Record]:
        """One translation for each line, in order, or with `n_best` a list of scored ones.

        With `json`, each line gets the dict that `--json` prints, with its quality and warnings.
        """
        units = as_units(_listed(lines))
        spec, pipeline = self._towards(*(options.pop(key, None) for key in _LANGUAGES))
        if n_best and min_quality is not None and not json:
            raise InputError("min_quality does not choose among n_best. Add json=True.")
        checked = check_options(spec, n_best=n_best, min_quality=min_quality, **options)
        translations = pipeline.translate(units, checked)
        warn_about(translations, units)
        results = results_of(units, translations)
        _log_outlook(results, spec)
        if json:
            return list(map(record_of, results, translations, repeat(bool(n_best))))
        if n_best is None:
            return [each.text for each in results]
        return [each.alternatives for each in translations]

    def score(
        self,
        lines: Iterable[str],
        translations: Iterable[str],
        *,
        batch_size: int | None = None,
        length_penalty: float | None = None,
        source_lang: str | None = None,
        target_lang: str | None = None,
    ) -> list[float]:
        """The model's score for each line's translation. The best is 0."""
        lines, translations = _listed(lines), _listed(translations, "translations")
        if len(lines) != len(translations):
            raise InputError(
                f"There are {len(lines)} lines but {len(translations)} translations. Give one "
                "translation for each line."
            )
        spec, pipeline = self._towards(source_lang, target_lang)
        options = check_options(spec, batch_size=batch_size, length_penalty=length_penalty)
        return pipeline.score(list(zip(lines, translations, strict=True)), options)

    @takes_options(DirectionOptions, TranslateOptions)
    def translate_file(
        self,
        input: PathLike,
        output: PathLike,
        *,
        format: str | None = None,
        report: PathLike | None = None,
        overwrite: bool = False,
        min_quality: float | None = None,
        **options: Any,
    ) -> dict[str, int]:
        """Translate a document, or a folder of them. The default format follows the file's ending.

        An existing output is updated: what a person wrote there stays, unless you `overwrite` it.
        Return how many texts are `kept`, `new`, `changed`, `removed` and `outdated`. Of those that
        were translated, it counts how many came from the `memory`, from the `model` or are a
        `copy`, and how many are `warned` about or `held_back`. In a folder, an error is raised
        after all other files are written.
        """
        source, target, page = Path(input), Path(output), Path(report) if report else None
        format = format and check_format(format)
        spec, pipeline = self._towards(*(options.pop(key, None) for key in _LANGUAGES))
        checked = check_options(spec, min_quality=min_quality, marks_unsure=bool(page), **options)
        planner = Planner(spec, checked, format, page, overwrite)
        translator = DocumentTranslator(spec, lambda: pipeline, checked)
        if source.is_dir():
            folder = planner.folder(source, target)
            done, access = translator.translate_folder(folder), folder.access
        else:
            one = planner.file(source, target)
            original = read_original(source, one.format)
            done, access = translator.translate_into(original, target, one), one.access
        write_review(done.to_replace(page), done.results, spec, checked, access)
        _log_outlook(done.results, spec)
        done.raise_failures()
        return count_results(done.results) | done.summary.counts

    def _towards(self, source: str | None, target: str | None) -> tuple[ModelSpec, Pipeline]:
        spec = self._spec.towards(source, target)
        if spec.card.languages not in self._pipelines:
            self._pipelines[spec.card.languages] = self._model.pipeline(spec.card)
        return spec, self._pipelines[spec.card.languages]


def _log_outlook(results: Sequence[TextResult], spec: ModelSpec) -> None:
    if log.isEnabledFor(logging.INFO) and (sentence := Outlook.of(results).sentence(spec.card)):
        log.info(sentence)


def _listed(texts: Iterable[str], name: str = "lines") -> list[str]:
    if isinstance(texts, str):
        raise TypeError("Translator takes a list of lines: write [text]")
    listed = list(texts)
    for index, text in enumerate(listed):
        if not isinstance(text, str):
            raise InputError(
                f"{name}[{index}] is {reprlib.repr(text)}, not a string. Write a missing text "
                'as "".'
            )
        if half := re.search("[\ud800-\udfff]", text):
            raise InputError(
                f"{name}[{index}] holds the lone surrogate {half[0]!r}, which is no character. "
                "Check how this text was decoded or cut."
            )
    return listed
