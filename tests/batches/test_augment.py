import random
import re
from collections import Counter

import pytest

from mtrain.batches.augment import Augmenter
from mtrain.batches.dictionary import Dictionary
from mtrain.config.schema import TokenizerConfig
from mtrain.copying.reserved import ANY_TOKEN
from mtrain.corpus.encoded import EncodedPairs
from mtrain.text.tokenizer import SentencePieceTokenizer
from tests.directions import direction

ENGLISH = ["apple", "bread", "cloud", "dream", "eagle", "flame", "grape", "house", "ivory", "jewel"]
TARGETS = {
    "de": (
        [
            "Apfel",
            "Brot",
            "Wolke",
            "Traum",
            "Adler",
            "Flamme",
            "Traube",
            "Haus",
            "Elfenbein",
            "Juwel",
        ],
        " ",
        ".",
    ),
    "zh": (list("果包云梦鹰火葡房牙宝"), "", "。"),
}


def augmenter_for(language, extra=(), reserve=True):
    words, blank, stop = TARGETS[language]
    generator = random.Random(0)
    rows = [generator.sample(range(10), generator.randint(2, 6)) for _ in range(1500)]
    pairs = [
        (" ".join(ENGLISH[i] for i in row) + ".", blank.join(words[i] for i in row) + stop)
        for row in rows
    ] + list(extra)
    lines = [side for pair in pairs[:1500] for side in pair]
    config = TokenizerConfig(vocab_size=400)
    tokenizer = SentencePieceTokenizer.train(lines, config, seed=0, reserve=reserve)
    encoded = EncodedPairs.encode(pairs, tokenizer)
    return (
        Augmenter(encoded, tokenizer, direction("en", language, pairs), 1),
        encoded,
        tokenizer,
    )


@pytest.mark.parametrize("language", TARGETS)
def test_a_changed_pair_is_still_a_translation(language):
    augment, pairs, tokenizer = augmenter_for(language)
    before, after = set(pairs.decode(tokenizer)), augment(pairs, 0, 1).decode(tokenizer)
    assert 0.08 < sum(pair not in before for pair in after) / len(after) < 0.3
    assert sum(bool(ANY_TOKEN.search(source)) for source, _ in after) > 50
    right = 0
    for source, target in after:
        assert sorted(ANY_TOKEN.findall(source)) == sorted(ANY_TOKEN.findall(target))
        assert re.findall(r"\d+", source) == re.findall(r"\d+", target)
        expected = [
            TARGETS[language][0][ENGLISH.index(x)]
            for x in re.findall(r"\w+", source.lower())
            if x in ENGLISH
        ]
        right += expected == re.findall("|".join(TARGETS[language][0]), target)
    assert right > 0.95 * len(after)  # not those with a typing error
    if language == "zh":
        assert not any(" " in target for _, target in after if not re.search("[A-Za-z0-9]", target))


def test_the_changes_follow_from_the_seed_the_epoch_and_the_batch():
    augment, pairs, _ = augmenter_for("de")
    first, other_epoch, other_batch, again = (
        augment(pairs, *place).lists() for place in [(0, 1), (1, 1), (0, 2), (0, 1)]
    )
    assert first == again == augmenter_for("de")[0](pairs, 0, 1).lists()
    assert other_epoch != first != other_batch


def test_only_literals_on_both_sides_become_tokens():
    extra = [("apple %s 250 %s 17 <b>bread</b>", "Apfel %s %s 250 siebzehn <b>Brot</b>")] * 20
    augment, pairs, tokenizer = augmenter_for("de", extra)
    found = Counter(
        tuple(
            re.sub(
                ANY_TOKEN,
                lambda x, source=pair[0]: str(ANY_TOKEN.findall(source).index(x[0])),
                side,
            )
            for side in pair
        )
        for pair in augment(pairs, 0, 1).decode(tokenizer)
        if "siebzehn" in pair[1]
    )
    assert found.most_common(1)[0][0] == ("apple 0 1 2 17 3bread4", "Apfel 0 2 1 siebzehn 3Brot4")


def test_a_tokenizer_without_reserved_tokens_gets_the_literals_as_text():
    augment, pairs, tokenizer = augmenter_for("de", reserve=False)
    after = augment(pairs, 0, 1).decode(tokenizer)
    assert not any(ANY_TOKEN.search(source + target) for source, target in after)
    assert sum(bool(re.search(r"\d", source)) for source, _ in after) > 10


def test_a_word_with_signs_as_letters_is_never_torn():
    words = [f"{each[:2]}+{each[2:]}+" for each in ENGLISH]
    draw = random.Random(0)
    rows = [draw.sample(range(10), draw.randint(2, 6)) for _ in range(600)]
    pairs = [tuple(" ".join(x[i] for i in row) + "." for x in (ENGLISH, words)) for row in rows]
    lines = [side for pair in pairs for side in pair]
    tokenizer = SentencePieceTokenizer.train(lines, TokenizerConfig(vocab_size=400), seed=0)
    encoded = EncodedPairs.encode(pairs, tokenizer)
    changed = Augmenter(encoded, tokenizer, direction("en", "hch", pairs), 1)(encoded, 0, 0)
    targets = [target for _, target in changed.decode(tokenizer)]
    assert len(set(targets) - {target for _, target in pairs}) > 20
    assert set(re.findall(r"[a-z]*\+[a-z+]*", " ".join(targets).lower())) == set(words)


def test_a_part_of_a_word_with_an_apostrophe_gets_no_link():
    """Or the model would learn to write Bribri's "ye'" as a name and an apostrophe."""
    things = {"agua": "di", "casa": "u", "perro": "chichi", "tierra": "iyok"}
    pairs = [([" yo", f" {x}"], [" ye", "'", f" {y}"]) for x, y in things.items()] * 5
    pairs += [([" el", f" {x}"], [" l", "'", y]) for x, y in things.items()] * 5
    dictionary = Dictionary(pairs)
    assert [link[:2] for link in dictionary.align(*pairs[0])] == [(1, 2)]
    assert [link[:2] for link in dictionary.align([" yo", " casa"], [" ye", " u"])] == [
        (0, 0),
        (1, 1),
    ]
    assert not dictionary.align(*pairs[-1])
