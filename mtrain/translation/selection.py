"""Choosing each segment's translation: the best hypothesis that passes the checks.

The best is the likeliest, unless the word table finds that another has translated more words.

If all hypotheses change a number or a code, the segment is searched again with every number and
code protected. If all lose a name, it is searched again with that name protected. The second
result is used unless it has more problems. If all lose a reserved token or a placeholder that they
were shown, or leave a pair of tags empty, it is searched again with those taken out.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

from mtrain.alignment.table import WordTable
from mtrain.checks.problems import Checker, Problem
from mtrain.copying.additions import find_invented
from mtrain.engines.engine import Engine
from mtrain.search.hypotheses import Hypothesis, first_and_worse
from mtrain.translation.coverage import by_coverage
from mtrain.translation.options import PipelineOptions
from mtrain.translation.preparation import Preparer, Segment
from mtrain.translation.segments import Source
from mtrain.translation.terminology import Found, Searcher

Segments = dict[int, Segment]  # by their index in the call
Search = Callable[[Segments], list[Found]]


class Selection(NamedTuple):
    segment: Segment  # as it was searched
    hypotheses: list[Hypothesis]  # the chosen one is first; none if the source is copied
    problems: Sequence[Problem] = ()  # of the first
    beam: Sequence[Hypothesis] = ()  # all that the search has found, before any term was forced


class Selector:
    def __init__(
        self, engine: Engine, table: WordTable | None, options: PipelineOptions, checker: Checker
    ) -> None:
        self._engine, self._options, self._checker = engine, options, checker
        self._table = table if options.uses("coverage") else None
        self._prepare = Preparer(engine, options).prepare
        self._searcher = Searcher(engine, table, options)

    def search(self, sources: Sequence[Source]) -> list[Selection]:
        def best(some: Segments) -> dict[int, Selection]:
            found = self._with_fallback(lambda x: self._searcher.search([*x.values()]), some)
            return {i: self._select(x) for i, x in (found | self._reranked(found)).items()}

        selections = best(dict(enumerate(map(self._prepare, sources))))
        protected = {
            index: self._prepare(selection.segment.source, lost)
            for index, selection in selections.items()
            if (lost := _lost_literals(selection))
        }
        protected = {i: x for i, x in protected.items() if x.ids != selections[i].segment.ids}
        for index, again in best(protected).items():
            if len(again.problems) <= len(selections[index].problems):
                selections[index] = again
        return list(selections.values())

    def sample(
        self, sources: Sequence[Source], places: Sequence[tuple[int, int]]
    ) -> list[Selection]:
        """A segment's draws follow from the seed, and its place: a line, and an index in it."""
        options = self._options

        def draw(some: Segments) -> list[Found]:
            requests = [
                replace(self._searcher.request(segment), seed=(n, *places[index], options.seed))
                for index, segment in some.items()
                for n in range(options.n_best)
            ]
            drawn = chain.from_iterable(self._engine.search(requests, options.search))
            return [Found(list(islice(drawn, options.n_best))) for _ in some]

        segments = dict(enumerate(map(self._prepare, sources)))
        return list(self._with_fallback(draw, segments).values())

    def _with_fallback(self, search: Search, segments: Segments) -> dict[int, Selection]:
        """Keep the hypotheses that have all that must be copied. With none, search with slots."""

        def run(some: Segments) -> dict[int, Selection]:
            wanted = {index: segment for index, segment in some.items() if segment.ids}
            found = dict(zip(wanted, search(wanted), strict=True))
            return {i: self._complete(x, found.get(i, Found([]))) for i, x in some.items()}

        selections = run(segments)
        broken = {
            index: self._prepare(each.segment.source, each.segment.lost, fallback=True)
            for index, each in selections.items()
            if each.segment.protected.may_be_lost and not each.hypotheses
        }
        return selections | run(broken)

    def _complete(self, segment: Segment, found: Found) -> Selection:
        kept, protected, decode = found.hypotheses, segment.protected, self._engine.tokenizer.decode
        if protected.may_be_lost:
            kept = [each for each in kept if protected.is_kept_in(decode(each.ids))]
        return Selection(segment, kept, beam=found.free)

    def _reranked(self, selections: dict[int, Selection]) -> dict[int, Selection]:
        """A glossary's terms are not in the word table, so it has no say about them."""
        some = {i: x for i, x in selections.items() if x.hypotheses[1:] and not x.segment.terms}
        if not (self._table and some):
            return {}
        sources, beams = zip(*((x.segment.text, x.hypotheses) for x in some.values()), strict=True)
        ranked = by_coverage(sources, beams, self._table, self._engine.tokenizer)
        return {i: some[i]._replace(hypotheses=x) for i, x in zip(some, ranked, strict=True)}

    def _select(self, selection: Selection) -> Selection:
        """Keep the best of the hypotheses that have the fewest problems."""
        segment, hypotheses, count = selection.segment, selection.hypotheses, self._options.n_best
        if not self._options.uses("checks") or not hypotheses:
            return selection._replace(hypotheses=first_and_worse(hypotheses)[:count])
        checked = []
        for each in hypotheses:
            checked.append((each, self._problems(segment, each)))
            if count == 1 and not checked[-1][1]:
                break
        fewest = min((problems for _, problems in checked), key=len)
        kept = [each for each, problems in checked if len(problems) == len(fewest)]
        return selection._replace(hypotheses=first_and_worse(kept)[:count], problems=fewest)

    def _problems(self, segment: Segment, hypothesis: Hypothesis) -> list[Problem]:
        text = self._engine.tokenizer.decode(hypothesis.ids)
        added = find_invented(text, segment.protected, segment.target_terms)
        invented = [Problem("placeholder", each) for each in added]
        lost = [Problem("name", each) for each in segment.lost_names(text)]
        return list(dict.fromkeys(self._checker.problems(segment.text, text) + invented + lost))


def _lost_literals(selection: Selection) -> list[str]:
    texts = (each.text for each in selection.problems if each.kind in ("number", "name"))
    return [text for text in texts if text in selection.segment.text]
