"""The rule `misaligned`: wrong pairs, shifted files, and corpora that it must leave alone."""

import json
import random
import re

import numpy as np
import pytest

from mtrain.corpus import chunks
from mtrain.corpus.misaligned import find_misaligned
from mtrain.corpus.reading import read_rows
from mtrain.corpus.rules import length_ratio
from mtrain.errors import InputError
from mtrain.formats.rows import Row
from mtrain.languages import LanguagePair
from scripts.languages import news
from tests.made_up import made_up_pairs, vocabulary, written


def findings(pairs):
    rows = [Row.tidy(*pair, "own.en", line) for line, pair in enumerate(pairs, 1)]
    candidates, languages = ~np.fromiter(length_ratio.drops(rows), bool), LanguagePair("en", "de")
    return find_misaligned(lambda: chunks.in_chunks(rows), candidates, languages)


def dropped(pairs):
    """The scores of the misaligned pairs, by their index."""
    (found := findings(pairs)).check()
    return {n: found.scores[n] for n in np.flatnonzero(found.is_wrong)}


def with_wrong_targets(pairs, step):
    pairs[::step] = [(a, b) for (a, _), (_, b) in zip(pairs[::step], pairs[1::step], strict=True)]
    return pairs


def shifted(pairs, start, side, missing=1):
    sides = [list(each) for each in zip(*pairs, strict=True)]
    del sides[side][start : start + missing]
    return list(zip(*sides, strict=False))


def in_another_language(source, target, other):
    meanings = map(vocabulary("latin").index, source[:-1].split())
    return source, written(meanings, "thai")


