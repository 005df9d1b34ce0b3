"""Reading a glossary: a table of source terms and their target terms."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain, islice, takewhile
from pathlib import Path

from mtrain.config.schema import MAX_SUBWORDS
from mtrain.data.formats.delimited import read_table
from mtrain.data.readers import ROWS_CHECKED_FOR_SCRIPTS, are_swapped
from mtrain.data.rows import SettingNeeded, listed
from mtrain.engines.engine import Engine, Model
from mtrain.errors import InputError
from mtrain.files import stream_lines
from mtrain.languages import sentence_separator
from mtrain.search.hypotheses import Hypothesis, Request, Required, normalised
from mtrain.text.glossary import Glossary, plain_form
from mtrain.text.tokenizer import Tokenizer, spell, tidy_spaces
from mtrain.text.words import find_whole, is_in_word, is_unspaced
from mtrain.translation.alignment import Falls, Question, dependence
from mtrain.translation.options import TranslateOptions
from mtrain.translation.segments import Segment

MAX_TERMS = 1_000_000
MAX_TERM_CHARACTERS = 200

Entry = tuple[str, str, str]  # where it stands, its source term and its target term


def read_glossary(given: Path | Mapping[str, str], languages: tuple[str, str]) -> Glossary:
    entries = _rows(given, languages) if isinstance(given, Path) else _items(given)
    targets: dict[str, str] = {}
    for place, source, target in entries:
        if not source or not target:
            raise InputError(f"{place}: a term is missing. Give both terms, or remove the entry.")
        if max(len(source), len(target)) > MAX_TERM_CHARACTERS or len(targets) >= MAX_TERMS:
            raise InputError(
                f"{place}: a glossary may have {MAX_TERMS:,} terms of up to {MAX_TERM_CHARACTERS} "
                "characters. Keep it to words and phrases."
            )
        if (earlier := targets.setdefault(plain_form(source), target)) != target:
            raise InputError(
                f"{place}: {listed([source])} has two target terms: {listed([earlier, target])}. "
                "Keep one."
            )
    if not targets and isinstance(given, Path):
        raise InputError(f"{given} has no terms. Give it a source and a target term on each line.")
    return Glossary(targets.items())


def _rows(path: Path, languages: tuple[str, str]) -> Iterator[Entry]:
    form = (
        "A glossary has two columns, the source term and the target term, with a tab between them "
        f"or, in a .csv file, a comma. The headings {' and '.join(languages)} settle any doubt."
    )
    try:
        unheaded = _third_column(path, languages) if path.is_file() else None
        rows = read_table(path, languages)
        first = list(islice(rows, ROWS_CHECKED_FOR_SCRIPTS))
        if are_swapped(first, languages):
            raise InputError(
                f"{path}: by their scripts, the {languages[1]} terms come first. Swap the columns, "
                f"or head them {languages[1]} and {languages[0]}."
            )
        for row in chain(first, rows):
            place = f"{path}, line {row.line}"
            if row.problem:
                raise InputError(f"{place}: this row has too few or too many cells. {form}")
            if row.line == unheaded:
                raise InputError(f"{place}: this row has more than two cells. {form}")
            yield place, row.source, row.target
    except SettingNeeded as error:  # its last sentence is about a config
        raise InputError(f"{error.advice.rpartition('. ')[0] or path}. {form}") from None


def _third_column(path: Path, languages: tuple[str, str]) -> int | None:
    """The number of the first line, if it has a third cell: that must be a heading."""
    first = next((n for n, line in enumerate(stream_lines(path), 1) if line.strip()), None)
    with suppress(SettingNeeded):  # there are only two
        if any(row.target for row in islice(read_table(path, languages, (0, 2)), 100)):
            return first
    return None


def _items(terms: Mapping[str, str]) -> Iterator[Entry]:
    for source, target in terms.items():
        yield f"glossary[{source!r}]", tidy_spaces(source), tidy_spaces(target)


TERMS_BEAM = 10  # at least; the hypotheses with and without each term have to share it


class Searcher:
    def __init__(self, engine: Engine[Model], options: TranslateOptions) -> None:
        self._engine, self._options = engine, options
        self._card, self._tokenizer = engine.model.card, engine.model.tokenizer

    def sample(
        self, segments: Sequence[Segment], places: Sequence[tuple[int, int]]
    ) -> list[list[Hypothesis]]:
        """A segment's draws follow from the seed, its line's number and its place in that line."""
        count = self._options.n_best
        requests = [
            replace(self._request(segment), seed=(draw, *place, self._options.seed))
            for segment, place in zip(segments, places, strict=True)
            for draw in range(count)
        ]
        drawn = chain.from_iterable(self._engine.search(requests, self._options.search))
        return [list(islice(drawn, count)) for _ in segments]

    def search(self, segments: Sequence[Segment]) -> list[list[Hypothesis]]:
        """A free search first. Only where it misses a glossary's term is there a second one."""
        found = self._engine.search(list(map(self._request, segments)), self._options.search)
        found = list(map(self._distinct, found))
        lacking = [
            place
            for place, segment in enumerate(segments)
            if segment.terms and not all(self._has_terms(each, segment) for each in found[place])
        ]
        if lacking:
            forced = self._with_terms([(segments[place], found[place]) for place in lacking])
            for place, hypotheses in zip(lacking, forced, strict=True):
                found[place] = hypotheses
        return found

    def _request(self, segment: Segment, required: Sequence[Required] = ()) -> Request:
        card, source = self._card, [*segment.ids, self._tokenizer.end]
        expected = min(len(source) * max(1, card.length_ratio), card.longest_target)
        room = 10 + sum(term.times * term.size for term in required)
        limit = self._options.max_length or min(math.ceil(2 * expected) + room, MAX_SUBWORDS)
        return Request(source, limit, required)

    def _distinct(self, hypotheses: list[Hypothesis]) -> list[Hypothesis]:
        """The first few with different texts: a word can be made of different tokens."""
        if self._options.n_best == 1:
            return hypotheses[:1]
        by_text: dict[str, Hypothesis] = {}
        for each in hypotheses:
            by_text.setdefault(self._tokenizer.decode(each.ids), each)
        return list(by_text.values())[: self._options.n_best]

    def _has_terms(self, hypothesis: Hypothesis, segment: Segment) -> bool:
        text = self._tokenizer.decode(hypothesis.ids)
        return all(
            sum(1 for form in forms for _ in find_whole(form, text)) >= times
            for forms, times in Counter(term.forms for term in segment.terms).items()
        )

    def _with_terms(self, drafts: list[tuple[Segment, list[Hypothesis]]]) -> list[list[Hypothesis]]:
        options = self._options
        questions = [
            Question(segment.text, [term[:2] for term in segment.terms], free[0].ids)
            for segment, free in drafts
        ]
        answers = dependence(questions, self._engine, options.batch_size)
        requests = [
            self._request(segment, self._required(segment, free[0].ids, falls))
            for (segment, free), falls in zip(drafts, answers, strict=True)
        ]
        # Divided by the length, an unlikely term would be cheapest in a padded sentence.
        changes = {"beam": max(options.beam, TERMS_BEAM), "length_penalty": 0}
        forced = self._engine.search(requests, options.model_copy(update=changes).search)
        kept = [
            list(takewhile(partial(self._has_terms, segment=segment), free)) + more
            for (segment, free), more in zip(drafts, forced, strict=True)
        ]
        return self._rescored([segment for segment, _ in drafts], kept)

    def _rescored(
        self, segments: list[Segment], found: list[list[Hypothesis]]
    ) -> list[list[Hypothesis]]:
        """With the model's own scores. The first stays the best, so none that beats it is kept."""
        found = found if self._options.n_best > 1 else [each[:1] for each in found]
        pairs = [(s.ids, h.ids) for s, each in zip(segments, found, strict=True) for h in each]
        scored = iter(self._engine.log_probs(pairs, self._options.batch_size))

        def rescore(each: Hypothesis) -> Hypothesis:
            log_probs = next(scored)[: each.length]
            return replace(each, score=normalised(log_probs, self._options.length_penalty))

        ranked = []
        for first, *others in (map(rescore, each) for each in found):
            worse = [each for each in others if each.score <= first.score]
            ranked.append(self._distinct([first, *sorted(worse, key=lambda each: -each.score)]))
        return ranked

    def _required(self, segment: Segment, draft: list[int], falls: Falls) -> list[Required]:
        """A term's rival is the token of the free translation that depends on it the most."""
        rivals = defaultdict(list)
        for term, row in zip(segment.terms, falls, strict=True):
            rivals[term.forms].append(draft[row.argmax()])
        return [
            Required(forms, list(chain(*map(self._spellings, forms))), len(tokens), tokens)
            for forms, tokens in rivals.items()
        ]

    def _spellings(self, term: str) -> list[list[int]]:
        """With a blank before it, without one, or for Latin letters in Chinese either way."""
        spaced = self._tokenizer.encode(term)
        if spell(self._tokenizer, spaced).lstrip() != term.encode():
            raise InputError(
                f"--glossary: the model's tokenizer can't write {term!r}. Spell it with "
                "characters that the model has learned."
            )
        if sentence_separator(self._card.target_lang) and not is_unspaced(term[0]):
            return [spaced]
        return [_without_blank(spaced, self._tokenizer), *[spaced] * is_in_word(term[0])]


def _without_blank(ids: list[int], tokenizer: Tokenizer) -> list[int]:
    """The same text without the blank that the tokenizer puts first, as inside Chinese."""
    rest, start, known = tokenizer.token_bytes[ids[0]].lstrip(), [], _ids_by_text(tokenizer)
    while rest:
        sizes = (size for size in range(len(rest), 0, -1) if rest[:size] in known)
        if not (size := next(sizes, 0)):
            return ids
        start.append(known[rest[:size]])
        rest = rest[size:]
    return start + ids[1:]


@lru_cache(maxsize=4)
def _ids_by_text(tokenizer: Tokenizer) -> dict[bytes, int]:
    return {text: token for token, text in enumerate(tokenizer.token_bytes)}
