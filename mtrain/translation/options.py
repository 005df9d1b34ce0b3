"""How one call translates: the model's `decode` section, and what can be asked for beside it."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, InstanceOf

from mtrain.config.loading import flag, with_options
from mtrain.config.schema import DecodeConfig
from mtrain.config.values import Count, Seed
from mtrain.engines.engine import SearchOptions
from mtrain.engines.loading import ModelChoice
from mtrain.errors import InputError
from mtrain.files import PathLike
from mtrain.text.glossary import Glossary

SAMPLING_OPTIONS = ("temperature", "top_p", "seed")


class TranslateOptions(DecodeConfig):
    n_best: Annotated[Count, Field(le=1000)] = 1
    sample: bool = False
    temperature: Annotated[float, Field(ge=0.001, le=100)] = 1.0
    top_p: Annotated[float, Field(gt=0, le=1)] = 1.0
    seed: Seed = 12345  # as in `evaluate`, so that both draw the same
    split_sentences: bool = False
    glossary: InstanceOf[Glossary] | None = None
    keep_placeholders: bool = False

    @property
    def search(self) -> SearchOptions:
        return SearchOptions(
            **{each.name: getattr(self, each.name) for each in fields(SearchOptions)}
        )


def choose_options(
    choice: ModelChoice, glossary: PathLike | Mapping[str, str] | None = None, **given: Any
) -> TranslateOptions:
    """Check the options that a user gave, where None is one that was left out."""
    options = with_options(TranslateOptions(**dict(choice.card.decode)), **given)
    named = {name for name, value in given.items() if value is not None}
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
    if choice.engine == "ctranslate2" and (options.sample or glossary is not None):
        lack = "seed each line's draws" if options.sample else "make its search write a term"
        raise InputError(
            f"{flag('sample' if options.sample else 'glossary')}: CTranslate2 can't {lack}. Use "
            "the torch engine, with a run or model folder."
        )
    beam = 1 if options.sample else max(options.beam, options.n_best)
    terms = None
    if glossary is not None:
        from mtrain.translation.terminology import read_glossary  # late: it loads the formats

        source = glossary if isinstance(glossary, Mapping) else Path(glossary)
        terms = read_glossary(source, (choice.card.source_lang, choice.card.target_lang))
    return with_options(options, beam=beam, glossary=terms)
