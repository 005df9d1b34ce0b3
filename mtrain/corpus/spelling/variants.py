"""Finds two spellings of a language: in two files, or in the lines of one.

The evidence that one character stands for another is in twins: words such as "kɨye" and "k+ye",
which differ only by it. Any language has some twins, such as "bat" and "bet". But there, the lines
with "bet" have "a" in their other words as often as any line does.
"""

import math
import string
import unicodedata
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

import numpy as np
import regex

from mtrain.corpus.spelling.files import FileText
from mtrain.corpus.spelling.findings import Finding, named, shown, some
from mtrain.text.words import script_of

COMMON_SHARE = 0.002  # of a file's letters; a rarer one may come from a few names
MIN_COUNT = 5
RARER = 10  # a text lacks a character if it has it so many times more seldom
MARKS_RARER = 3  # tone letters don't come and go with the topic
SURPRISE = 12  # -log of the chance that a text lacks a character by accident
MANY = 100  # occurrences of a plain letter or a sign that a file would have, if it were alike
# Ideographs do come and go with the topic. So a long text must lack a good part of them.
IDEOGRAPHS_RARER, IDEOGRAPHS_SHARE, LONG_TEXT = 100, 0.1, 10_000
SMALL_FILE_SHARE = 0.02  # of its language's training text; a smaller file does little harm

MIN_TWINS = 3
TWINS_SHARE = 0.08  # of the words that have the character
WORDS_TRIED = 150  # for each character, the most common ones
WORDS_SEARCHED = 200  # for the twin of one
CHARACTERS_TRIED = 4  # in a file, and as many again after each one that has two spellings
SAMPLE_SHARE = 0.0005  # of the letters in a file's sample; one spelling may be in few of its lines
LINES_RARER = 4  # less than RARER, since some twins are really two words

_DIACRITIC = regex.compile(r"[\p{Diacritic}\p{No}]")

Table = dict[str, str]


def between_files(files: Sequence[FileText]) -> Iterator[Finding]:
    """Characters that are common in one of a language's files, and that another lacks."""
    lacking: defaultdict[tuple[FileText, FileText], list[str]] = defaultdict(list)
    small = SMALL_FILE_SHARE * sum(file.size for file in files if file.split == "train")
    files = [file for file in files if file.split != "train" or file.size >= small]
    owners: defaultdict[str, list[FileText]] = defaultdict(list)  # the largest first
    for file in sorted(files, key=lambda file: -file.size):
        for character in _common_letters(file):
            owners[character].append(file)
    for character, having in owners.items():
        richest = max(having, key=lambda file: file.letters.counts[character] / file.size)
        for file in files:
            if owner := next((x for x in (having[0], richest) if _lacks(file, character, x)), None):
                lacking[owner, file].append(character)
    while lacking:
        one, other = next(iter(lacking))
        sides = [(a, b, lacking.pop((a, b), [])) for a, b in [(one, other), (other, one)]]
        if finding := _difference(sides):
            yield finding


def unseen_in_training(files: Sequence[FileText]) -> Iterator[Finding]:
    training = [file.characters.counts for file in files if file.split == "train"]
    known = set[str]().union(*training)
    for file in files:
        if training and (
            unseen := [x for x, _ in file.characters.counts.most_common() if x not in known]
        ):
            text = f"{file} has characters that training lacks: {some(map(shown, unseen), ' ')}"
            yield Finding(f"{text} ({file.characters.place(unseen[0])}).", [file], False)


def within_file(file: FileText) -> Iterator[Finding]:
    """Some lines have a character, and the others write the same words without it."""
    found: list[tuple[Table, str]] = []
    marks = {x: _bare(x) for x in file.letters.counts if _bare(x) != x and not _is_ideograph(x)}
    if marks and (example := _parted_by(marks, file)):
        found.append(({x: marks[x] for x in _common_letters(file) if x in marks}, example))
    vocabulary = sorted(file.vocabulary)
    for tried, character in enumerate(_by_clustering(file)):
        if tried >= CHARACTERS_TRIED * (1 + len(found)):
            break
        other = _counterpart(character, file, vocabulary)
        if other is not None and (example := _parted_by({character: other}, file)):
            found.append(({character: other}, example))
    if table := {old: new for each, _ in found for old, new in each.items()}:
        once = {old: new for old, new in table.items() if table.get(new) != old or old > new}
        text = (
            f"{file} has two spellings, in different lines: {_pairs(once)}. Compare {found[0][1]}. "
            "The model will mix them."
        )
        yield Finding(text + _advice(table), [file], True, _harmless(table))


