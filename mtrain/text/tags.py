"""The tokens that start a source to tell a model of ours what to write, such as <2de>.

They are control symbols of SentencePiece. So no text is ever encoded as one, and none is written.
"""

from collections.abc import Sequence
from itertools import combinations

from mtrain.errors import InputError
from mtrain.languages import Fit, LanguagePair, fit
from mtrain.text.tokenizer import Ids, Tokenizer

SYNTHETIC = "<synthetic>"  # a model has written one side of this pair (Caswell et al., 2019)


def target_tag(language: str) -> str:
    return f"<2{language}>"


def tags_to_learn(directions: Sequence[LanguagePair], has_synthetic: bool) -> list[str]:
    """A model with one target language needs no tag for it."""
    targets = list(dict.fromkeys(target_tag(each.target) for each in directions))
    return targets * (len(targets) > 1) + [SYNTHETIC] * has_synthetic


def find_tag(tokenizer: Tokenizer, target: str) -> str | None:
    """The tag for a language, or for the closest one: <2de> also serves de-AT."""
    fits = {tag: fit(tag[2:-1], target) for tag in tokenizer.tags if tag.startswith("<2")}
    return min((x for x in fits if fits[x] is not Fit.NONE), key=fits.__getitem__, default=None)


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
