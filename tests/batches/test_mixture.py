"""Several directions and text, from the config to the batches."""

import json
import random
from collections import Counter
from pathlib import Path

import pytest

from mtrain.batches.mixture import Changes, Mixture
from mtrain.errors import InputError
from mtrain.text.tokenizer import spell


def write(prefix, languages, pairs):
    for language, side in zip(languages.split(), zip(*pairs, strict=True), strict=True):
        Path(f"{prefix}.{language}").write_text("\n".join(side), "utf-8")
    return {"path": prefix} | dict(
        zip(["source_lang", "target_lang"], languages.split(), strict=True)
    )


def sentences(word, numbers):
    return [f"{word} {number:04}." for number in numbers]


def an_epoch(data):
    """Each pair as the model gets it: its tags, its source and its target."""
    mixture, tokenizer = Mixture(data.subsets, Changes(data.tokenizer, {}, None)), data.tokenizer
    names = {token: name for name, token in tokenizer.tags.items() if name[1] == "2"}
    for number, indices in enumerate(mixture.plan_epoch(200, 1, 0)):
        for pair in mixture.batch(indices, 0, number).lists():
            yield names.get(pair[0][0]), *(spell(tokenizer, x).decode().strip() for x in pair)


def test_a_small_direction_is_repeated_and_a_tag_names_each_target(prepare):
    small = list(zip(sentences("cat", range(20)), sentences("Katz", range(20)), strict=True))
    large = list(zip(sentences("chat", range(320)), sentences("Hund", range(320)), strict=True))
    train = [write("large", "fr de", large), write("small", "en de", small)["path"]]
    data = prepare(train=train, both_directions=True)
    seen = Counter(an_epoch(data))
    assert data.stats.first_rows[0].row.source == "cat 0000."
    assert {seen.pop(("<2de>", a, b)) for a, b in large} <= {1, 2}
    assert 80 <= sum(seen.pop(("<2fr>", b, a), 0) for a, b in large) <= 100
    assert {seen.pop(("<2de>", a, b)) for a, b in small} <= {3, 4, 5}  # the root of 320 / 20
    assert {seen.pop(("<2en>", b, a)) for a, b in small} <= {3, 4, 5}
    assert not seen
    assert data.tokenizer.tags["<2de>"] not in data.tokenizer.encode("<2de>")
    assert {tag for tag, *_ in an_epoch(prepare(train=train))} == {None}  # one target needs none


def test_a_small_language_gets_subwords_of_its_own(prepare):
    draw = random.Random(0)

    def text(letters, count):
        words = ["".join(draw.choices(letters, k=5)) for _ in range(60)]
        return [" ".join(draw.choices(words, k=6)) for _ in range(count)]

    small, large = (
        list(zip(text(x, n), text("opqrstu", n), strict=True))
        for x, n in [("abcdefg", 40), ("hijklmn", 4000)]
    )
    mixed = prepare(
        {"tokenizer.vocab_size": 700},
        train=[write("a", "en de", small), write("b", "fr de", large)],
    )
    pooled = prepare({"tokenizer.vocab_size": 700}, train=[write("c", "en de", small + large)])
    lengths = [sum(len(x.tokenizer.encode(source)) for source, _ in small) for x in (mixed, pooled)]
    assert lengths[0] < 0.95 * lengths[1]


@pytest.mark.parametrize("seed", range(4))
def test_no_held_out_sentence_is_trained_on(prepare, seed):
    draw = random.Random(seed)
    pool = {x: sentences(f"Word {x} is", range(150)) for x in ("en", "de", "fr")}

    def corpus(name, languages, count):
        pairs = [[draw.choice(pool[x]) for x in languages.split()] for _ in range(count)]
        return write(name, languages, pairs)

    Path("text").write_text("\n".join(" ".join(pool["de"][n : n + 3]) for n in range(0, 150, 3)))
    text = {"text": "text", "lang": "de", "translate_with": "self"}
    long = write("long", "en de", [("Two sentences.", " ".join(pool["de"][:2]))])
    data = prepare(
        train=[
            corpus("a", "en de", 200),
            corpus("b", "fr de", 200),
            corpus("c", "fr en", 200),
            text,
        ],
        valid=[corpus("v", "en de", 5), long, corpus("w", "de fr", 5)] if seed % 2 else 10,
        test=10,
        both_directions=True,
        clean=True,
    )
    held = {side for pairs in data.held.values() for pair in pairs for side in pair}
    held |= set(pool["de"][:2] * (seed % 2))
    assert {x.split()[1] for x, _ in data.held["test"]} == {"en"}
    assert held.isdisjoint(side for _, *sides in an_epoch(data) for side in sides)
    ((_, kept),) = data.texts
    assert {target for _, target in kept.decode(data.tokenizer)} == set(pool["de"]) - held
    dropped = list(map(json.loads, data.dropped.read_text().splitlines()))
    assert all(held & {x["source"], x["target"]} for x in dropped if x["reason"] == "overlap")
    assert (data.counts["train"].read, data.counts["text"].read) == (600, 150)


def test_the_same_pair_in_two_directions_is_no_duplicate(prepare):
    pairs = [("Hotel", "Gasthof"), ("Taxi", "Droschke")]
    data = prepare(train=[write("a", "fr de", pairs), write("b", "en de", pairs)], clean=True)
    assert [(*x.languages, len(x.pairs)) for x in data.subsets] == [
        ("en", "de", 2),
        ("fr", "de", 2),
    ]


def test_a_direction_with_nothing_left_is_an_error(prepare):
    copies = write("copies", "fr de", [(x, x) for x in sentences("it is the same text", range(5))])
    with pytest.raises(InputError, match=r"no pair from fr to de is left.*5 untranslated"):
        prepare(train=["train", copies], clean=True)