def _common_letters(file: FileText) -> list[str]:
    counts = file.letters.counts
    # Names and code bring Latin letters into every script, as often as the topic has them.
    latin = sum(count for x, count in counts.items() if x.isascii())
    ideographs = sum(count for x, count in counts.items() if _is_ideograph(x))
    is_latin = 2 * latin > file.size + 2 * ideographs  # an ideograph says as much as three letters
    return [
        character
        for character, count in counts.most_common()
        if count >= MIN_COUNT
        and (count >= COMMON_SHARE * file.size or _is_ideograph(character))
        and (is_latin or not character.isascii())
    ]


def _lacks(file: FileText, character: str, owner: FileText) -> bool:
    count, here = owner.letters.counts[character], file.letters.counts[character]
    if not _is_ideograph(character):
        factor = MARKS_RARER if unicodedata.category(character) in ("Lm", "No") else RARER
    elif file.size >= max(LONG_TEXT, owner.size / 2):
        factor = IDEOGRAPHS_RARER
    else:
        return False
    is_rarer = here * factor <= count * file.size / owner.size
    # If the files were alike, each occurrence would be in one of them by the share of its size.
    return is_rarer and count * math.log1p(file.size / owner.size) >= SURPRISE


def _difference(sides: list[tuple[FileText, FileText, list[str]]]) -> Finding | None:
    """Each side is a file, the other file, and the characters that only the first one has."""
    parts, table, is_spelling = [], Table(), False
    for owner, file, characters in sides:
        ideographs = sum(owner.letters.counts[x] for x in characters if _is_ideograph(x))
        if ideographs < IDEOGRAPHS_SHARE * owner.size:
            characters = [x for x in characters if not _is_ideograph(x)]
        if not characters:
            continue
        vocabulary = sorted(file.vocabulary)
        for character in (x for x in characters if not _is_ideograph(x)):
            if (other := _counterpart(character, owner, vocabulary)) is not None:
                table[character] = other
        is_spelling |= any(_is_of_spelling(x, owner, file) for x in characters)
        verb = "seldom has" if any(file.letters.counts[x] for x in characters) else "lacks"
        parts.append(
            f"{owner} has {some(map(named, characters))}, which {file} {verb}: see "
            f"{owner.letters.place(characters[0])}."
        )
    if not parts:
        return None
    text, files = " ".join(parts), list(sides[0][:2])
    if not (is_spelling or table):
        return Finding(text, files, False)
    is_scored = any(file.split != "train" for file in files)
    text += " Scores will be too low." if is_scored else " The model will mix the two spellings."
    return Finding(text + _advice(table), files, True, _harmless(table))


def _is_of_spelling(character: str, owner: FileText, file: FileText) -> bool:
    """An "x" or a hyphen may only belong to another kind of text. Then the other file has a few."""
    if not character.isascii() and unicodedata.category(character)[0] in "LMN":
        return True
    expected = owner.letters.counts[character] * file.size / owner.size
    return not file.letters.counts[character] and expected >= MANY


def _by_clustering(file: FileText) -> list[str]:
    """The characters of the sample. Those that keep to a part of its lines come first."""
    texts = [" ".join(words) for words in file.words]
    lengths, whole = np.array([len(text) for text in texts]), "".join(texts)
    ratios = {}
    for character, count in file.letters.counts.items():
        is_tried = count >= SAMPLE_SHARE * file.size and not _is_ideograph(character)
        if is_tried and (sampled := whole.count(character)) >= MIN_COUNT:
            by_chance = -np.expm1(-lengths * sampled / len(whole)).sum()
            ratios[character] = sum(character in text for text in texts) / by_chance
    return sorted(ratios, key=ratios.__getitem__)


