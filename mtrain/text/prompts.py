"""The languages between which a model translates, and the prompt that asks for each pair.

family   source                                     translation
ours     <2de> Hello, if it has several targets     Hallo
marian   >>deu<< Hello, if it has several targets   Hallo
m2m100   __en__ Hello                               __de__ Hallo
nllb     eng_Latn Hello                             deu_Latn Hallo
t5       translate English to German: Hello         Hallo
madlad   <2de> Hello                                Hallo
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import permutations, starmap
from typing import Literal

from pydantic import BaseModel, Field

from mtrain.languages import UNDETERMINED, Fit, LanguagePair, distance, fit, is_same_code
from mtrain.text.language_groups import reads, writes
from mtrain.text.tokenizer import Prompts

# How a model is told the direction:
#   none        Not at all: a pretrained model of this style has only one.
#   task        By words before the source.
#   target_tag  By the target language's tag before the source.
#   both_tags   Each side starts with its language's tag, so 200 rows make 200 * 199 directions.
Style = Literal["none", "task", "target_tag", "both_tags"]


class PromptRow(BaseModel, frozen=True, extra="forbid"):
    """A side that is undetermined takes any language."""

    source: str = UNDETERMINED
    target: str = UNDETERMINED
    prompt: tuple[str, ...] = ()  # subwords; a tag is the last of them


class PromptTable(BaseModel, frozen=True, extra="forbid"):
    rows: tuple[PromptRow, ...] = ()
    style: Style = "none"
    source_group: str | None = None  # such as ROMANCE, where the rows name no source
    # Whether a row for de-AT also serves de-CH. Only the table of a model of ours does, and that
    # is made from its directions, not stored.
    takes_siblings: bool = Field(default=False, exclude=True)

    @property
    def has_tags(self) -> bool:
        return self.style in ("target_tag", "both_tags")

    @property
    def tags_both_sides(self) -> bool:
        return self.style == "both_tags"

    @property
    def sources(self) -> list[str]:
        if self.tags_both_sides:
            return self.targets
        return list(dict.fromkeys(row.source for row in self.rows))

    @property
    def targets(self) -> list[str]:
        return list(dict.fromkeys(row.target for row in self.rows))

    @property
    def takes_new_directions(self) -> bool:
        """Whether prompts choose the direction, so that fine-tuning can add one with its own."""
        return self.style != "none"

    def pairs(self) -> Iterator[LanguagePair]:
        if self.tags_both_sides:
            return starmap(LanguagePair, permutations(self.targets, 2))
        return (LanguagePair(row.source, row.target) for row in self.rows)

    def own_source(self, source: str) -> str | None:
        """The model's code for a source language. A tag is for one language, on both sides."""
        includes = writes if self.tags_both_sides else reads
        return best_language(source, self.sources, includes, self.takes_siblings)

    def own_target(self, target: str) -> str | None:
        return best_language(target, self.targets, writes, self.takes_siblings)

    def fitting(self, source: str | None, target: str | None) -> list[PromptRow]:
        """The rows for these languages, the closest first. None stands for any."""
        source = None if self.tags_both_sides else source

        def ranks(row: PromptRow) -> list[tuple[int, ...]]:
            sides = [(row.target, target, writes), (row.source, source, reads)]
            return [_rank(own, x, includes, self.takes_siblings) for own, x, includes in sides if x]

        return sorted((row for row in self.rows if all(ranks(row))), key=ranks)

    def find(self, source: str, target: str) -> PromptRow | None:
        """With tags on both sides, this is the target's row."""
        named = (x for x in self.rows if x.target == target)  # this saves comparing 200 languages
        exact = next((x for x in named if self.tags_both_sides or x.source == source), None)
        return exact or next(iter(self.fitting(source, target)), None)

    def prompts(self, source: str, target: str) -> Prompts | None:
        """None if the model lacks this direction."""
        if not (forwards := self.find(source, target)):
            return None
        if not self.tags_both_sides:
            return Prompts(forwards.prompt)
        backwards = self.find(target, source)
        return Prompts(backwards.prompt, forwards.prompt) if backwards else None


def best_language(
    wanted: str,
    known: Iterable[str],
    includes: Callable[[str, str], bool] = writes,
    takes_siblings: bool = False,
) -> str | None:
    """`deu_Latn` for `de`, `zho_Hans` for `zh`, and `hbs` for `hr` if nothing is closer."""
    if wanted in (known := list(known)):
        return wanted
    ranks = {each: _rank(each, wanted, includes, takes_siblings) for each in known}
    return min(filter(ranks.__getitem__, known), key=ranks.__getitem__, default=None)


def _rank(
    own: str, wanted: str, includes: Callable[[str, str], bool], takes_siblings: bool
) -> tuple[int, ...]:
    """How well a model's code serves a language. Lower is better, and empty is not at all."""
    if is_same_code(own, wanted):
        return (0,)
    if own == UNDETERMINED:
        return (4,)
    if fit(own, wanted) <= Fit.WIDER:
        return (1, *distance(own, wanted))
    if includes(own, wanted):
        return (2, *distance(own, wanted))
    return (3,) if takes_siblings and fit(own, wanted) is Fit.SIBLING else ()
