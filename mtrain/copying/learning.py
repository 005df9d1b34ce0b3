"""Learning a lexicon from a sample of the corpus."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain, pairwise

import regex

from mtrain.copying.edges import find_edges
from mtrain.copying.finder import NAMES, LiteralFinder
from mtrain.copying.lexicon import KINDS, Lexicon, count_scripts, frequent_endings
from mtrain.copying.literals import find_copies, has_name
from mtrain.copying.unknown_words import FEWEST_STEMS, stems_of
from mtrain.languages import LanguagePair
from mtrain.text.normalize import APOSTROPHES, SPECIAL_SPACES
from mtrain.text.profile import Profile
from mtrain.text.proportions import Pairs
from mtrain.text.sentences import last_word, split_sentences
from mtrain.text.word_set import WordSet, caseless, lower
from mtrain.text.words import SPACED_WORD
from mtrain.text.writing import STAND_IN, Writing

MAX_WORDS = 50_000
FREQUENT = 20  # from this count on, the model has learned a sign, or how to write a name
# A kind of literal is copied if the corpus nearly always copies it, or if it is rare anyway.
MOSTLY_COPIED, RARELY_WRONG = 0.8, 0.02
ALPHABET = 40  # letters
OFTEN_CARRIED = 0.1  # of the novel names
# Shares of all pairs:
RARE_STARTS = 0.05  # if more start with a rare word, the language has many word forms
LEARNED_SIGN, LEARNED_EDGE = 0.001, 0.005
OFTEN_STOPPED = 0.2  # in fewer, a stop that the source lacks is a slip


_TOKENS = regex.compile(rf"{SPACED_WORD.pattern}|[^\s\d{APOSTROPHES}]")
_ONE_OF_SEVERAL_FORMS = re.compile(f"[{SPECIAL_SPACES}{APOSTROPHES}]")
_UNFINISHED = regex.compile(r"[\p{L}\p{M}\p{N}]")
_INNER_STOP = regex.compile(r"(?![,，、])\p{Term}\P{L}{0,9}\p{L}")


def learn_lexicon(
    pairs: Pairs,
    languages: LanguagePair,
    profile: Profile,
    known: Lexicon | None = None,
    is_complete: bool = False,
) -> Lexicon:
    """`known` is a fine-tuned model's. If the pairs are complete, it learns no other words."""
    stems = WordSet.of([]) if not known else known.stems
    writing, known = profile.source, known or Lexicon.of([])
    counts, usual = count_words((source for source, _ in pairs), writing)
    new = count_scripts(word for word in usual.values() if word not in known.words)
    scripts, words = new + Counter(known.scripts), known.words.changed(added=usual.values())
    endings = tuple(sorted({*known.endings, *frequent_endings(usual.values())}))
    # Words that occur once are left out, so they show what the corpus does with unknown ones.
    each_kind = Lexicon(
        words=words, scripts=scripts, endings=endings, copied=KINDS, has_common_names=True
    )
    trial = _Trial(pairs, each_kind, writing)
    copied = trial.copied_kinds()
    if _rare_starts(pairs, counts, writing) > RARE_STARTS * len(pairs):
        copied.discard("first_name")
    carries_names = "name" not in copied and trial.carried > OFTEN_CARRIED * trial.novel
    # A rare name that the corpus always copies is safer as an unknown one.
    safer = _rare_copied_names(pairs, counts, words) if "name" in copied else set()
    return Lexicon(
        words=words.changed(trial.translated({*copied, "sign"}, carries_names), removed=safer),
        scripts=scripts,
        copied=tuple(kind for kind in KINDS if kind in copied),
        carries_names=carries_names,
        has_common_names="name" in copied and trial.has_common_names(),
        endings=endings,
        edges=tuple(sorted({*known.edges, *_frequent_edges(pairs, writing)})),
        abbreviations=known.abbreviations.changed(added=_abbreviations(pairs, languages, profile)),
        stems=_with_stems(stems, counts) if is_complete and "name" in copied else None,
        letters=_usual_letters(counts, known.letters),
        adds_stops=_adds_stops(pairs, profile.target),
    )


def count_words(sources: Iterable[str], writing: Writing) -> tuple[Counter[str], dict[str, str]]:
    """By a caseless word or sign: its count and, if that is high enough, its usual form."""
    chunks, after_a_word, counts, lines = Counter[str](), Counter[str](), Counter[str](), 0
    for source in sources:
        parts, lines = writing.as_letters(source).split(), lines + 1
        chunks.update(parts)
        # Elsewhere, a capital may only start a sentence.
        after_a_word.update(part for before, part in pairwise(parts) if before[-1].isalpha())
        if signs := _ONE_OF_SEVERAL_FORMS.findall(source):  # also where they are letters
            counts.update(signs)
    forms = defaultdict[str, Counter[str]](Counter, {x: Counter([x]) for x in counts})
    tokens_after_a_word = _count_tokens(after_a_word)
    for token, count in _count_tokens(chunks).items():
        counts[word := caseless(token)] += count
        forms[word][token] += tokens_after_a_word[token]
    usual = {}
    for word, count in counts.most_common(MAX_WORDS):
        if count >= (2 if word[0].isalpha() else min(FREQUENT, lines / 50)):
            ((form, evidence),) = forms[word].most_common(1)
            usual[word] = form if evidence or not form.istitle() else lower(form)
    return counts, usual


