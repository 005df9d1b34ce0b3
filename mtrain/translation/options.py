"""The options of translating, declared once for the command line, Python and suites.

To add an option, add a field to `TranslateOptions`. It becomes a flag of `mtrain translate` and
`mtrain evaluate`, a keyword of `Translator` and `evaluate`, and a key of a suite.
"""

import inspect
import os
from collections.abc import Callable, Mapping
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, Any, ParamSpec, Self, TypeVar, get_type_hints

from pydantic import BeforeValidator, Field, InstanceOf
from pydantic.fields import FieldInfo

from mtrain.config.parsing import flag, with_options
from mtrain.config.schema import DecodeConfig
from mtrain.config.values import Count, Location, Section, Seed, as_list, option
from mtrain.corpus.folders import text_files
from mtrain.engines.engine import SearchOptions
from mtrain.engines.loading import ModelSpec
from mtrain.errors import InputError
from mtrain.languages import LanguagePair
from mtrain.memory.store import TranslationMemory
from mtrain.storage.cards import ModelCard
from mtrain.storage.directions import STEPS, Step
from mtrain.text.glossary import Glossary
from mtrain.text.replacing import Table
from mtrain.translation.outlook import require_estimate

SAMPLING_OPTIONS = ("temperature", "top_p", "seed")

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Annotate = Callable[[str, Any, FieldInfo], Any]
File = Annotated[
    Location, BeforeValidator(lambda x: os.fspath(x) if isinstance(x, os.PathLike) else x)
]
Files = Annotated[tuple[File, ...], BeforeValidator(as_list)]


class TranslateOptions(DecodeConfig):
    """A model's `decode` section gives the defaults of the options that are inherited here."""

    sample: bool = option(False, "Draw each token at random, with no search.")
    temperature: Annotated[float, Field(ge=0.001, le=100)] = option(
        1.0, "For --sample; lower is more careful. Default: 1."
    )
    top_p: Annotated[float, Field(gt=0, le=1)] = option(
        1.0, "For --sample: only the likeliest tokens that make up this share."
    )
    # This is sacreBLEU's seed, so that `evaluate` draws the same resamples as it does.
    seed: Seed = option(12345, "The seed of all random draws. Default: 12345.")
    raw: bool = option(False, "Give each line to the model as it is, and print what it writes.")
    split_sentences: bool = option(True, "Translate sentence by sentence. Default: yes.")
    glossary: File | None = option(
        None, "A TSV, CSV, Excel or TBX file of source terms and the target terms to use."
    )
    memory: Files = option((), "Approved translations to use: TMX, PO, XLIFF, TSV...", "CORPUS")
    keep_placeholders: bool = option(True, "Keep {name}, %s, tags and URLs. Default: yes.")


class PipelineOptions(TranslateOptions):
    """The options of one call, checked against a model, and with their files read."""

    n_best: Annotated[Count, Field(le=1000)] = 1
    terms: InstanceOf[Glossary] | None = None
    memories: tuple[InstanceOf[TranslationMemory], ...] = ()  # the one that wins comes first
    skipped_steps: tuple[Step, ...] = ()  # all with `raw`
    replacements: Table = ()  # the model's, unless the text has had them already
    private_memory: bool = False  # the caller may learn no more of them than its own translations
    is_test: bool = False  # so the model's own memory answers no segment
    min_quality: Annotated[float, Field(ge=0, le=100)] | None = None
    rates_words_only: bool = False  # in a document, no reader sees the placeholders as they are
    marks_unsure: bool = False  # whether to find the words that the model is least sure of
    reviews_all: bool = False  # whether each alternative is rated and checked, as the first is

    def uses(self, step: Step) -> bool:
        return step not in self.skipped_steps

    def without(self, steps: tuple[Step, ...]) -> Self:
        skipped = (*self.skipped_steps, *steps)
        splits = self.split_sentences and "splitting" not in steps
        return self.model_copy(update={"skipped_steps": skipped, "split_sentences": splits})

    def files(self, languages: LanguagePair) -> list[Path]:
        """What the options make a command read."""
        memories = (path for each in self.memory for path in text_files(each, languages))
        return [*filter(None, [self.glossary]), *filter(Path.is_file, self.memory), *memories]

    @property
    def search(self) -> SearchOptions:
        return SearchOptions(
            self.beam,
            self.length_penalty,
            self.batch_size,
            self.sample,
            self.temperature,
            self.top_p,
            self.raw,
        )


