import json
import random
from collections import Counter
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from mtrain.batches.epochs import plan_epoch
from mtrain.corpus import chunks
from mtrain.errors import InputError
from mtrain.formats.rows import Row

RULES = ["empty", "too_long", "untranslated", "length_ratio", "overlap", "duplicate"]


def numbered(count, first=0):
    return [(f"source {n}", f"target {n}") for n in range(first, first + count)]


def decoded(data, indices=None):
    pairs = data.train if indices is None else data.train.select(indices)
    sides = (
        [data.tokenizer.decode(ids.tolist()) for ids in side.arrays()]
        for side in (pairs.source, pairs.target)
    )
    return list(zip(*sides, strict=True))


def dropped_rows(data):
    return [json.loads(line) for line in data.dropped.read_bytes().splitlines()]


UNTIDY = [("a", "b"), ("", "b"), (" ", ""), ("a", "\t"), ("a " * 6, "b"), ("a", "b " * 5)]


@pytest.mark.parametrize(
    ("clean", "kept", "dropped"),
    [
        (True, 2, {"empty": 3, "too_long": 1}),
        ({"too_long": False}, 3, {"empty": 3}),
        ({"empty": False}, 4, {"empty": 1, "too_long": 1}),
        (False, 5, {"empty": 1}),
    ],
)
def test_empty_and_long_pairs(prepare, write_corpus, clean, kept, dropped):
    clean = clean if isinstance(clean, bool) else dict.fromkeys(RULES, True) | clean
    data = prepare(train=write_corpus("untidy", UNTIDY), max_length=5, clean=clean)
    assert asdict(data.counts["train"]) == {"read": 6, "kept": kept, "dropped": dropped}
    assert len(data.train) == kept


FAULTY = {
    "empty": ("Nothing.", ""),
    "too_long": ("one " * 300, "eins " * 300),
    "untranslated": ("=Save the file", "=Save the file"),
    "length_ratio": ("Yes.", "Der Zug nach Köln fährt heute ausnahmsweise von Gleis neun ab."),
    "overlap": ("A known source.", "Ein anderes Ziel."),
    "duplicate": ("source 1", "target 1"),
}


@pytest.mark.parametrize("off", [None, *RULES])
def test_each_rule_drops_its_row_unless_it_is_off(prepare, write_corpus, off):
    corpus = write_corpus("faulty", [*numbered(2), *FAULTY.values()])
    valid = write_corpus("known", [("A known source.", "Eine bekannte Quelle.")])
    data = prepare(train=corpus, valid=valid, clean={rule: rule != off for rule in RULES})
    assert dropped_rows(data) == [
        {"split": "train", "file": "faulty.en", "line": line, "reason": rule}
        | {"source": source.strip(), "target": target.strip()}
        for line, (rule, (source, target)) in enumerate(FAULTY.items(), 3)
        if rule != off
    ]
    assert data.counts["train"].dropped == {rule: 1 for rule in RULES if rule != off}
    assert len(data.train) == 2 + bool(off)


def test_good_pairs_that_look_odd_are_kept(prepare, write_corpus):
    pairs = [
        ("FAQ", "Häufig gestellte Fragen"),
        ("1999", "neunzehnhundertneunundneunzig"),
        ("12:30", "12:30"),
        ("A bird in the hand is worth two in the bush, as they say.", "一鸟在手。"),
        ("中华人民共和国国家发展和改革委员会", "NDRC of China"),
        ("Hi.", "Hallo."),
        ("Hi.", "Servus."),
        ("Hello.", "Hallo."),
    ]
    assert decoded(prepare(train=write_corpus("odd", pairs), clean=True)) == pairs


SHORT = ["OK", "PDF", "{name}", "Floating IP", "Dublin Core XML", "%(a)s %(b)s in %(c)s", "設定"]
LONG = ["The dog runs.", "Key Manager Service Client", "狗在公园里跑。", "สุนัขวิ่งในสวน", "x" * 121]


def test_short_copies_are_kept_and_long_ones_dropped(prepare, write_corpus):
    pairs = [("Yes", "Ja"), *((text, text) for text in SHORT + LONG)]
    data = prepare(train=write_corpus("copies", pairs), clean=True)
    assert decoded(data) == pairs[: 1 + len(SHORT)]
    assert data.counts["train"].dropped == {"untranslated": len(LONG)}


def test_given_sets_are_never_filtered(prepare, write_corpus):
    pairs = [*FAULTY.values(), *FAULTY.values()]
    data = prepare(valid=write_corpus("faulty", pairs), test="faulty", clean=True, max_length=9)
    tidy = [(source.strip(), target.strip()) for source, target in pairs]
    assert data.held == {"valid": tidy, "test": tidy}