def _count_tokens(chunks: Counter[str]) -> Counter[str]:
    return Counter(chain.from_iterable(_TOKENS.findall(x) * count for x, count in chunks.items()))


def _with_stems(known: WordSet | None, words: Iterable[str]) -> WordSet | None:
    """None if they can't tell which words the model has never seen."""
    stems = stems_of(words)
    if known is None or not (known.root or len(stems) >= FEWEST_STEMS):
        return None
    return known.changed(added=stems)


def _usual_letters(words: Iterable[str], known: str) -> str:
    counts = Counter(x for x in "".join(words) if x.islower() or x == STAND_IN)
    return "".join(sorted({*known, *(x for x, _ in counts.most_common(ALPHABET))}))


class _Trial:
    """How often it would be right to copy each candidate in the corpus."""

    def __init__(self, pairs: Pairs, lexicon: Lexicon, writing: Writing) -> None:
        finder, self._pairs = LiteralFinder(lexicon, writing), len(pairs)
        self._right, self._wrong = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
        self._not_carried, self.novel, self.carried = list[str](), 0, 0
        for source, target in pairs:
            for each in finder.candidates(source):
                text = source[each.start : each.end]
                is_copied = bool(find_copies(text, target))
                (self._right if is_copied else self._wrong)[
                    each.kind, writing.as_letters(text)
                ] += 1
                if each.kind == "name" and finder.is_novel(each, source):
                    self.novel += 1
                    self.carried += is_copied
                    if not is_copied and not has_name(text, target):
                        self._not_carried.append(writing.as_letters(text))

    def copied_kinds(self) -> set[str]:
        def is_copied(kind: str) -> bool:
            right, wrong = self._counts(kind)
            return wrong <= RARELY_WRONG * self._pairs or right >= MOSTLY_COPIED * (right + wrong)

        return set(filter(is_copied, KINDS))

    def has_common_names(self) -> bool:
        """The model can translate their words, so it is not enough that they are rare."""
        right, wrong = self._counts("common_name")
        return wrong <= min(right, RARELY_WRONG * self._pairs)

    def _counts(self, kind: str) -> list[int]:
        """Of the right and the wrong ones."""
        sides = self._right, self._wrong
        return [sum(count for (its, _), count in x.items() if its == kind) for x in sides]

    def translated(self, kinds: set[str], carries_names: bool) -> list[str]:
        """The candidates that the corpus translates. The model has learned these from it."""
        found = list(self._not_carried) if carries_names else []
        for (kind, text), wrong in self._wrong.items():
            is_learned = kind in (*NAMES, "foreign") or wrong >= LEARNED_SIGN * self._pairs
            if kind in kinds and is_learned and wrong > self._right[kind, text]:
                found.append(lower(text) if kind == "first_name" else text)
        return found[:MAX_WORDS]


def _rare_starts(pairs: Pairs, counts: Counter[str], writing: Writing) -> int:
    """How many sources start with a rare word that is no name."""
    starts = ((SPACED_WORD.search(writing.as_letters(x[:100])), target) for x, target in pairs)
    return sum(
        counts[caseless(word[0])] < FREQUENT and word[0] not in target
        for word, target in starts
        if word
    )


def _rare_copied_names(pairs: Pairs, counts: Counter[str], words: WordSet) -> set[str]:
    rare = (form for word in counts if counts[word] < FREQUENT for form in words.forms(word))
    names = set(filter(str.istitle, rare))
    for source, target in pairs:
        names -= {
            x for x in re.findall(r"\w+", source) if x in names and not find_copies(x, target)
        }
    return names


def _frequent_edges(pairs: Pairs, writing: Writing) -> list[str]:
    shapes = Counter(edge.shape for source, _ in pairs for edge in find_edges(source, writing))
    return [shape for shape, count in shapes.items() if count >= LEARNED_EDGE * len(pairs)]


def _abbreviations(pairs: Pairs, languages: LanguagePair, profile: Profile) -> list[str]:
    """The words that seem to end a sentence, but mostly where the translation goes on."""
    votes = Counter[str]()

    def split(text: str, side: int) -> list[str]:
        return split_sentences(text, languages[side], (profile.source, profile.target)[side])

    for source, target in pairs:
        if _INNER_STOP.search(source) and (parts := split(source, 0)[:-1]):
            goes_on = len(split(target, 1)) <= len(parts)
            for part in parts:
                votes[last_word(part)] += 1 if goes_on else -1
    if votes:
        votes.subtract(last_word(source) for source, _ in pairs)
    return [word for word, count in votes.items() if count > 0]


def _adds_stops(pairs: Pairs, target: Writing) -> bool:
    stops = [y.endswith(target.stops[:1]) for x, y in pairs if _UNFINISHED.match(x[-1:])]
    return sum(stops) > max(len(stops) / 2, OFTEN_STOPPED * len(pairs))
