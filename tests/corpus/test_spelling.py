"""What is reported about each file's spelling, and what is warned of."""

import random
import re
import unicodedata
from pathlib import Path

import pytest
import yaml

from mtrain.config.parts import parts_of
from mtrain.config.schema import DataConfig
from mtrain.corpus.chunks import CorpusReader
from mtrain.corpus.spelling.survey import MAX_FILES, SpellingSurvey


def survey(normalize=True, **keys):
    data = DataConfig.model_validate({"source_lang": "en", "target_lang": "de"} | keys)
    reader = SpellingSurvey(CorpusReader(data, normalize))
    corpora = [reader.read(part) for part in parts_of(data)]
    corpora += (reader.read_pairs(corpus, "valid") for corpus in data.valid or ())
    assert all(map(list, corpora))
    return reader.report()


def sentences(count, seed=0, consonants="ptkmnsx'", vowels="aeiu+"):
    """A made-up language of 300 words."""
    draw = random.Random(0)
    syllables = [x + y for x in consonants for y in vowels]
    words = ["".join(draw.choices(syllables, k=draw.randint(2, 3))) for _ in range(300)]
    draw.seed(seed)
    weights = [1 / rank for rank in range(3, 303)]
    return [" ".join(draw.choices(words, weights, k=7)) + "." for _ in range(count)]


def respelt(lines, table):
    return [line.translate(str.maketrans(table)) for line in lines]


def advised(warning):
    return yaml.safe_load(re.search("`(replace: .*)`$", warning)[1])["replace"]


@pytest.fixture
def corpus(write_corpus):
    return lambda name, targets: write_corpus(name, [("A text.", each) for each in targets])


@pytest.mark.parametrize("seed", range(4))
def test_one_spelling_gets_no_warning(corpus, seed):
    train = [corpus("a", sentences(400, seed)), corpus("b", sentences(30, seed + 10))]
    assert survey(train=train, valid=corpus("c", sentences(5 + 40 * seed, 99))).warnings == []


@pytest.mark.parametrize("table", [{"+": "ɨ", "'": "´"}, {"+": "ii"}, {"x": "š"}])
@pytest.mark.parametrize("where", ["shuffled", "another file", "valid"])
def test_two_spellings_are_named_and_the_advice_unifies_them(corpus, table, where):
    usual, other = sentences(300), respelt(sentences(150, 1), table)
    keys = {"train": [corpus("a", usual), corpus("b", other)]}
    if where == "valid":
        keys = {"train": "a", "valid": "b"}
    elif where == "shuffled":
        keys = {"train": corpus("b", random.Random(0).sample(usual + other, 450))}
    warnings = survey(**keys).warnings
    assert all(f'"{old}"' in " ".join(warnings) for old in table)
    assert re.search(r"[ab]\.de, line \d+", warnings[0])
    assert survey(**keys, replace=advised(warnings[0])).warnings == []


def test_plain_letters_are_named_but_not_replaced(corpus):
    report = survey(train=corpus("a", sentences(300) + respelt(sentences(100, 1), {"k": "qu"})))
    assert '"k" or "qu"' in report.warnings[0] and not report.replace_line


@pytest.mark.parametrize("with_tones", [0, 80])
def test_tone_letters_that_most_of_the_training_text_lacks(corpus, with_tones):
    draw, tones = random.Random(0), {}

    def toned(lines):
        def mark(word):
            return word[0] + tones.setdefault(word[0], draw.choice("ᴬᴮᴱᴶ"))

        return [re.sub(r"[^ .]+", mark, line) for line in lines]

    train = corpus("a", sentences(400) + toned(sentences(with_tones, 1)))
    report = survey(train=train, valid=corpus("b", toned(sentences(60, 2))))
    assert any('"ᴬ" (U+1D2C)' in each and "b.de, line" in each for each in report.warnings)
    assert any("a.de has two spellings" in each for each in report.warnings) == bool(with_tones)
    assert not report.replace_line  # it would lose the tones


def test_apostrophes_do_no_harm_in_a_source_or_as_two_letters(write_corpus, corpus):
    lines = [f"It{mark}s the dog{mark}s ball." for mark in "''’" * 5]
    write_corpus("a", [(line, "Ein Text.") for line in lines])
    report = survey(train="a")
    assert "2 forms of the apostrophe" in report.findings[0] and not report.warnings
    assert advised(survey(train="a", both_directions=True).warnings[0]) == {"en": {"’": "'"}}
    assert not survey(train=corpus("b", ["Cho‘pon she’rni o‘qidi."] * 20)).warnings


