"""A tiny model learns a few pairs by heart. The steps around it must not spoil them."""

import itertools
import random

import pytest

import mtrain
from scripts.corpora import Bitext
from scripts.languages import (
    PAIRS,
    VALIDATION_PAIRS,
    default_and_raw,
    learn_by_heart,
    news,
    short_lines,
)

QUICK = {"train.max_steps": 150, "train.batch_tokens": 300, "tokenizer.vocab_size": 700}


@pytest.mark.parametrize("language", ["tha", "bod", "zul"])
def test_real_sentences_come_back_as_well_as_with_raw(real_data, tmp_path, language):
    texts = news(real_data)
    numbers = short_lines(texts["eng"])[: PAIRS + VALIDATION_PAIRS]
    text = Bitext(*([texts[each][n] for n in numbers] for each in (language, "eng")))
    model = learn_by_heart(tmp_path, text, (language, "eng"))
    default, raw = default_and_raw(model, text.part(PAIRS))
    assert raw > 90 and default > raw - 3


def train(folder, pairs, languages):
    random.Random(0).shuffle(pairs)
    model = learn_by_heart(folder, Bitext(*map(list, zip(*pairs, strict=True))), languages, QUICK)
    return mtrain.Translator.load(model, threads=1)


@pytest.mark.slow
def test_tones_and_clicks_are_letters(tmp_path):
    who = {"!aob": "hunter", "ka3xi14": "boy", "ki4ʼi3": "woman", "!gâb": "baker"}
    does = {"ku14ndi3": "eats", "lo4ve32": "sells", "!khō": "takes", "tsa3ni4": "sees"}
    what = {"nu4ni42": "corn", "!ôasa": "hare", "yu3u4": "stone", "i3ta14": "flower"}
    pairs = [
        (f"{a} {b} {c}.", f"The {who[a]} {does[b]} the {what[c]}.")
        for a, b, c in itertools.product(who, does, what)
    ]
    translator = train(tmp_path, pairs, ("mix", "en"))
    sources, targets = zip(*pairs[:20], strict=True)
    assert translator.translate(list(sources)) == list(targets)


@pytest.mark.slow
def test_numbers_are_written_in_the_digits_of_the_target(tmp_path):
    nouns, own = {"cows": "गायी", "trees": "झाडे"}, str.maketrans("0123456789", "०१२३४५६७८९")
    pairs = [
        (f"We have {n} {noun}.", f"आमच्याकडे {n} {nouns[noun]} आहेत.".translate(own))
        for n, noun in zip(range(13, 900, 7), itertools.cycle(nouns))
    ]
    translator = train(tmp_path, pairs, ("en", "mr"))
    found = translator.translate(["We have 70418 trees.", "2) We have 2609 cows.", "12:30"])
    assert found == ["आमच्याकडे ७०४१८ झाडे आहेत.", "२) आमच्याकडे २६०९ गायी आहेत.", "१२:३०"]
