"""Lines up the inputs of a test set, so that place N means the same segment in all of them.

Plain lines are matched by their order. Corpora are matched by their sources, and WMT's files by
their ids, because those two may list the segments in any order.
"""

import logging
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from mtrain.errors import InputError
from mtrain.evaluation.inputs import CORPUS, LINES, NOT_A_SEGMENT, Side, source_keys
from mtrain.files import misaligned
from mtrain.metrics.scores import is_blank
from mtrain.text.tokenizer import tidy_spaces
from mtrain.text.words import has_letters

log = logging.getLogger(__name__)

MAX_REFERENCES = 100  # of one segment, in one file

Keys = Sequence[Hashable]
Segments = Mapping[Hashable, list[str]]


class NamedText(NamedTuple):
    name: str
    lines: list[str]


class MatchedTexts(NamedTuple):
    source: NamedText | None
    references: list[NamedText]
    systems: list[NamedText]


def match(source: Side | None, references: Sequence[Side], systems: Sequence[Side]) -> MatchedTexts:
    others = [source, *systems] if source else systems
    references = [_split_at_tabs(side, others) for side in references]
    if source and source.kind == LINES and any(x.kind == CORPUS for x in [*references, *systems]):
        lines = [line for (line,) in _in_order(source)[: _filled(source)]]
        keys = source_keys(map(tidy_spaces, lines))
        source = Side(source.name, {x: [y] for x, y in zip(keys, lines, strict=True)}, CORPUS)
    leader = next((side for side in [source, *references] if side and side.kind != LINES), None)
    if leader:
        matcher: _ByKey | _ByOrder = _ByKey(leader, references)
    else:
        matcher = _ByOrder([*others, *references])

    def only_text(side: Side) -> NamedText:
        segments = matcher.segments(side)
        for key in matcher.scored:
            if not (found := segments.get(key)):
                reason = f" (its row is {side.problems[key]})" if key in side.problems else ""
                raise InputError(
                    f"{side.label} has no text for {key}{reason}.",
                    "It needs one for each segment of the test set.",
                )
            if len(found) > 1:
                raise InputError(
                    f"{side.label} has {len(found)} texts for {key}.",
                    "Give each system its own file.",
                )
        return NamedText(side.name, [segments[key][0] for key in matcher.scored])

    def all_texts(side: Side) -> list[NamedText]:
        segments = matcher.segments(side)
        rows = [segments.get(key) or [""] for key in matcher.scored]
        if max(map(len, rows), default=0) > MAX_REFERENCES:
            raise InputError(f"{side.label} has over {MAX_REFERENCES} references for one segment.")
        columns = list(zip_longest(*rows, fillvalue="")) or [()]
        return [NamedText(side.name, list(column)) for column in columns]

    return MatchedTexts(
        only_text(source) if source else None,
        [text for side in references for text in all_texts(side)],
        [only_text(side) for side in systems],
    )


class _ByOrder:
    """For a test set of plain lines. Blank lines at the end of all files are no segments."""

    def __init__(self, sides: Sequence[Side]) -> None:
        self._longest = max(sides, key=_filled)
        self.scored: Keys = range(_filled(self._longest))

    def segments(self, side: Side) -> Segments:
        texts, size = _in_order(side), len(self.scored)
        if len(texts) < size:
            unit = "lines" if self._longest.kind == LINES else "segments"
            raise misaligned(f"{self._longest.label} has {size} {unit}", side.label, len(texts))
        return dict(enumerate(texts))


class _ByKey:
    """For a test set with a corpus or markup. If it has references, a segment needs one."""

    def __init__(self, leader: Side, references: Sequence[Side]) -> None:
        self._leader, every = leader, list(leader.texts)
        keyed = [side for side in references if side.kind == leader.kind]
        for side in keyed:
            self._check_belongs(side)
        problems = {key: why for side in [leader, *keyed] for key, why in side.problems.items()}
        # Plain lines may translate every row, those that a run keeps, or only the usable pairs.
        self._listings = [every, [key for key in every if key not in problems]]
        if keyed:
            self._listings.append(_with_text(every, [side.texts for side in keyed]))
        if references:
            self.scored: Keys = _with_text(every, [self.segments(side) for side in references])
        else:
            current = [key for key in every if problems.get(key) not in NOT_A_SEGMENT]
            self.scored = _with_text(current, [leader.texts])
        if references and self.scored and (left_out := set(every).difference(self.scored)):
            reasons = Counter(problems.get(key, "empty") for key in every if key in left_out)
            log.log(  # the other reasons, such as "fuzzy", are what the file itself says
                logging.WARNING if reasons.keys() & {"empty", "malformed"} else logging.INFO,
                f"{references[0].name}: {len(left_out):,} of {len(every):,} segments have no "
                f"usable reference, and are not scored: "
                f"{', '.join(f'{count:,} {reason}' for reason, count in reasons.items())}.",
            )

    def segments(self, side: Side) -> Segments:
        if side.kind == self._leader.kind:
            return side.texts
        texts, filled = _in_order(side), _filled(side)
        for keys in self._listings:  # the longest first
            if filled <= len(keys) <= len(texts):
                return dict(zip(keys, texts, strict=False))
        every, usable = len(self._listings[0]), len(self._listings[-1])
        size = f"{every} segments" + f", {usable} of them usable," * (usable != every)
        raise misaligned(f"{self._leader.label} has {size}", side.label, len(texts))

    def _check_belongs(self, reference: Side) -> None:
        for key, texts in reference.texts.items():
            if texts and key not in self._leader.texts:
                advice = " If a tab divides two references, put each in a file of its own."
                raise InputError(
                    f"{reference.label} has {key}, but {self._leader.label} does not.",
                    f"Give the files of one test set.{advice * (reference.kind == CORPUS)}",
                )


def _in_order(side: Side) -> list[list[str]]:
    return [texts for texts in side.texts.values() if texts]


def _filled(side: Side) -> int:
    """The number of segments, without blank ones at the end."""
    return max(
        (n for n, texts in enumerate(_in_order(side), 1) if "".join(texts).strip()), default=0
    )


def _with_text(keys: Keys, sides: Sequence[Segments]) -> list[Hashable]:
    return [key for key in keys if not all(is_blank("".join(x.get(key, ()))) for x in sides)]


def _split_at_tabs(reference: Side, others: Sequence[Side]) -> Side:
    """Read references as `sacrebleu --num-refs` does, if the tabs can hardly mean anything else."""
    rows = {key: "".join(texts).split("\t") for key, texts in reference.texts.items()}
    filled = [cells for cells in rows.values() if "".join(cells).strip()]
    widths = set(map(len, filled))
    if len(filled) < 2 or len(widths) > 1 or widths == {1} or any(map(_has_tabs, others)):
        return reference
    columns = [list(filter(has_letters, column)) for column in zip(*filled, strict=True)]
    lengths = [len("".join(column)) / max(1, len(column)) for column in columns]
    if 2 * min(lengths) <= max(lengths):  # one column has ids, labels or nothing
        return reference
    log.warning(
        f"{reference.name}: tabs divide each line, so it is read as {len(columns)} references. "
        "If its first column is the source, give the file the ending .tsv."
    )
    return replace(reference, texts=rows)


def _has_tabs(side: Side) -> bool:
    return 2 * sum("\t" in "".join(texts) for texts in side.texts.values()) > _filled(side)