@pytest.mark.parametrize(
    ("lines", "table"),
    [
        (["Вӑл кӗнеке вулать."] * 9 + ["Вăл кĕнеке вулать."] * 3, {"ă": "ӑ", "ĕ": "ӗ"}),
        (["Ora și ziua."] * 9 + ["Ziua şi ora.", "Aşa."] * 2, {"ş": "ș"}),
        (["The final file."] * 9 + ["The ﬁnal one."] * 3, {"ﬁ": "fi"}),
        (["Er sagte _x0093_ja\x94._x000D_"], {"_x0093_": "“", "\x94": "”", "_x000D_": " "}),
    ],
)
def test_other_forms_and_leftovers(corpus, lines, table):
    warnings = survey(train=corpus("a", lines)).warnings
    assert advised(warnings[0]) == {"de": table} and "a.de, line" in warnings[0]
    assert survey(train="a", replace={"de": table}).warnings == []


def test_a_look_alike_that_other_words_need_is_not_replaced(corpus):
    report = survey(train=corpus("a", ["Это Google и дом."] * 9 + ["Это дoм."] * 3))
    assert '"o" for "о" (U+043E). See "дoм" in a.de, line 10' in report.warnings[0]
    assert not report.replace_line


def test_the_advice_keeps_what_the_config_already_replaces(corpus):
    given = {"EN": {'"': "\\"}, "de": {"#": "\x93"}}
    [warning] = survey(train=corpus("a", ["a #b"]), replace=given).warnings
    assert advised(warning) == {"EN": {'"': "\\"}, "de": {"#": "“", "\x93": "“"}}


def test_uncomposed_accents_do_harm_only_if_they_stay(corpus):
    corpus("a", ["schön", unicodedata.normalize("NFD", "schön")] * 3)
    report = survey(train="a")
    assert "a.de has accents" in report.findings[0] and "3 of 6 lines" in report.findings[0]
    assert not report.warnings and "a.de, line 2" in survey(False, train="a").warnings[0]


@pytest.mark.parametrize(
    ("source", "target", "is_warned"),
    [
        ("A dog.", "{}- Ein Hund.", True),
        ("A dog.", "{} Ein Hund.", True),
        ("3:{} A dog.", "Ein Hund.", True),
        ("{}. A dog.", "{}. Ein Hund.", True),
        ("{} dogs", "{} Hunde", False),
        ("In the year {}.", "{} geschah es.", False),
        ("{}", "eine Zahl", False),
    ],
)
def test_row_numbers(write_corpus, source, target, is_warned):
    write_corpus("a", [(source.format(n), target.format(n)) for n in range(1, 30)])
    assert ("row numbers" in " ".join(survey(train="a").warnings)) == is_warned


def test_text_that_is_encoded_twice_gets_no_advice_to_replace(corpus):
    lines = sentences(200, vowels="aeiüß")
    lines += (line.encode().decode("latin-1") for line in sentences(100, 1, vowels="aeiüß"))
    assert survey(train=corpus("a", lines)).warnings == []


def test_each_file_is_listed_with_its_characters(corpus):
    Path("many").mkdir()
    for number in range(MAX_FILES + 2):
        corpus(f"many/{number:02}", ["Größe?"])
    Path("text").write_text("Ça va.\n")
    text = {"text": "text", "lang": "de", "translate_with": "self"}
    report = survey(train=["many", text], valid=corpus("b", ["Ja.", "5 €"]))
    files = {x.name: (x.lines, set(x.characters.split())) for x in report.files}
    assert files["many/00.de"] == (1, set("öß?")) and files["text"] == (1, set("Ç."))
    assert files[f"many/{MAX_FILES}.de and later files"][0] == 2
    assert "b.de (data.valid) has characters that training lacks: 5 J €" in report.findings[0]


def test_a_run_warns_also_from_the_cache(prepare, corpus, caplog):
    corpus("a", ["Ja_x000D_", "Nein"])
    assert prepare(train="a").dropped == prepare(train="a").dropped
    assert caplog.text.count("a.de has leftovers of another program: _x000D_") == 2


@pytest.mark.parametrize(
    ("languages", "names"),
    [
        ("en de", ["multi30k/val", "markup/dev-eurlex", "software/valid.tsv"]),
        ("ja en", ["kyoto/valid.tsv.xz", "kyoto/test.tsv.xz"]),
        ("hsb de", ["sorbian/upper-valid", "sorbian/upper-test"]),
    ],
)
def test_clean_corpora_get_no_warning(real_data, languages, names):
    (source, target), (*train, valid) = languages.split(), [real_data / x for x in names]
    assert survey(source_lang=source, target_lang=target, train=train, valid=valid).warnings == []