def test_unreadable_rows_are_counted_in_every_split(prepare, monkeypatch, caplog):
    rows = [
        Row("a", "b", "x", 1, "fuzzy"),
        Row("a", "b", "x", 2),
        Row("c", "", "x", 4, "malformed"),
    ]
    monkeypatch.setattr(chunks, "read_rows", lambda *arguments: iter(rows))
    data = prepare(test=None, clean={"duplicate": True})
    expected = {"read": 3, "kept": 1, "dropped": {"fuzzy": 1, "malformed": 1}}
    assert [asdict(counts) for counts in data.counts.values()] == [expected, expected]
    assert {(row["split"], row["line"]) for row in dropped_rows(data)} == {
        (split, line) for split in ("train", "valid") for line in (1, 4)
    }
    assert "of data.valid is DROPPED: 2 of 3 rows (1 fuzzy, 1 malformed)" in caplog.text


def test_a_corpus_of_drafts_is_refused_with_the_reason(prepare, monkeypatch):
    rows = [Row("a", "b", "x", 1, "unconfirmed")]
    monkeypatch.setattr(chunks, "read_rows", lambda *arguments: iter(rows))
    for valid, split in [("valid", "valid"), (1, "train")]:
        with pytest.raises(InputError, match=rf"data.{split}: .* dropped \(1 unconfirmed\)"):
            prepare(valid=valid, test=None)


@pytest.mark.parametrize("seed", range(5))
def test_cleaning_agrees_with_a_plain_loop(prepare, write_corpus, monkeypatch, seed):
    monkeypatch.setattr(chunks, "CHUNK_ROWS", 7)
    generator = random.Random(seed)
    texts = ["", "a", "b", "c d", '"e', "猫", "f\\n", "g " * 20 + "g", *map(str, range(12))]
    pairs = [tuple(generator.choices(texts, k=2)) for _ in range(300)]
    kept, reasons = [], Counter()
    for source, target in pairs:
        shorter, longer = sorted(len(side.replace("猫", "cat")) for side in (source, target))
        faults = {
            "empty": not shorter,
            "untranslated": source == target and len(source.split()) > 2,
            "length_ratio": longer > 4 * shorter + 30,
            "overlap": source == "b",
            "duplicate": (source, target) in kept,
        }
        if any(faults.values()):
            reasons[next(filter(faults.get, faults))] += 1
        else:
            kept.append((source, target))
    # Blank lines at a file's end are no rows, so each file ends with a pair that overlaps.
    corpora = [write_corpus(f"from{n}", [*pairs[n : n + 150], ("b", "B")]) for n in (0, 150)]
    data = prepare(train=corpora, valid=write_corpus("known", [("b", "B")]), clean=True)
    assert decoded(data) == kept
    assert data.counts["train"].dropped == reasons + Counter(overlap=2)
    assert Counter(row["reason"] for row in dropped_rows(data)) == data.counts["train"].dropped


def test_a_large_loss_is_warned_of_each_time(prepare, caplog):
    prepare()
    assert not caplog.text
    for _ in range(2):
        caplog.clear()
        lost = 1500 - len(prepare(clean=True).train)
        assert f"of data.train is DROPPED: {lost} of 1,500 rows" in caplog.text


@pytest.mark.parametrize(
    ("rule", "pairs", "valid", "kept"),
    [
        ("overlap", numbered(10), "corpus", 10),
        ("untranslated", [(source, source) for source, _ in numbered(10)], 2, 8),
        ("duplicate", numbered(10) * 3, 12, 18),
    ],
)
def test_a_rule_that_would_leave_nothing_gives_way(
    prepare, write_corpus, caplog, rule, pairs, valid, kept
):
    assert len(prepare(train=write_corpus("corpus", pairs), valid=valid, clean=True).train) == kept
    assert f"data.clean.{rule} would leave nothing" in caplog.text


def test_held_out_pairs_leave_training_whatever_the_seed(prepare, write_corpus):
    corpus = write_corpus("unique", numbered(200))
    one, other = (prepare({"seed": s}, train=corpus, valid=None, test=30) for s in (1, 2))
    assert one.held == other.held
    assert [len(one.held["valid"]), len(one.held["test"])] == [10, 30]
    assert sorted(decoded(one) + one.held["valid"] + one.held["test"]) == sorted(numbered(200))
    assert one.counts["train"].dropped == {"held_out": 40}


def test_only_clean_pairs_are_held_out(prepare, write_corpus):
    faulty = [(f"{n}", side) for n in range(40) for side in ("", "long " * 20)]
    corpus = write_corpus("mixed", faulty + numbered(20) * 2)
    data = prepare(train=corpus, valid=8, test=8, max_length=10, clean=True)
    assert sorted(decoded(data) + data.held["valid"] + data.held["test"]) == sorted(numbered(20))
    assert len(data.train) == 4


def test_a_pair_with_one_side_is_not_held_out_for_its_own_sake(prepare, write_corpus):
    corpus = write_corpus("halves", [(str(n), "") for n in range(50)] + numbered(3))
    held = prepare(train=corpus, valid=1, test=1, clean=False).held
    assert len(held["valid"] + held["test"]) == 2