def _counterpart(character: str, file: FileText, vocabulary: list[str]) -> str | None:
    """What the words of a sorted vocabulary have for the file's character: up to two others."""
    own = (word for word in file.vocabulary if character in word and _may_be_twin(word))
    words = sorted(own, key=lambda word: -len(file.vocabulary[word]))[:WORDS_TRIED]
    votes = Counter[str]()
    for word in words:
        start, *_, end = parts = word.split(character)
        first, last = (bisect_left(vocabulary, x) for x in (start, f"{start}\U0010ffff"))
        if last - first > WORDS_SEARCHED:  # the character comes early; other words will tell
            continue
        for twin in (x for x in vocabulary[first:last] if x.endswith(end) and character not in x):
            size = (len(twin) - len(word)) // (len(parts) - 1) + 1
            other = twin[len(start) : len(start) + size]
            if size <= 2 and other.join(parts) == twin and not (character + other).isdecimal():
                votes[other] += 1
            elif not size and "".join(parts) == twin:
                votes[""] += 1
    if unicodedata.category(character)[0] == "P":  # "dog's" and "dogs" are two words
        del votes[""]
    best, count = max(votes.items(), key=lambda vote: vote[1], default=("", 0))
    return best if count >= max(MIN_TWINS, TWINS_SHARE * len(words)) else None


def _parted_by(table: Table, file: FileText) -> str | None:
    """An example, if the lines that have a word's twin lack the table's characters altogether."""
    vocabulary, change = file.vocabulary, str.maketrans(table)
    words = (word for word in vocabulary if not table.keys().isdisjoint(word))
    twins = {x: y for x in words if (y := x.translate(change)) in vocabulary and _may_be_twin(x)}
    if len(twins) < MIN_TWINS:
        return None

    def in_other_words(chosen: Sequence[str]) -> tuple[int, int]:
        """In the lines that have these words: the table's characters, and all characters."""
        share = max(2, 100 // len(chosen))  # so that one common word does not decide
        lines = {number: word for word in chosen for number in vocabulary[word][:share]}
        text = "".join(x for number, word in lines.items() for x in file.words[number] if x != word)
        return sum(map(text.count, table)), max(1, len(text))

    count, size = in_other_words(list(twins))
    found, twins_size = in_other_words(list(twins.values()))
    expected = count * twins_size / size
    if min(count, expected) < SURPRISE or found * LINES_RARER > expected:
        return None
    word = max(twins, key=len)
    places = (file.sample[vocabulary[x][0]].place for x in (word, twins[word]))
    return '"{0}" ({2}) with "{1}" ({3})'.format(word, twins[word], *places)


def _may_be_twin(word: str) -> bool:
    return 2 < len(word) <= 40 and word.isprintable()


def _pairs(table: Mapping[str, str]) -> str:
    others = (named(x) if len(x) == 1 else f'"{x}"' if x else "nothing" for x in table.values())
    return some((f"{named(x)} or {y}" for x, y in zip(table, others, strict=True)), "; ")


def _harmless(table: Table) -> Table:
    """The replacements that lose no mark. A plain letter stays, since names need it too."""
    return {
        old: new
        for old, new in table.items()
        if new and new != _bare(old) and old not in string.ascii_letters
    }


def _advice(table: Table) -> str:
    if any(new in ("", _bare(old)) for old, new in table.items()):
        return " Add the missing marks. If they may be lost, data.replace can remove the others."
    return "" if _harmless(table) else " Give all the text one spelling."


def _bare(character: str) -> str:
    """Without its accents. Of a tone letter or a mark, nothing is left."""
    return unicodedata.normalize("NFC", _DIACRITIC.sub("", unicodedata.normalize("NFD", character)))


@lru_cache(maxsize=2**14)
def _is_ideograph(character: str) -> bool:
    """Also kana and Korean syllables. A text uses a small part of them, by its topic."""
    return script_of(character) in ("CJK", "HANGUL")
