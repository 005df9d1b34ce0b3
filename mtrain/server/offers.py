"""The directions that a server offers, each with its model and its options."""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from mtrain.engines.loading import ModelSpec
from mtrain.errors import InputError, some_of
from mtrain.files import format_suffix
from mtrain.languages import (
    UNDETERMINED,
    Fit,
    LanguagePair,
    distance,
    fit,
    is_same_code,
    standard_tag,
)
from mtrain.storage.cards import ModelCard
from mtrain.text.language_groups import members, reads, writes
from mtrain.translation.options import PipelineOptions, check_options
from mtrain.translation.pipeline import LoadedModel, Pipeline
from mtrain.translation.segments import as_units

log = logging.getLogger(__name__)

MAX_DIRECTIONS = 500  # of one model
MULTILINGUAL_FILES = (".tmx", ".tbx", ".xlf", ".xliff")  # they name the language of each text
# Weblate offers a language only if the list has its own code for it, or a shorter form of that.
_LISTED_AS = {"no": "nb", "sh": "sr-Latn", "zh-CN": "zh-Hans", "zh-TW": "zh-Hant"}
_LIBRETRANSLATE_CODES = {"zt": "zh-Hant", "pb": "pt-BR"}

Specs = dict[LanguagePair, ModelSpec]


class Offer(NamedTuple):
    """A direction that a model could serve."""

    languages: LanguagePair  # as the server lists them
    spec: ModelSpec
    group_size: int = 0  # if the model reads a group of languages


@dataclass(frozen=True, eq=False)
class ServedDirection:
    languages: LanguagePair  # as the server lists them
    pipeline: Pipeline
    options: PipelineOptions

    def fits(self, side: int, wanted: str) -> bool:
        """The model's own code decides, since it may say more: `sr` is listed for `srp_Cyrl`."""
        own = self.pipeline.engine.card.languages[side]
        return is_same_code(self.languages[side], wanted) or _fits(own, wanted)

    def takes(self, source: str) -> bool:
        return self.fits(0, source) or reads(self.languages.source, source)

    def gives(self, target: str) -> bool:
        return self.fits(1, target) or writes(self.pipeline.engine.card.target_lang, target)

    def distance(self, side: int, wanted: str) -> tuple[int, ...]:
        own = self.pipeline.engine.card.languages[side]
        is_named = is_same_code(self.languages[side], wanted) or is_same_code(own, wanted)
        return not is_named, not self.fits(side, wanted), *distance(own, wanted)


class ServedDirections:
    """The first one is the main direction.

    A model that reads a group of languages has a direction for each well-known member. One more,
    which is not listed, takes the others.
    """

    def __init__(self, directions: Sequence[ServedDirection]) -> None:
        self.all = {each.languages: each for each in directions}
        self.main = directions[0]
        self._listed = [pair for pair in self.all if not members(pair.source)] or list(self.all)
        self.codes = list(dict.fromkeys(code for pair in self._listed for code in pair))

    def targets_of(self, source: str) -> list[str]:
        return [pair.target for pair in self._listed if pair.source == source]

    def sources_for(self, target: str) -> list[str]:
        target = requested_code(target)
        return list(dict.fromkeys(x.source for x in self._listed if self.all[x].gives(target)))

    def find(self, source: str, target: str) -> ServedDirection | None:
        """The closest direction, or None if both are the same served language."""
        source, target = requested_code(source), requested_code(target)
        if listed := self.all.get(LanguagePair(source, target)):
            return listed
        possible = [x for x in self.all.values() if x.gives(target) and x.takes(source)]
        own = [x for x in possible if x.fits(0, source) and x.fits(1, target)]
        is_same = fit(source, target) is Fit.EXACT
        if not own and is_same and any(_fits(each, source) for each in self.codes):
            return None
        if not possible:
            raise self.lacks(f"{source} to {target}")
        return min(own or possible, key=lambda x: (x.distance(1, target), x.distance(0, source)))

    def lacks(self, wanted: str) -> InputError:
        known = some_of(self._listed)
        return InputError(f"This server does not translate {wanted}. It translates {known}.")


def listed_code(language: str) -> str:
    """`de` for `deu_Latn`, and `nb` for `no`, as clients expect them."""
    tag = standard_tag(language)
    return _LISTED_AS.get(tag, tag)


