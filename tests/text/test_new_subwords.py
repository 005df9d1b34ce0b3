import io
import random

import pytest
import sentencepiece

from mtrain.config.schema import TokenizerConfig
from mtrain.text.new_subwords import extend
from mtrain.text.tokenizer import SentencePieceTokenizer

LATIN, ETHIOPIC, GREEK = "abcdefghiklmnoprstu", "ሀለመረሰቀበተነከወዘየደገ", "αβγδεζηθικλμ"
KINDS = ["bpe", "unigram"]


def made_up(letters, seed=0, count=200, blank=" "):
    """Lines from the same 60 words, whatever the seed."""
    spell, draw = random.Random(0), random.Random(seed)
    words = ["".join(spell.choices(letters, k=spell.randint(3, 7))) for _ in range(60)]
    return [blank.join(draw.choices(words, k=6)) + "." for _ in range(count)]


def learned(lines, kind="bpe", size=450):
    return SentencePieceTokenizer.train(lines, TokenizerConfig(type=kind, vocab_size=size), 0)


def length(tokenizer, lines):
    return sum(len(tokenizer.encode(line)) for line in lines)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("blank", [" ", ""])
def test_a_new_script_gets_subwords_and_all_else_stays(kind, blank):
    base = learned(made_up(LATIN), kind)
    new = extend(base, [*made_up(LATIN), *made_up(ETHIOPIC, blank=blank), *["ሀለ 50%"] * 20])
    assert new.vocabulary()[: base.size] == base.vocabulary()
    unseen = made_up(ETHIOPIC, seed=1, blank=blank)
    assert length(new, unseen) < 0.8 * sum(map(len, unseen))
    draw = random.Random(0)
    for _ in range(200):
        old = "".join(draw.choices(LATIN + " .%5Qé", k=30)).strip()
        mixed = "".join(draw.choices(LATIN + ETHIOPIC + "ፐ.", k=30))
        assert new.encode(old) == base.encode(old) and new.decode(new.encode(mixed)) == mixed


@pytest.mark.parametrize("kind", KINDS)
def test_a_script_of_which_only_the_letters_are_known_gets_subwords(kind):
    base = learned([*made_up(LATIN), *(f"a {letter}." for letter in GREEK)], kind)
    assert set(GREEK) <= set(base.vocabulary())
    unseen = made_up(GREEK, seed=1)
    assert length(extend(base, made_up(GREEK)), unseen) < 0.7 * length(base, unseen)


@pytest.mark.parametrize("kind", KINDS)
def test_words_of_old_and_new_letters_get_shorter(kind):
    base, lines = learned(made_up(LATIN), kind), made_up("aeiklmnřčě")
    new = extend(base, lines)
    assert all(set(piece) & set("řčě") for piece in new.vocabulary()[base.size :])
    assert length(new, lines) < 0.7 * length(base, lines)


@pytest.mark.parametrize(
    "lines",
    [
        made_up(LATIN[::-1]),  # other words
        [f"„{line}“ – 5 € 🙂" for line in made_up(LATIN)],
        [*made_up(LATIN), *made_up(ETHIOPIC, count=1), "café"],
        [f"{line} µ" for line in made_up(LATIN)],
        [""],
    ],
)
def test_text_that_a_vocabulary_fits_adds_nothing(lines):
    base = learned([*made_up(LATIN), "5 µ"])
    assert extend(base, lines) is base


def test_the_rare_characters_of_its_own_corpus_stay_bytes():
    draw, characters = random.Random(0), [chr(0x4E00 + rank) for rank in range(1500)]
    weights = [(1 + rank) ** -1.5 for rank in range(1500)]
    lines = ["".join(draw.choices(characters, weights, k=15)) for _ in range(1000)]
    base = learned(lines, size=800)
    assert set("".join(lines)) - set(base.vocabulary()) and extend(base, lines) is base


def test_a_tokenizer_from_elsewhere_gets_subwords_for_the_text_that_it_reads():
    model = io.BytesIO()  # it has no bytes, and reads "ｶ" as "カ"
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(made_up(LATIN)), model_writer=model, vocab_size=60, minloglevel=2
    )
    new = extend(SentencePieceTokenizer(model.getvalue()), made_up("ｶｷｸアイウ"))
    assert new.decode(new.encode("ｶアｸ")) == "カアク"
