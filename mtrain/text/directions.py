"""The directions in which a pretrained model translates, and the prompt that asks for each.

family   source                                     translation
marian   >>deu<< Hello, if it has several targets   Hallo
m2m100   __en__ Hello                               __de__ Hallo
nllb     eng_Latn Hello                             deu_Latn Hallo
t5       translate English to German: Hello         Hallo
madlad   <2de> Hello                                Hallo
"""

import logging
import re
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

import langcodes
from pydantic import BaseModel

from mtrain.errors import InputError, some_of
from mtrain.languages import Fit, base_language, english_name, fit
from mtrain.text.language_groups import reads, writes
from mtrain.text.tokenizer import Prompts

log = logging.getLogger(__name__)

UNDETERMINED = "und"  # the standard code for a language that is not known

Family = Literal["marian", "m2m100", "nllb", "t5", "madlad"]
_STANDARD_CODES = {"pob": "pt-BR"}  # for OPUS-MT's own


class TagForm(NamedTuple):
    template: str
    code: str = r"[\w-]+"

    @property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.template.format(f"({self.code})"))

    def find(self, pieces: Iterable[str]) -> dict[str, str]:
        """A vocabulary's tags, by their language."""
        tags = filter(None, map(self.pattern.fullmatch, pieces))
        return {_STANDARD_CODES.get(tag[1], tag[1]): tag[0] for tag in tags}


TAGS: dict[Family, TagForm] = {
    "marian": TagForm(">>{}<<"),
    "m2m100": TagForm("__{}__"),
    "nllb": TagForm("{}", "[a-z]{3}_[A-Z][a-z]{3}"),
    "madlad": TagForm("<2{}>", r"[a-z]{2,3}(?:[_-]\w+)?"),
}


class Direction(BaseModel, frozen=True):
    source: str = UNDETERMINED
    target: str = UNDETERMINED
    prompt: tuple[str, ...] = ()  # subwords; a tag is the last of them


class Origin(BaseModel, frozen=True):
    """The pretrained model that a model is, or was fine-tuned from."""

    name: str
    revision: str | None = None  # a commit on the hub
    license: str | None = None
    family: Family
    directions: tuple[Direction, ...]
    source_group: str | None = None  # such as ROMANCE, where the directions name no source

    @property
    def tags_both_sides(self) -> bool:
        """Whether each target's tag also marks a source in that language."""
        return self.family in ("m2m100", "nllb")

    @property
    def has_tags(self) -> bool:
        return self.family in TAGS and any(each.prompt for each in self.directions)

    @property
    def sources(self) -> list[str]:
        sides = (x.target if self.tags_both_sides else x.source for x in self.directions)
        return list(dict.fromkeys(sides))

    @property
    def targets(self) -> list[str]:
        return list(dict.fromkeys(each.target for each in self.directions))

    def describe_license(self) -> str:
        if not self.license:
            return "not stated in its files"
        return self.license + ", which forbids commercial use" * ("-nc" in self.license)

    def own_source(self, source: str) -> str | None:
        """The model's code for a source language. A tag is for one language, on both sides."""
        return best_language(source, self.sources, writes if self.tags_both_sides else reads)

    def find(self, source: str, target: str) -> Direction | None:
        read = UNDETERMINED if self.tags_both_sides else self.own_source(source)
        by_target = {each.target: each for each in self.directions if each.source == read}
        return by_target.get(best_language(target, by_target) or "")

    def prompts(self, source: str, target: str) -> Prompts | None:
        """None if the model lacks this direction."""
        forwards, backwards = self.find(source, target), self.find(target, source)
        if self.tags_both_sides:
            return Prompts(backwards.prompt, forwards.prompt) if forwards and backwards else None
        return Prompts(forwards.prompt) if forwards else None

    def check(self, source: str, target: str) -> None:
        """Refuse a direction that the model lacks, or that is not fully chosen."""
        if self.prompts(source, target):
            own = best_language(target, self.targets) or target
            if own != UNDETERMINED and fit(own, target) is Fit.NONE:
                log.warning(f"{self.name} writes {own}, which is not always {target}.")
            elif own != UNDETERMINED and _script(own) != _script(target):
                log.warning(f"{self.name} writes {own}, usually not in the script of {target}.")
            return
        if not self.directions:
            raise InputError(
                f"{self.name} has not learned to translate: its config names no language pair. "
                "Fine-tune it first, with train.init_from."
            )
        for side, language, known, found in [
            ("target", target, self.targets, best_language(target, self.targets)),
            ("source", source, self.sources, self.own_source(source)),
        ]:
            way = "into" if side == "target" else "from"
            if found:
                continue
            if language == UNDETERMINED:
                raise InputError(
                    f"{self.name} translates {way} several languages. Choose one with "
                    f"--{side}-lang: {some_of(known)}."
                )
            if near := [x for x in known if base_language(x) == base_language(language)]:
                raise InputError(
                    f"--{side}-lang: {self.name} does not have {language}. The nearest are "
                    f"{some_of(near)}."
                )
            raise InputError(
                f"--{side}-lang: {self.name} does not translate {way} {language}. It has "
                f"{some_of(known)}. Fine-tuning with train.init_from can add a language."
            )
        pairs = [f"{each.source} to {each.target}" for each in self.directions]
        raise InputError(
            f"{self.name} does not translate {source} to {target}. Choose from {some_of(pairs)}."
        )


def best_language(
    wanted: str, known: Iterable[str], includes: Callable[[str, str], bool] = writes
) -> str | None:
    """`deu_Latn` for `de`, `zho_Hans` for `zh`, and `hbs` for `hr` if nothing is closer.

    A model that names no language takes any.
    """
    known = list(known)
    if wanted in known:
        return wanted
    fitting = [each for each in known if fit(each, wanted) <= Fit.WIDER]
    fitting = fitting or [each for each in known if includes(each, wanted)]
    default = UNDETERMINED if UNDETERMINED in known else None
    return min(fitting, key=lambda each: distance(each, wanted), default=default)


def distance(tag: str, wanted: str) -> tuple[int, ...]:
    """The usual script comes first, then the usual region (`pes`, not Dari's `prs`)."""
    parsed = langcodes.get(tag) if langcodes.tag_is_valid(tag) else langcodes.Language()
    is_other_script = _script(tag) != _script(wanted)
    return is_other_script, not parsed.script, fit(tag, wanted), bool(parsed.territory)


def new_tag(family: Family, language: str) -> str:
    """The tag that a family would have for a language: `hsb_Latn` or `__hsb__`."""
    if family == "nllb" and langcodes.tag_is_valid(language) and english_name(language):
        language = f"{langcodes.get(language).to_alpha3()}_{_script(language) or 'Zyyy'}"
    return TAGS[family].template.format(language)


def task_prefix(source: str, target: str) -> str:
    """T5's way to ask for a translation."""
    return f"translate {english_name(source) or source} to {english_name(target) or target}:"


def _script(language: str) -> str | None:
    if not langcodes.tag_is_valid(language):
        return None
    return langcodes.get(language).prefer_macrolanguage().maximize().script