DAMAGES = {
    "another": lambda source, target, other: (source, other),
    "half": lambda source, target, other: (
        source,
        target[: len(target) // 2] + other[len(other) // 2 :],
    ),
    "cut": lambda source, target, other: (source, target[: len(target) // 2]),
    "copied": lambda source, target, other: (source, source.upper()),
    "swapped": lambda source, target, other: (target, source),
    "language": in_another_language,
}


@pytest.mark.parametrize(
    ("damage", "script"),
    [*((each, "greek") for each in DAMAGES), ("another", "thai"), ("another", "chinese")],
)
def test_wrong_pairs_are_dropped(damage, script):
    pairs = made_up_pairs(1000, script=script, lengths=(8, 14))
    wrong = set(random.Random(0).sample(range(1000), 80))
    for n in sorted(wrong):
        pairs[n] = DAMAGES[damage](*pairs[n], pairs[n - 500][1])
    found = dropped(pairs)
    assert len(wrong & found.keys()) > 0.8 * len(wrong)
    assert len(found.keys() - wrong) < 20


def test_the_dropped_rows_are_listed_with_their_scores(prepare, write_corpus):
    pairs = with_wrong_targets(made_up_pairs(700), 10)
    data = prepare(train=["train", write_corpus("own", pairs)], clean=True)
    records = map(json.loads, data.dropped.read_text("utf-8").splitlines())
    found = [each for each in records if each["reason"] == "misaligned"]
    assert data.counts["train"].dropped["misaligned"] == len(found)
    assert sum(each["line"] % 10 == 1 for each in found) > 0.9 * len(found) > 50
    assert all(each["file"] == "own.en" and 0 <= each["score"] < 0.3 for each in found)


def test_rare_words_and_dictionary_entries_stay_in_a_noisy_corpus():
    pairs, draw = with_wrong_targets(made_up_pairs(1000), 5), random.Random(0)

    def rare(letters, count):
        return " ".join("".join(draw.choices(letters, k=7)) for _ in range(count))

    pairs += [(rare("abcdefg", n), rare("αβγδεζη", n)) for n in (1, 2, 3, 6) for _ in range(10)]
    found = dropped(pairs)
    assert len(found) > 150 and max(found) < 1000


def test_the_order_of_the_rows_has_no_effect():
    pairs = with_wrong_targets(made_up_pairs(700), 10)
    one, other = (
        {order[n]: round(float(score), 4) for n, score in dropped(order).items()}
        for order in (pairs, random.Random(0).sample(pairs, len(pairs)))
    )
    assert one == other != {}


@pytest.mark.parametrize(
    "pairs",
    [
        made_up_pairs(1500),
        [(a, b) for (a, _), (_, b) in zip(made_up_pairs(200), made_up_pairs(200, 1), strict=True)],
        list(zip(vocabulary("latin") * 2, vocabulary("greek") + vocabulary("thai"), strict=True)),
        [(a, a[::-1]) for a, _ in made_up_pairs(700)],
        [(f"{n} plus {n % 89} is", f"the sum {n + n % 89} here") for n in range(700)],
        [("word " * 300 + str(n), "Wort " * 300 + str(n)) for n in range(3)] + [("a", "b")],
    ],
    ids=["clean", "tiny", "dictionary", "reversed", "sums", "long"],
)
def test_a_corpus_that_is_clean_or_cannot_be_judged_is_left_alone(pairs):
    assert dropped(pairs) == {} and not findings(pairs).first_shift


@pytest.mark.parametrize("seed", range(6))
def test_a_shifted_corpus_is_refused_with_the_line(monkeypatch, seed):
    monkeypatch.setattr(chunks, "CHUNK_ROWS", 400)
    start, missing = seed * random.Random(seed).randrange(90), [1, 1, 2, 5, 40, 40][seed]
    with pytest.raises(InputError, match=r"own\.en: the sides seem to be SHIFTED") as raised:
        dropped(shifted(made_up_pairs(900, seed), start, seed % 2, missing))
    line, rows, where = re.search(
        r"line (\d+) on.* is (\d+) rows? (\w+)", str(raised.value)
    ).groups()
    assert abs(int(line) - 1 - start) <= 6
    assert (int(rows), where) == (missing, "above" if seed % 2 else "below")


def test_a_shift_is_found_where_all_sentences_are_equally_long():
    with pytest.raises(InputError, match="SHIFTED from about line 401 "):
        dropped(shifted(made_up_pairs(900, lengths=(8, 8)), 400, 1))


def test_a_short_shifted_stretch_is_dropped_whole():
    pairs = made_up_pairs(1000, lengths=(1, 12))
    found = findings(shifted(pairs[:700], 600, 0) + pairs[700:])
    found.check()
    assert len(set(np.flatnonzero(found.is_wrong)) ^ set(range(600, 699))) <= 4
    assert re.search("SHIFTED from about line (599|60[0-3]) ", found.first_shift)


def test_a_mostly_wrong_corpus_exits_with_2_and_the_line(cli, project, write_corpus):
    sources, targets = map(list, zip(*made_up_pairs(900), strict=True))
    targets[200:] = random.Random(0).sample(targets[200:], 700)
    write_corpus("train", zip(sources, targets, strict=True))
    result = cli("train", project, "--set", "data.clean=true")
    assert result.code == 2 and "misaligned: false" in result.err
    assert abs(int(re.search(r"each other, from about line (\d+)", result.err)[1]) - 201) <= 5


def test_without_the_rule_a_shift_is_only_a_warning(prepare, write_corpus, caplog):
    pairs = shifted(made_up_pairs(700), 100, 1)
    valid = write_corpus("other", shifted(made_up_pairs(120, 1), 20, 0))
    data = prepare(train=write_corpus("own", pairs), clean={"misaligned": False}, valid=valid)
    assert data.counts["train"].kept == len(pairs)
    assert re.search(r"data.train: own.en: .* SHIFTED from about line (9\d|10\d) ", caplog.text)
    assert "data.valid: other.en: the sides seem to be SHIFTED" in caplog.text


def test_each_corpus_is_judged_on_its_own(prepare, write_corpus):
    small = write_corpus("small", shifted(made_up_pairs(300, 1), 0, 1))
    with pytest.raises(InputError, match=r"small\.en: .* SHIFTED"):
        prepare(train=[write_corpus("own", made_up_pairs(1200)), small], clean=True)


def test_numbers_and_marks_show_a_shift_in_a_few_lines():
    sources = ["Hello.", "Gate 12 is shut, and so is the shop beside it.", "Why?", "Take bus 7."]
    sources += ["Is the ferry at 9 the last one of the day?", "Run!", "It has 300 seats.", "Bye."]
    targets = ["Hallo.", "Tor 12 ist zu,", "und der Laden daneben auch.", "Warum?", "Nimm Bus 7."]
    targets += ["Ist die Fähre um 9 die letzte des Tages?", "Lauf!", "Sie hat 300 Plätze."]
    pairs = list(zip(sources, targets, strict=True))
    assert dropped(pairs) == {}
    assert re.search(
        "from about line [23] ", findings(pairs).first_shift
    )  # the second one is split


@pytest.mark.parametrize(
    ("name", "languages"),
    [
        ("multi30k/val", "en de"),
        ("software/valid.tsv", "en de"),
        ("markup/dev-eurlex", "en de"),
        ("kyoto/valid.tsv.xz", "ja en"),
        ("americas/wixarika-dev", "es hch"),
    ],
)
def test_a_clean_corpus_loses_next_to_nothing(real_data, name, languages):
    pairs = [row[:2] for row in read_rows(real_data / name, "train", tuple(languages.split()))]
    found = findings(pairs)
    assert found.is_wrong.mean() < 0.01 and not found.first_shift


def test_a_small_corpus_of_two_hard_languages_loses_next_to_nothing(real_data):
    texts = news(real_data)
    pairs = list(zip(texts["zul"], texts["amh"], strict=True))[:600]
    assert len(dropped(pairs)) < 0.01 * len(pairs)
