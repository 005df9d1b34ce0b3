import random
from dataclasses import asdict
from pathlib import Path

import pytest

from mtrain.config.loading import load_config
from mtrain.data.prepare import prepare_data
from mtrain.data.readers import Pair, read_pairs
from mtrain.data.splits import hold_out
from mtrain.errors import InputError


def write(prefix, pairs):
    for language, side in zip(("en", "de"), zip(*pairs, strict=True), strict=True):
        Path(f"{prefix}.{language}").write_bytes("".join(f"{s}\n" for s in side).encode())
    return prefix


def prepare(project, **data):
    return prepare_data(load_config(project, {f"data.{k}": v for k, v in data.items()}))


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
def test_every_pair_is_kept_or_counted(project, clean, kept, dropped):
    corpus = write("untidy", UNTIDY)
    data = prepare(project, train=corpus, valid=corpus, max_length=5, clean=clean)
    assert asdict(data.counts["train"]) == {"read": 6, "kept": kept, "dropped": dropped}
    assert len(data.train) == kept
    assert len(data.held["valid"]) == data.counts["valid"].kept == 6


def test_stray_carriage_returns_do_not_shift_pairs(project):
    write("stray", [("The red\rboat.", "Das rote Boot."), ("A green door.", "Eine grüne\rTür.")])
    assert read_pairs([Path("stray")], "train", ("en", "de")) == [
        ("The red boat.", "Das rote Boot."),
        ("A green door.", "Eine grüne Tür."),
    ]


def test_a_list_of_corpora_with_an_encoding(project):
    Path("old.en").write_text("A coffee.\n")
    Path("old.de").write_bytes("Ein Café.\n".encode("latin-1"))
    old = {"source": "old.en", "target": "old.de", "encoding": "latin-1"}
    data = prepare(project, valid=[write("new", [("a", "b")]), old])
    assert data.held["valid"] == [("a", "b"), ("A coffee.", "Ein Café.")]


def test_held_out_pairs_leave_training_whatever_the_seed(project):
    write("unique", [(f"source {n}", f"target {n}") for n in range(200)])
    overrides = {"data.train": "unique", "data.valid": None, "data.test": 30}
    one, other = (prepare_data(load_config(project, overrides | {"seed": s})) for s in (1, 2))
    assert one.held == other.held
    assert [len(one.held["valid"]), len(one.held["test"])] == [10, 30]
    trained = {one.tokenizer.decode(ids.tolist()) for ids in one.train.source.arrays()}
    held = {pair.source for pairs in one.held.values() for pair in pairs}
    assert len(trained) == 160 and len(trained | held) == 200
    assert one.counts["train"].dropped == {"held_out": 40}


def test_only_pairs_with_two_sides_are_held_out():
    pairs = [Pair("a", "b"), Pair("c", "d"), *(Pair(str(n), "") for n in range(50))]
    assert hold_out(pairs, 1, "valid")[1] in ([("a", "b")], [("c", "d")])


def test_holding_out_ignores_order_and_keeps_equal_sources_together():
    pairs = [Pair(f"source {n % 100}", f"target {n}") for n in range(300)]
    remaining, held = hold_out(pairs, 20, "valid")
    assert len(held) == 21
    assert not {pair.source for pair in remaining} & {pair.source for pair in held}
    assert set(hold_out(random.Random(0).sample(pairs, 300), 20, "valid")[1]) == set(held)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"valid": 1500}, "data.valid: holding out 1,500 of 1,500 pairs leaves none"),
        ({"max_length": 1}, "data.max_length: every training pair"),
        ({"train": "nowhere"}, "data.train: Cannot read nowhere.en"),
        ({"test": "test.en"}, "data.test: test.en stands for .* Leave out the language ending"),
        ({"valid": "blank"}, "data.valid: no pair has text on both sides"),
    ],
)
def test_bad_corpora(project, data, message):
    write("blank", [("a", "")])
    with pytest.raises(InputError, match=message):
        prepare(project, **data)


def test_multi30k_is_read_whole_and_survives_the_tokenizer(project, real_data):
    folder = real_data / "multi30k"
    overrides = {"data.train": folder / "train", "data.valid": folder / "val"}
    data = prepare_data(load_config(project, overrides | {"tokenizer.vocab_size": 2000}))
    assert asdict(data.counts["train"]) == {"read": 29_000, "kept": 29_000, "dropped": {}}
    for line in (folder / "test2016.de").read_text("utf-8").splitlines():
        assert data.tokenizer.decode(data.tokenizer.encode(line)) == line.strip()
