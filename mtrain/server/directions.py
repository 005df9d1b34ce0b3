"""The directions that a server offers, each with its model and its options."""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from typing import Any

import langcodes

from mtrain.engines.engine import towards
from mtrain.engines.loading import ModelSpec, load_engine
from mtrain.errors import InputError
from mtrain.files import format_suffix
from mtrain.languages import Fit, LanguagePair, fit
from mtrain.text.directions import UNDETERMINED
from mtrain.translation.options import PipelineOptions, check_options
from mtrain.translation.pipeline import Pipeline
from mtrain.translation.segments import as_units

log = logging.getLogger(__name__)

MAX_DIRECTIONS = 500  # of one model
MULTILINGUAL_FILES = (".tmx", ".tbx", ".xlf", ".xliff")  # they name the language of each text

Specs = dict[LanguagePair, ModelSpec]


@dataclass(frozen=True, eq=False)
class Direction:
    languages: LanguagePair  # as the server lists them
    pipeline: Pipeline
    options: PipelineOptions


class Directions:
    """The first one is the main direction."""

    def __init__(self, directions: Sequence[Direction]) -> None:
        self.all = {each.languages: each for each in directions}
        self.main = directions[0]
        self.codes = list(dict.fromkeys(code for pair in self.all for code in pair))

    def targets_of(self, source: str) -> list[str]:
        return [pair.target for pair in self.all if pair.source == source]

    def sources_for(self, target: str) -> list[str]:
        return [pair.source for pair in self.all if _fits(pair.target, target)]

    def find(self, source: str, target: str) -> Direction | None:
        """The closest direction, or None if both are the same served language."""
        fitting = [x for x in self.all if _fits(x.source, source) and _fits(x.target, target)]
        if fitting:
            return self.all[min(fitting, key=lambda x: (fit(x[1], target), fit(x[0], source)))]
        if fit(source, target) is Fit.EXACT and any(_fits(each, source) for each in self.codes):
            return None
        raise self.lacks(f"{source} to {target}")

    def lacks(self, wanted: str) -> InputError:
        known = ", ".join(map(str, list(self.all)[:10])) + " and more" * (len(self.all) > 10)
        return InputError(f"This server does not translate {wanted}. It translates {known}.")


def choose_directions(models: Sequence[ModelSpec], source: str | None, target: str | None) -> Specs:
    """A direction goes to the first model whose default it is, or else to the first that has it."""
    offers = [list(_directions_of(each, source, target)) for each in models]
    chosen: Specs = {}
    for spec in [own[0] for own in offers] + [each for own in offers for each in own[1:]]:
        chosen.setdefault(LanguagePair(*map(_listed_code, spec.card.languages)), spec)
    for model in models:
        if all(each.models is not model.models for each in chosen.values()):
            raise InputError(
                f"{model.name} translates only what an earlier --ckpt does. A server has one model "
                "for each direction, and no ensembles. Leave one out."
            )
    return chosen


def load_directions(specs: Specs, given: dict[str, Any]) -> Directions:
    """`given` are `TranslateOptions`. They are checked before any model is loaded."""
    options = _options_of(specs, given)
    # OpenMP keeps helpers for each thread that has used torch, until that thread ends. With more
    # helpers than cores they all sleep between operations, which would slow the worker by a third.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(_load, specs, options).result()


def _load(specs: Specs, options: dict[LanguagePair, PipelineOptions]) -> Directions:
    engines, directions = {}, []
    for languages, spec in specs.items():
        if is_new := spec.models[0].folder not in engines:
            engines[spec.models[0].folder] = load_engine(spec)
        pipeline = Pipeline(towards(engines[spec.models[0].folder], spec.card))
        if is_new:  # so that the first caller does not wait for imports and indexes
            pipeline.translate(as_units(["a"]), options[languages])
        directions.append(Direction(languages, pipeline, options[languages]))
    return Directions(directions)


def _directions_of(model: ModelSpec, source: str | None, target: str | None) -> Iterator[ModelSpec]:
    """Those that fit the languages, where None stands for any. The model's default comes first."""
    card, pairs = model.card, [tuple(each.languages) for each in model.card.directions]
    if (origin := card.origin) and not card.training_pairs:  # a pretrained model, as it came
        listed = [(each.source, each.target) for each in origin.directions]
        pairs += permutations(origin.targets, 2) if origin.tags_both_sides else listed
    pairs = [
        (one, other)
        for one, other in dict.fromkeys(pairs)
        if UNDETERMINED not in (one, other)
        and _fits(one, source or one)
        and _fits(other, target or other)
    ]
    if len(pairs) > MAX_DIRECTIONS:
        raise InputError(
            f"{model.name} has {len(pairs):,} directions, and at most {MAX_DIRECTIONS} are served. "
            "Choose some with --source-lang or --target-lang."
        )
    # With none, the model either takes the given languages, or says what is wrong with them.
    yield from (
        (model.towards(*pair) for pair in pairs) if pairs else [model.towards(source, target)]
    )


def _options_of(specs: Specs, given: dict[str, Any]) -> dict[LanguagePair, PipelineOptions]:
    glossary, memories = given["glossary"], given["memory"] or []
    with_terms = _users_of(glossary, "glossary", specs) if glossary else []
    with_memory = {path: _users_of(path, "memory", specs) for path in memories}
    options = {}
    for languages, spec in specs.items():
        own = {
            "glossary": glossary if languages in with_terms else None,
            "memory": [path for path in memories if languages in with_memory[path]],
        }
        options[languages] = check_options(spec, **given | own)
    return options


def _users_of(path: Path, option: str, specs: Specs) -> list[LanguagePair]:
    """The directions that a glossary or a memory is for: two plain columns would fit any."""
    users, errors = [], []
    for languages in specs if format_suffix(path) in MULTILINGUAL_FILES else list(specs)[:1]:
        try:
            check_options(specs[languages], **{option: path})
            users.append(languages)
        except InputError as error:
            errors.append(error)
    if not users:
        raise errors[0]
    if len(users) < len(specs):
        log.warning(f"--{option} {path} is used only for {', '.join(map(str, users))}.")
    return users


def _listed_code(language: str) -> str:
    """`de` for `deu_Latn`, and `pt-BR` for `pt_br`, as clients expect them."""
    return langcodes.standardize_tag(language) if langcodes.tag_is_valid(language) else language


def _fits(own: str, wanted: str) -> bool:
    return fit(own, wanted) <= Fit.WIDER
