"""The directions of a model: what it has learned about each, and choosing one of them."""

import logging
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal, get_args

from pydantic import BaseModel, Field

from mtrain.config.schema import MIN_SIMILARITY, Similarity
from mtrain.config.values import Count, Language
from mtrain.copying.lexicon import Lexicon
from mtrain.errors import InputError, some_of
from mtrain.languages import UNDETERMINED, Fit, LanguagePair, base_language, fit, usual_script
from mtrain.storage.estimates import Estimate
from mtrain.text.normalize import clean_source
from mtrain.text.profile import Profile
from mtrain.text.prompts import PromptRow, PromptTable
from mtrain.text.replacing import Table
from mtrain.text.tokenizer import Prompts

log = logging.getLogger(__name__)

LONG_SENTENCE = 64  # subwords

# How a placeholder or a name gets into the translation:
#   tokens      The model reads a reserved token in its place, and has learned to write that again.
#   as_written  The model reads the text itself. A pretrained model can usually copy it.
#   insertion   It is taken out of the source, and put into the translation afterwards.
Copying = Literal["tokens", "as_written", "insertion"]

# What translating does around the model. Training turns a step off if it harms the model.
Step = Literal[
    "splitting",
    "normalising",
    "capitals",
    "title_case",
    "edges",
    "copying",
    "names",
    "unknown_words",
    "coverage",
    "checks",
    "stops",
]
STEPS: tuple[Step, ...] = get_args(Step)

_ABOUT_LANGUAGES = (
    "measured",
    "skipped_steps",
    "source_replacements",
    "target_replacements",
    "estimate",
)


class Direction(BaseModel, frozen=True, extra="forbid"):
    """What a model has learned about one direction."""

    source_lang: Language
    target_lang: Language
    tag: str | None = None  # starts each source, in a model of ours with several target languages
    median_source: Count  # in training, in subwords
    long_source: Count  # 99.9% of the sources were no longer
    longest_target: Count
    length_ratio: Annotated[float, Field(gt=0, allow_inf_nan=False)]  # target / source subwords
    letterless_sources: bool = False  # whether most had no letters, as with digits or Braille
    copying: Copying = "insertion"
    lexicon: Lexicon | None = None  # a pretrained model has none
    measured: Profile | None = None  # see `profile`
    skipped_steps: tuple[Step, ...] = ()
    source_replacements: Table = ()  # from `data.replace`
    target_replacements: Table = ()
    training_pairs: Count | None = None
    reads_matches: bool = False  # whether it has learned to edit a near match
    min_similarity: Similarity = MIN_SIMILARITY  # of those that it has learned from
    memory_sha256: str | None = None  # of its training pairs, if its folder holds them
    estimate: Estimate | None = None  # of its translations' quality

    def reads_match(self, similarity: float) -> bool:
        """A model is shown only such near matches as it has seen in training."""
        return self.reads_matches and similarity >= self.min_similarity

    @property
    def languages(self) -> LanguagePair:
        return LanguagePair(self.source_lang, self.target_lang)

    @property
    def profile(self) -> Profile:
        """As measured on its corpus, or else as Unicode and CLDR have its languages."""
        return self.measured or Profile.of(self.languages)

    @property
    def reads_sentences(self) -> bool:
        """False for a model that was trained on whole documents."""
        return self.median_source <= LONG_SENTENCE

    def clean(self, source: str) -> str:
        """The source with the spaces and quotes that the model has learned."""
        return clean_source(source, self.lexicon.plain_forms) if self.lexicon else source