def requested_code(code: str) -> str:
    return _LIBRETRANSLATE_CODES.get(code.lower(), code)


def choose_directions(models: Sequence[ModelSpec], source: str | None, target: str | None) -> Specs:
    """A direction goes to the first model whose default it is, or else to the first that has it.

    But a model that reads a group comes after those that read fewer languages.
    """
    offers = [list(_directions_of(each, source, target)) for each in models]
    ordered = [own[0] for own in offers] + [each for own in offers for each in own[1:]]
    best: Specs = {}
    for offer in sorted(ordered, key=lambda each: each.group_size):
        best.setdefault(offer.languages, offer.spec)
    chosen = {each.languages: best[each.languages] for each in ordered}
    for model in models:
        if all(each.models is not model.models for each in chosen.values()):
            raise InputError(
                f"{model.name} translates only what an earlier --ckpt does. A server has one model "
                "for each direction, and no ensembles. Leave one out."
            )
    return chosen


def load_directions(specs: Specs, given: dict[str, Any]) -> ServedDirections:
    """`given` are `TranslateOptions`. They are checked before any model is loaded."""
    options = _options_of(specs, given)
    # OpenMP keeps helpers for each thread that has used torch, until that thread ends. With more
    # helpers than cores they all sleep between operations, which would slow the worker by a third.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(_load, specs, options).result()


def _load(specs: Specs, options: dict[LanguagePair, PipelineOptions]) -> ServedDirections:
    models, directions = {}, []
    for languages, spec in specs.items():
        if is_new := spec.models[0].folder not in models:
            models[spec.models[0].folder] = LoadedModel.of(spec)
        pipeline = models[spec.models[0].folder].pipeline(spec.card)
        if is_new:  # so that the first caller does not wait for imports and indexes
            pipeline.translate(as_units(["a"]), options[languages])
        directions.append(ServedDirection(languages, pipeline, options[languages]))
    return ServedDirections(directions)


def _directions_of(model: ModelSpec, source: str | None, target: str | None) -> Iterator[Offer]:
    """Those that fit the languages, where None stands for any. The model's default comes first."""
    found = {
        (member, other): one
        for one, other in _pairs_of(model.card)
        if other != UNDETERMINED and (not target or _fits(other, target) or writes(other, target))
        for member in _sources(one, source)
        if member == one or fit(member, other) is not Fit.EXACT
    }
    if len(found) > MAX_DIRECTIONS:
        problem = (
            f"{model.name} has {len(found):,} directions, and at most {MAX_DIRECTIONS} are served."
        )
        remedy, default = "Choose some with --source-lang or --target-lang.", model.card.languages
        if source or target or UNDETERMINED in default:
            raise InputError(problem, remedy)
        log.warning(f"{problem} Serving only its default, {default}. {remedy}")
        found = {default: default.source}
    for (member, other), one in found.items():
        # The model gets the member, for splitting sentences and for the checks.
        read = UNDETERMINED if member == model.card.prompt_table.source_group else member
        yield Offer(_as_listed(member, other), model.towards(read, other), len(members(one)))
    if not found:  # the model either takes the given languages, or says what is wrong with them
        spec = model.towards(source, target)
        yield Offer(_as_listed(*spec.card.languages), spec)


def _pairs_of(card: ModelCard) -> Iterator[LanguagePair]:
    """A model that mtrain has trained is served only in the directions of that training."""
    learned = [each.languages for each in card.directions.learned if each.training_pairs]
    group = card.prompt_table.source_group or UNDETERMINED
    for source, target in learned or card.directions.pairs():
        yield LanguagePair(group if source == UNDETERMINED else source, target)


def _sources(own: str, wanted: str | None) -> list[str]:
    """The source languages that are served for one of a model's own."""
    if not wanted:
        return [*members(own), own]
    return [wanted] if reads(own, wanted) else [own] * _fits(own, wanted)


def _as_listed(source: str, target: str) -> LanguagePair:
    return LanguagePair(source if members(source) else listed_code(source), listed_code(target))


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


def _fits(own: str, wanted: str) -> bool:
    return fit(own, wanted) <= Fit.WIDER
