"""Ranges of verses, fillers, and test sentences that come back in another form."""

import json
import random
import unicodedata

import pytest

from mtrain.corpus.overlap import sentence_keys
from mtrain.corpus.ranges import MAX_ROWS, join_ranges
from mtrain.formats.rows import Row

R = "<range>"
PLAIN = [(f"source {n}", f"target {n}") for n in range(6)]


def joined(pairs, languages=("en", "de")):
    rows = (Row(*pair, "a.tsv", n) for n, pair in enumerate(pairs, 1))
    return [row.problem or row[:2] for row in join_ranges(rows, languages)]


def trained(data):
    return [tuple(pair) for pair in data.train.decode(data.tokenizer)]


@pytest.mark.parametrize(
    ("pairs", "expected"),
    [
        ([("A.", "ab."), ("B.", R), ("C.", "c.")], [("A. B.", "ab."), "joined", ("C.", "c.")]),
        ([("AB.", "a."), (R, "bc."), ("C.", R)], [("AB. C.", "a. bc."), "joined", "joined"]),
        ([("AB.", "ab."), (R, R)], [("AB.", "ab."), "joined"]),
        ([("A.", R), ("B.", "b.")], ["incomplete_range", ("B.", "b.")]),
        ([("A.", "ab."), ("", R)], ["incomplete_range"] * 2),
        ([("A.", "..."), ("B.", R)], ["incomplete_range"] * 2),
        ([("A", "a"), (R, "<Bereich>")], [("A", "a"), (R, "<Bereich>")]),
        ([("A.", "a."), *[("B.", R)] * 2 * MAX_ROWS], ["incomplete_range"] * (2 * MAX_ROWS + 1)),
    ],
)
def test_ranges(pairs, expected):
    assert joined(pairs) == expected


def test_a_range_is_joined_as_its_language_joins_sentences_and_only_within_a_file():
    assert joined([("下雨。", "ab"), ("河涨。", R)], ("zh", "de"))[0] == ("下雨。河涨。", "ab")
    rows = [Row("A.", "a.", "one", 9), Row("B.", R, "two", 1)]
    assert [row.problem for row in join_ranges(rows, ("en", "de"))] == [None, "incomplete_range"]


@pytest.mark.parametrize("seed", range(5))
def test_both_sides_of_a_joined_pair_hold_the_same_verses(seed):
    draw, sides = random.Random(seed), [[], []]
    for side in sides:
        while len(side) < 60:
            size = min(draw.choice([1, 1, 1, 2, 4]), 60 - len(side))
            side += [" ".join(f"v{len(side) + n}" for n in range(size)), *[R] * (size - 1)]
    rows = joined(zip(*sides, strict=True))
    pairs = [row for row in rows if row != "joined"]
    assert len(rows) == 60 and all(source == target for source, target in pairs)
    assert " ".join(source for source, _ in pairs).split() == [f"v{n}" for n in range(60)]


def test_joined_rows_are_counted_but_not_warned_of(prepare, write_corpus, caplog):
    verses = write_corpus("verses", [("Rain fell.", "Es regnete, der Fluss stieg."), ("Up.", R)])
    data = prepare(train=write_corpus("plain", PLAIN), valid=verses)
    assert data.held["valid"] == [("Rain fell. Up.", "Es regnete, der Fluss stieg.")]
    assert data.counts["valid"].dropped == {"joined": 1} and "DROPPED" not in caplog.text


def test_fillers_are_dropped_like_empty_rows(prepare, write_corpus):
    fillers = [("A dog barked.", "..."), ("Morning", "..."), ("— —", "Der Morgen kam.")]
    fillers += [(word, "?") for word in ("taro", "yam", "sago")]
    right = [("None", "-"), ("and", "&"), ("...", "…"), ("It is twelve.", "12"), ("Hi.", "⠓⠊⠲")]
    corpus = write_corpus("dots", PLAIN + fillers + right)
    data = prepare(train=corpus, clean=True)
    assert trained(data) == PLAIN + right and data.counts["train"].dropped == {"empty": 6}
    assert len(prepare(train=corpus, clean=False).train) == 17


def test_a_side_that_is_written_in_signs_has_no_fillers(prepare, write_corpus):
    morse = [("It is.", ".. - / .. ..."), ("See.", "... . ."), ("Eat.", ". .- -"), ("E.", ".")]
    assert trained(prepare(train=write_corpus("morse", morse), clean=True)) == morse


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("We didn't go.", "we didn ’t go", True),
        ("It's well-known.", "it &apos;s well @-@ kno@@ wn .", True),
        ("我们走吧。", "我们 走 吧 !", True),
        ("İyi Straße", "iyi STRASSE", True),
        ("It costs 1,500.", "it costs 1 , 500", True),
        ("It costs 1.5", "It costs 15", False),
        ("Gate 12", "Gate 13", False),
        ("ni3 hao3", "ni2 hao3", False),
        ("कल आना", "काल आना", False),
        ("ไม้", "ไม่", False),
        ("Él vino", "El vino", False),
        ("k+ye", "kye", False),
        ("-5", "5", False),
        ("?", "!", False),
    ],
)
def test_which_sentences_are_the_same(one, other, is_same):
    keys = sentence_keys([one, "", "a\nb", other])
    assert (keys[0] == keys[3]) == is_same


def test_keys_agree_with_a_plain_reference():
    draw = random.Random(0)
    texts = ["x" + "".join(draw.choices("aAéि ,。-", k=draw.randrange(5))) for _ in range(500)]
    plain = ["".join(x for x in y.lower() if unicodedata.category(x)[0] in "LM") for y in texts]
    keys = sentence_keys(texts).tolist()
    assert len(set(keys)) == len(set(plain)) == len(set(zip(keys, plain, strict=True)))


@pytest.mark.parametrize("both_directions", [False, True])
def test_a_test_sentence_in_another_form_is_overlap(prepare, write_corpus, both_directions):
    test = write_corpus("known", [("We didn't see it.", "Wir sahen es nicht.")])
    corpus = write_corpus("leak", [*PLAIN, ("we didn’t see it", "nichts gesehen")])
    data = prepare(train=corpus, test=test, clean=True, both_directions=both_directions)
    assert trained(data) == PLAIN and data.counts["train"].dropped == {"overlap": 1}


def test_other_forms_of_held_out_pairs_are_dropped_and_the_set_stays(prepare, write_corpus):
    pairs = [(form.format(n), f"Ziel {n}") for n in range(40) for form in ("Go {}.", "go {} !")]
    corpus = write_corpus("twice", pairs)
    data = prepare(train=corpus, valid=5, clean=True)
    assert data.held == prepare(train=corpus, valid=5, clean=False).held
    assert {x.target for x in data.held["valid"]}.isdisjoint(x for _, x in trained(data))
    reasons = {json.loads(line)["reason"] for line in data.dropped.read_text().splitlines()}
    assert reasons == {"held_out", "overlap"}