def test_holding_out_ignores_order_and_keeps_equal_sources_together(prepare, write_corpus):
    pairs = [(f"source {n % 100}", f"target {n}") for n in range(300)]
    data = prepare(train=write_corpus("sorted", pairs), valid=20)
    assert len(data.held["valid"]) == 21
    assert not dict(decoded(data)).keys() & dict(data.held["valid"]).keys()
    shuffled = write_corpus("shuffled", random.Random(0).sample(pairs, 300))
    assert set(prepare(train=shuffled, valid=20).held["valid"]) == set(data.held["valid"])


def test_a_few_more_rows_leave_the_held_out_sets_nearly_as_they_were(prepare, write_corpus):
    before, after = (
        prepare(train=write_corpus("corpus", numbered(size)), valid=50, test=50).held
        for size in (1000, 1020)
    )
    assert all(len(set(before[split]) & set(after[split])) >= 47 for split in before)


def test_the_tokenizer_learns_from_no_dropped_or_held_out_pair(prepare, write_corpus):
    pairs = [(chr(0x4E00 + n), "x") for n in range(20)]
    data = prepare(
        train=write_corpus("corpus", [*pairs, ("Ω Ω Ω Ω", "Ω Ω Ω Ω")]), valid=5, clean=True
    )
    learned = set("".join(data.tokenizer.vocabulary()))
    assert [pair for pair in pairs if pair[0] in learned] == decoded(data)
    assert "Ω" not in learned


def test_weights_say_how_often_an_epoch_has_each_pair(prepare, write_corpus):
    general, special = write_corpus("general", numbered(110)), write_corpus("special", numbered(10))
    corpora = [
        {"source": f"{prefix}.en", "target": f"{prefix}.de", "weight": weight}
        for prefix, weight in [(general, 0.25), (special, 3)]
    ]
    data = prepare(train=corpora, clean=True)
    plan = plan_epoch(data.train.target.lengths, data.train.weights, 100, seed=1, epoch=0)
    seen = Counter(decoded(data, np.concatenate(plan)))
    assert [seen.pop(pair) for pair in numbered(10)] == [3] * 10  # the heavier duplicate stays
    assert list(seen.values()) == [1] * 25


def test_digests_follow_the_pairs_and_their_weights_but_not_the_files(prepare, write_corpus):
    def digest(*corpora):
        return prepare(train=list(corpora)).digests["train"]

    whole = digest(write_corpus("whole", numbered(20)))
    halves = write_corpus("a", [("", ""), *numbered(10)]), write_corpus("b", numbered(10, 10))
    assert digest(*halves) == whole != digest(*reversed(halves))
    assert digest({"source": "whole.en", "target": "whole.de", "weight": 2}) != whole
    assert list(prepare().digests) == ["train", "valid", "test"]


def test_every_stage_tells_its_progress(prepare):
    events = []
    prepare(on_event=events.append)
    assert [(each.stage, each.done) for each in events if each.unit == "rows"] == [
        (stage, 1500)
        for stage in ("Reading", *["Comparing the sides"] * 2, "Sampling", "Encoding", "Counting")
    ]


def test_a_list_of_corpora_with_an_encoding(prepare, write_corpus):
    Path("old.en").write_text("A coffee.\n")
    Path("old.de").write_bytes("Ein Café.\n".encode("latin-1"))
    old = {"source": "old.en", "target": "old.de", "encoding": "latin-1"}
    data = prepare(valid=[write_corpus("new", [("a\rb", "c")]), old])
    assert data.held["valid"] == [("a b", "c"), ("A coffee.", "Ein Café.")]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"valid": 1500}, "data.valid: holding out 1,500 of 1,500 pairs leaves none"),
        ({"max_length": 1, "clean": True}, "data.max_length: every training pair"),
        ({"train": "nowhere"}, "data.train: Cannot read nowhere.en"),
        ({"test": "test.en"}, "data.test: test.en means .* Leave out the language extension"),
        ({"valid": "blank"}, "data.valid: no pair has text on both sides"),
        ({"train": "blank"}, "data.train: no pair has text on both sides"),
        ({"test": {"source": "test.en", "target": "test.de", "weight": 2}}, "data.test: a weight"),
    ],
)
def test_bad_corpora(prepare, write_corpus, data, message):
    write_corpus("blank", [("a", "")])
    with pytest.raises(InputError, match=message):
        prepare(**data)
    assert not Path("cache").exists()


def test_multi30k_is_read_whole_and_survives_the_tokenizer(prepare, real_data):
    folder = real_data / "multi30k"
    data = prepare({"tokenizer.vocab_size": 2000}, train=folder / "train", valid=folder / "val")
    assert asdict(data.counts["train"]) == {"read": 29_000, "kept": 29_000, "dropped": {}}
    for line in (folder / "test2016.de").read_text("utf-8").splitlines():
        assert data.tokenizer.decode(data.tokenizer.encode(line)) == line.strip()
