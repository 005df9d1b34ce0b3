"""The directions that a run learns, and the part that each corpus plays in them."""

from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple

from mtrain.config.corpora import Corpus, TextCorpus
from mtrain.config.schema import DataConfig
from mtrain.errors import InputError
from mtrain.languages import LanguagePair, is_same_code


class PartKind(Enum):
    """Each value is the name under which such rows are counted."""

    REAL = "train"  # pairs that people have translated
    SYNTHETIC = "synthetic"  # pairs that another model makes from text, before training
    TEXT = "text"  # sentences that the model in training will translate


class CorpusPart(NamedTuple):
    """One entry of data.train."""

    corpus: Corpus | TextCorpus
    languages: LanguagePair  # of the pairs that it has, or that are made from it
    kind: PartKind

    @property
    def is_backwards(self) -> bool:
        """Whether this is text in the target language, which is back-translated."""
        corpus = self.corpus
        return isinstance(corpus, TextCorpus) and is_same_code(corpus.lang, self.languages.target)

    @property
    def teacher_languages(self) -> LanguagePair:
        """The direction in which text is translated."""
        return self.languages.reversed if self.is_backwards else self.languages


def parts_of(data: DataConfig) -> list[CorpusPart]:
    """Real pairs come first, so that their errors are found before any text is translated."""
    real = [
        CorpusPart(x, data.languages_of(x), PartKind.REAL) for x in data.train if not _is_text(x)
    ]
    known = [data.languages, *(part.languages for part in real)]
    texts = [x for x in data.train if isinstance(x, TextCorpus)]
    parts = real + [
        CorpusPart(
            x,
            _languages_of_text(x, data, known),
            PartKind.TEXT if x.by_self else PartKind.SYNTHETIC,
        )
        for x in sorted(texts, key=lambda x: x.by_self)
    ]
    return [each for each in parts if data.use_text or each.kind is not PartKind.TEXT]


def directions_of(data: DataConfig) -> list[LanguagePair]:
    """All that the model learns from the start. The main direction is first."""
    found = [data.languages]
    for _, languages, kind in parts_of(data):
        found += [languages] * (kind is not PartKind.TEXT)
        found += [languages.reversed] * (kind is PartKind.REAL and data.both_directions)
    return list(dict.fromkeys(found))


def is_mixed(data: DataConfig) -> bool:
    """Whether the run learns from more than the real pairs of one direction."""
    return len(directions_of(data)) > 1 or any(_is_text(x.corpus) for x in parts_of(data))


def held_sets(
    data: DataConfig, splits: Iterable[str] = ("valid", "test")
) -> dict[str, LanguagePair]:
    """The validation and test sets by name: "valid" in the main direction, or "valid.hsb.de"."""
    sets: dict[str, LanguagePair] = {}
    for split in splits:
        if isinstance(given := getattr(data, split), list):
            sets |= {held_name(split, x, data): x for x in map(data.languages_of, given)}
        elif given or split == "valid":
            sets[split] = data.languages
    return sets


def held_name(split: str, languages: LanguagePair, data: DataConfig) -> str:
    return split if languages == data.languages else ".".join([split, *languages])


def check_directions(data: DataConfig) -> None:
    """Refuse a config that needs a direction in which nothing is trained."""
    parts, learned, main = parts_of(data), directions_of(data), data.languages
    kinds = {part.kind for part in parts if part.languages == main}
    if kinds <= {PartKind.TEXT}:
        raise InputError(
            f"data.train has no pairs from {main}, which data.source_lang and data.target_lang "
            "name as the main direction. Add some, or change those two keys."
        )
    if PartKind.REAL not in kinds and (
        not isinstance(data.valid, list) or isinstance(data.test, int)
    ):
        raise InputError(
            f"data.train has only synthetic pairs from {main}, so none can be held out. Name "
            "a corpus of real pairs in data.valid, and in data.test if you use it."
        )
    for part in parts:
        needed = [part.teacher_languages, part.languages] if part.kind is PartKind.TEXT else []
        if missing := [each for each in needed if each not in learned]:
            raise InputError(
                f"data.train: `translate_with: self` needs a model that learns {missing[0]}, and "
                f"this one learns only {_listed(learned)}. Set data.both_directions to true, add "
                "pairs in that direction, or name another model."
            )
    for split in ("valid", "test"):
        sets = held_sets(data, [split])
        if unknown := [each for each in sets.values() if each not in learned]:
            raise InputError(
                f"data.{split} has a corpus from {unknown[0]}, but the model learns only "
                f"{_listed(learned)}. Correct its languages, or add such pairs to data.train."
            )
        if sets and split not in sets:
            raise InputError(
                f"data.{split} has no corpus from {main}, the main direction. Add one."
            )


def _languages_of_text(
    text: TextCorpus, data: DataConfig, known: list[LanguagePair]
) -> LanguagePair:
    """The direction that the text names, or else the first one that has its language."""
    if text.source_lang or text.target_lang:
        known = [data.languages_of(text)]
    for languages in known:
        if any(is_same_code(text.lang, each) for each in languages):
            return languages
    raise InputError(
        f"data.train: {text.text} is in {text.lang}, which is in no pair of languages here "
        f"({_listed(known)}). Correct its `lang`."
    )


def _is_text(corpus: object) -> bool:
    return isinstance(corpus, TextCorpus)


def _listed(directions: list[LanguagePair]) -> str:
    return ", ".join(map(str, dict.fromkeys(directions)))