class Directions:
    """All the directions of a model. The first one that it has learned is the default.

    A table may list more than those. Such a direction is made when it is chosen, and is like the
    default in all but its prompts and what was learned about its languages.
    """

    def __init__(self, learned: Sequence[Direction], listed: PromptTable) -> None:
        self.learned, self.default = tuple(learned), learned[0]
        self.table, self._by_row = listed, dict[PromptRow, Direction]()
        if listed == PromptTable():  # a model of ours, whose codes only its user has chosen
            self._by_row = {_row_of(each): each for each in learned}
            self.table = PromptTable(rows=tuple(self._by_row), takes_siblings=True)

    def pairs(self) -> Iterator[LanguagePair]:
        """In the model's own codes, the default first. NLLB has 40,000, so they are not kept."""
        if self.prompts(self.default.languages):
            yield self.default.languages
        yield from (each for each in self.table.pairs() if each != self.default.languages)

    def prompts(self, languages: LanguagePair) -> Prompts | None:
        """None if the model lacks this direction."""
        return self.table.prompts(*languages)

    def find(self, languages: LanguagePair) -> Direction | None:
        """The closest direction, if one fits."""
        if not self.prompts(languages) or not (row := self.table.find(*languages)):
            return None
        own: dict[str, object] = {"source_lang": languages.source, "target_lang": languages.target}
        if row != self.table.find(*self.default.languages):
            own |= {key: Direction.model_fields[key].default for key in _ABOUT_LANGUAGES}
        return self._by_row.get(row) or self.default.model_copy(update=own)

    def choose(self, source: str | None, target: str | None, name: object) -> Direction:
        """Like `find`, for a user: it warns and explains. `name` is the model's.

        A language that is left out is the default one, or else the only one that is possible.
        """
        wanted = LanguagePair(
            source or self.default.source_lang, target or self.default.target_lang
        )
        if not self.prompts(wanted):
            if not (source or target) and wanted.target != UNDETERMINED:
                target = wanted.target
            self._check_known(source, target, name)
            wanted = self._only_possible(source, target, name)
        row, chosen = self.table.find(*wanted), self.find(wanted)
        assert row and chosen
        if row not in self._by_row:
            _warn_of_other_target(row.target, wanted.target, name)
        return chosen

    def _check_known(self, source: str | None, target: str | None, name: object) -> None:
        """Refuse a language that no direction has."""
        table = self.table
        if not table.rows:
            raise InputError(
                f"{name} has not learned to translate: its config names no language pair.",
                "Fine-tune it first, with train.init_from.",
            )
        for flag, way, language, known, find in [
            ("--target-lang", "into", target, table.targets, table.own_target),
            ("--source-lang", "from", source, table.sources, table.own_source),
        ]:
            if language and not find(language):
                near = [each for each in known if base_language(each) == base_language(language)]
                known = [*near, *(each for each in known if each not in near)]
                raise InputError(
                    f"{name} translates {way} {some_of(known)}, not {language}.",
                    f"Correct {flag}, or teach it the language with train.init_from.",
                )

    def _only_possible(self, source: str | None, target: str | None, name: object) -> LanguagePair:
        """The direction that has the given languages, if there is exactly one."""
        if source and target:
            pairs = some_of(list(self.table.pairs()))
            raise InputError(
                f"{name} does not translate {source} to {target}. It translates {pairs}.",
                "Correct --source-lang or --target-lang.",
            )
        rows = self.table.fitting(source, target)
        targets = [target] if target else list(dict.fromkeys(row.target for row in rows))
        sources = [source] if source else list(dict.fromkeys(row.source for row in rows))
        if not source and self.table.tags_both_sides:
            sources = self.table.sources
        for flag, way, known in [
            ("--target-lang", "into", targets),
            ("--source-lang", "from", sources),
        ]:
            if len(known) > 1:
                raise InputError(
                    f"{name} translates {way} several languages.",
                    f"Choose one with {flag}: {some_of(known)}.",
                )
        return LanguagePair(sources[0], targets[0])


def _row_of(direction: Direction) -> PromptRow:
    source, target = direction.languages
    return PromptRow(source=source, target=target, prompt=(direction.tag,) if direction.tag else ())


def _warn_of_other_target(own: str, wanted: str, name: object) -> None:
    if own == UNDETERMINED:
        return
    if fit(own, wanted) is Fit.NONE:
        log.warning(f"{name} writes {own}, which is not always {wanted}.")
    elif usual_script(own) != usual_script(wanted):
        log.warning(f"{name} writes {own}, usually not in the script of {wanted}.")