def default_options(card: ModelCard, raw: bool = False) -> PipelineOptions:
    options = PipelineOptions(
        **dict(card.decode),
        raw=raw,
        replacements=card.source_replacements,
        split_sentences=card.reads_sentences,
        keep_placeholders=not raw,
    )
    return options.without(STEPS if raw else card.skipped_steps)


def check_options(spec: ModelSpec, glossary: Any = None, **given: Any) -> PipelineOptions:
    """None stands for an option that was left out. A glossary is a path or a mapping of terms."""
    options = with_options(default_options(spec.card, given.get("raw") is True), **given)
    named = {name for name, value in given.items() if value is not None}
    if options.min_quality is not None:
        require_estimate(spec, "--min-quality")
    if options.sample:
        if "beam" in named and options.beam > 1:
            raise InputError("--sample draws one token at a time, with no beam. Leave out --beam.")
        if glossary is not None:
            raise InputError("--glossary needs a beam search. Leave out --sample.")
    elif idle := [name for name in SAMPLING_OPTIONS if name in named]:
        raise InputError(f"{flag(idle[0])} only changes sampling. Add --sample.")
    elif "beam" in named and options.n_best > options.beam:
        raise InputError(
            f"--n-best {options.n_best} needs a beam that wide, and --beam is {options.beam}. "
            "Raise --beam, or leave it out."
        )
    if spec.engine == "ctranslate2" and (options.sample or glossary is not None):
        lack = "seed each line's draws" if options.sample else "make its search write a term"
        raise InputError(
            f"{flag('sample' if options.sample else 'glossary')}: CTranslate2 can't {lack}. Use "
            "the torch engine, with a run or model folder."
        )
    beam = 1 if options.sample else max(options.beam, options.n_best)
    if options.memory or (spec.card.memory_sha256 and not options.raw):
        from mtrain.translation.memories import open_memories  # late: it loads all the readers

        memories = open_memories(options.memory, spec, with_own=not options.raw)
        options = with_options(options, memories=memories)
    if glossary is None:
        return with_options(options, beam=beam)
    from mtrain.translation.glossary_file import read_glossary  # late: it loads the table readers

    source = glossary if isinstance(glossary, Mapping) else Path(glossary)
    terms = read_glossary(source, spec.card)
    file = source if isinstance(source, Path) else None
    return with_options(options, beam=beam, glossary=file, terms=terms)


def takes_options(
    *sections: type[Section], annotate: Annotate = lambda name, kind, field: kind | None
) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """Limit a function's `**options` to some sections' fields, and list those in its signature.

    Typer and `help` read that signature. `annotate` turns a field's name, type and
    declaration into its annotation.
    """
    keyword = partial(inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY, default=None)
    types = {name: kind for each in sections for name, kind in get_type_hints(each).items()}
    keywords = [
        keyword(name, annotation=annotate(name, types[name], field))
        for section in sections
        for base in section.__mro__  # a section's own fields come before those it inherits
        for name in inspect.get_annotations(base)
        if (field := section.model_fields.get(name))
    ]

    def decorate(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        own = inspect.signature(function)
        *named, _options = own.parameters.values()
        signature = own.replace(parameters=[*named, *keywords])

        @wraps(function)
        def checked(*arguments: Arguments.args, **given: Arguments.kwargs) -> Result:
            signature.bind(*arguments, **given)  # raises TypeError for an unknown keyword
            return function(*arguments, **given)

        checked.__signature__ = signature  # type: ignore[attr-defined]
        checked.__annotations__ = {p.name: p.annotation for p in signature.parameters.values()}
        return checked

    return decorate
