"""The shipped demo corpus: its shape, and its German against independently written rules."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import datasets
import pyarrow.parquet
import pytest

ROOT = Path(__file__).resolve().parents[2]
CORPUS = ROOT / "mtrain" / "corpus" / "demo"
SIZES = {"train": 12_000, "validation": 200, "test": 500}


def read_splits(folder):
    tables = {split: pyarrow.parquet.read_table(folder / f"{split}.parquet") for split in SIZES}
    return {split: table["translation"].to_pylist() for split, table in tables.items()}


def word_forms(rows, language):
    return {word for row in rows for word in re.findall(r"[\w']+", row[language])}


@pytest.fixture(scope="module")
def splits():
    return read_splits(CORPUS)


@pytest.fixture(scope="module")
def rows(splits):
    return [row for split in splits.values() for row in split]


def test_script_reproduces_the_shipped_rows(splits, tmp_path):
    subprocess.run(
        [sys.executable, "-m", "scripts", "demo-corpus", "--output", tmp_path],
        cwd=ROOT,
        env=os.environ | {"PYTHONHASHSEED": "random"},
        check=True,
    )
    assert read_splits(tmp_path) == splits


def test_card_names_splits_of_the_right_sizes(tmp_path):
    corpus = datasets.load_dataset(str(CORPUS), cache_dir=str(tmp_path))
    assert corpus.num_rows == SIZES
    assert corpus["train"].column_names == ["translation"]
    assert set(corpus["train"][0]["translation"]) == {"en", "de"}


def test_folder_is_under_a_megabyte():
    assert sum(path.stat().st_size for path in CORPUS.iterdir()) < 1_000_000


@pytest.mark.parametrize("split", ["validation", "test"])
def test_held_out_sources_are_not_in_train(splits, split):
    assert {row["en"] for row in splits["train"]}.isdisjoint(row["en"] for row in splits[split])


def test_each_english_sentence_occurs_once_and_so_has_one_translation(rows):
    assert len({row["en"] for row in rows}) == len(rows)


@pytest.mark.parametrize("language", ["en", "de"])
def test_sentences_are_short_and_punctuated(rows, language):
    for row in rows:
        assert re.fullmatch(r"[A-ZÄÖÜ][\w']*(,? [\w']+){2,12}[.?]", row[language])


@pytest.mark.parametrize("language", ["en", "de"])
@pytest.mark.parametrize("split", ["validation", "test"])
def test_held_out_word_forms_occur_in_train(splits, split, language):
    assert word_forms(splits[split], language) <= word_forms(splits["train"], language)


def test_train_uses_at_least_200_lexicon_words(splits):
    def english_lemmas(entry):
        if hasattr(entry, "en"):
            yield entry.en["base"] if isinstance(entry.en, dict) else entry.en
        elif isinstance(entry, list | tuple):
            for item in entry:
                yield from english_lemmas(item)

    lexicon = runpy.run_path(str(ROOT / "scripts" / "demo" / "lexicon.py"))
    entries = [entry for name, entry in lexicon.items() if name.isupper()]
    lemmas = {lemma.lower() for lemma in english_lemmas(entries)}
    assert len(lemmas & {word.lower() for word in word_forms(splits["train"], "en")}) >= 200


DETERMINER = r"(d|dies|k?ein|mein|sein|ihr|unser)"
NUMBER = r"(zwei|drei|vier)"
NOUN = r"[A-ZÄÖÜ]\w+"
END = r"[.?]$"

# Wherever the first pattern matches a German sentence, the second must match at the same place.
GERMAN_RULES = {
    "mit takes the dative": (
        r"\bmit ",
        rf"mit (mir|ihm|uns\b|({DETERMINER}e[mr] )(\w+en )?{NOUN}"
        rf"|(({DETERMINER}en|{NUMBER}) )?(\w+en )?{NOUN}n\b)",
    ),
    "für and durch take the accusative": (r"\b(für|durch) ", r"\w+ (?!\w+em |de[rs] |mir|ihm)"),
    "dative adjectives end in -en": (r"\b(im|am|zum|zur|einem|einer) [a-z]", r"\w+ \w+en "),
    "adjectives after ein show the gender": (r"\b[Ee]in \w+ Mann\b", r"\w+ \w+er "),
    "adjectives after ein show the neuter": (r"\b[Ee]in \w+ (Kind|Buch)\b", r"\w+ \w+es "),
    "adjectives after das are weak": (r"^Das [a-z]", r"Das \w+e "),
    "weak nouns decline": (r"\b(de[mns]|eine[mn]) (Junge|Student|Bauer|Nachbar)", r"\w+ \w+n\b"),
    "the verb is last after weil": (r"weil ich ", rf"weil ich( \w+)* ([a-zäöü]+e|mag){END}"),
    "the last verb agrees": (r"(weil|dass) wir ", rf"\w+ wir( \w+)* [a-zäöüß]+en{END}"),
    "every weil clause ends in a verb": (r", weil ", rf".* ([a-zäöüß]+(t|e|en)|mag){END}"),
    "a modal sends the infinitive last": (r"\b(kann|muss|sollte) ", rf".*\b[a-zäöüß]+en{END}"),
    "the verb is second after an adverb": (r"^(Morgen|Bald) ", r"\w+ (werde|wird|werden) "),
    "a finite separable verb splits": (r"^[^,]* (ruft|lädt) [^,]*$", rf".* (an|ein){END}"),
    "relative pronouns agree": (r"^(Der|Die|Das) \w+, (?!weil|dass)", r"D(\w+) \w+, d\1 "),
}


@pytest.mark.parametrize(("trigger", "required"), GERMAN_RULES.values(), ids=GERMAN_RULES)
def test_german_follows_the_rule(rows, trigger, required):
    places = [place for row in rows for place in re.finditer(trigger, row["de"])]
    assert places
    for place in places:
        assert re.match(required, place.string[place.start() :]), place.string


@pytest.mark.parametrize(
    ("language", "mistake"),
    [
        ("de", r"\b(in dem|an dem|zu dem|zu der|in das) "),
        ("de", r"\bkein.* nicht\b"),
        ("de", r"\b(hat|habe|haben)\b[^,]* (gegangen|gelaufen|gekommen|geflogen)"),
        ("en", r"\b[Aa] [aeiou]|\b[Aa]n [^aeiou]"),
    ],
)
def test_common_mistakes_are_absent(rows, language, mistake):
    assert not [row[language] for row in rows if re.search(mistake, row[language])]
