"""The tokens that start a text to tell a model what to write, such as <2de>.

Ours are control symbols of SentencePiece. So no text is ever encoded as one, and none is written.
Each family of pretrained models has a form of its own.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Literal, NamedTuple

import langcodes

from mtrain.errors import InputError
from mtrain.languages import LanguagePair, english_name, usual_script
from mtrain.text.prompts import Style, best_language
from mtrain.text.tokenizer import Ids, Tokenizer

SYNTHETIC = "<synthetic>"  # a model has written one side of this pair (Caswell et al., 2019)
_STANDARD_CODES = {"pob": "pt-BR"}  # for OPUS-MT's own

Family = Literal["marian", "m2m100", "nllb", "t5", "madlad"]


class TagForm(NamedTuple):
    template: str
    code: str = r"[\w-]+"
    style: Style = "target_tag"

    @property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.template.format(f"({self.code})"))

    def find(self, pieces: Iterable[str]) -> dict[str, str]:
        """A vocabulary's tags, by their language."""
        tags = filter(None, map(self.pattern.fullmatch, pieces))
        return {_STANDARD_CODES.get(tag[1], tag[1]): tag[0] for tag in tags}


TAGS: dict[Family, TagForm] = {
    "marian": TagForm(">>{}<<"),
    "m2m100": TagForm("__{}__", style="both_tags"),
    "nllb": TagForm("{}", "[a-z]{3}_[A-Z][a-z]{3}", style="both_tags"),
    "madlad": TagForm("<2{}>", r"[a-z]{2,3}(?:[_-]\w+)?"),
}


def new_tag(family: Family, language: str) -> str:
    """The tag that a family would have for a language: `hsb_Latn` or `__hsb__`."""
    if family == "nllb" and langcodes.tag_is_valid(language) and english_name(language):
        language = f"{langcodes.get(language).to_alpha3()}_{usual_script(language) or 'Zyyy'}"
    return TAGS[family].template.format(language)


def target_tag(language: str) -> str:
    return f"<2{language}>"


def tags_to_learn(directions: Sequence[LanguagePair], has_synthetic: bool) -> list[str]:
    """A model with one target language needs no tag for it."""
    targets = list(dict.fromkeys(target_tag(each.target) for each in directions))
    return targets * (len(targets) > 1) + [SYNTHETIC] * has_synthetic


def find_tag(tokenizer: Tokenizer, target: str) -> str | None:
    """The tag for a language, or for the closest one: <2de> also serves de-AT."""
    tags = {tag[2:-1]: tag for tag in tokenizer.tags if tag.startswith("<2")}
    return tags.get(best_language(target, tags, takes_siblings=True) or "")


def tags_of(tokenizer: Tokenizer, target: str, is_synthetic: bool = False) -> Ids:
    """Of the tags that a source should start with, those that this tokenizer has."""
    wanted = [find_tag(tokenizer, target), *[SYNTHETIC] * is_synthetic]
    return [tokenizer.tags[tag] for tag in wanted if tag and tag in tokenizer.tags]


def check_tags(tokenizer: Tokenizer, directions: Sequence[LanguagePair]) -> None:
    """With a tokenizer from elsewhere, each source's own language may have to choose its target."""
    for one, other in combinations(directions, 2):
        tags = [tags_of(tokenizer, each.target) for each in (one, other)]
        if one.source == other.source and tags[0] == tags[1]:
            raise InputError(
                f"data.train: {one.source} is translated into {one.target} and {other.target}, but "
                "the tokenizer of tokenizer.model or train.init_from has no tag to choose between "
                "them. Remove that key, or one of the two directions."
            )
