import io
import random
import re
import unicodedata

import pytest
import sentencepiece

from mtrain.config.schema import TokenizerConfig
from mtrain.errors import InputError
from mtrain.text.sentences import cut_to_fit, split_sentences
from mtrain.text.tokenizer import SentencePieceTokenizer, tidy_spaces

LINES = ["the dog sees the cat", "der Hund sieht die Katze"] * 5


@pytest.mark.parametrize("kind", ["bpe", "unigram"])
@pytest.mark.parametrize(
    "text",
    ["你好，吗？", "5 m² ﬁ", "می\u200cخواهم", "น้ำ", "a\u00a0!", "<s> </s> <unk>", "🦉 <0x0A>"],
)
def test_unseen_text_comes_back_unchanged(kind, text):
    tokenizer = SentencePieceTokenizer.train(LINES, TokenizerConfig(type=kind), seed=0)
    ids = tokenizer.encode(text)
    assert tokenizer.decode(ids) == text
    assert not {tokenizer.end, *tokenizer.banned} & set(ids)
    assert tokenizer.size < 8000


def test_white_space_becomes_one_blank_both_ways():
    tokenizer = SentencePieceTokenizer.train(LINES, TokenizerConfig(), seed=0)
    assert tokenizer.encode(" the\t\rdog\u2028sees  ") == tokenizer.encode("the dog sees")
    processor = sentencepiece.SentencePieceProcessor(model_proto=tokenizer.serialised)
    breaks = processor.piece_to_id(["a", "<0x0A>", "<0xE2>", "<0x80>", "<0xA8>", "a"])
    assert tokenizer.decode(breaks) == "a a"
    assert {breaks[1], processor.unk_id(), tokenizer.start} <= set(tokenizer.banned)


def test_each_token_has_its_bytes():
    tokenizer = SentencePieceTokenizer.train(LINES, TokenizerConfig(), seed=0)
    (ids,) = tokenizer.encode_target(["the$é"])
    assert [tokenizer.token_bytes[each] for each in ids] == [b" the", b"$", b"\xc3", b"\xa9", b""]


def test_long_lines_are_learned_from():
    tokenizer = SentencePieceTokenizer.train(
        ["Donaudampfschiff " * 1000], TokenizerConfig(), seed=0
    )
    assert len(tokenizer.encode("Donaudampfschiff")) <= 2


def test_too_small_a_vocabulary_gets_a_size_that_works():
    lines = ["".join(map(chr, range(0x4E00, 0x4E00 + 500)))]
    with pytest.raises(InputError, match="vocab_size: 300 is too small") as refusal:
        SentencePieceTokenizer.train(lines, TokenizerConfig(vocab_size=300), seed=0)
    size = int(re.search(r"Try (\d+)", str(refusal.value))[1])
    assert (
        SentencePieceTokenizer.train(lines, TokenizerConfig(vocab_size=size), seed=0).size <= size
    )


def test_rare_characters_leave_room_for_words():
    rare = "".join(map(chr, range(0x4E00, 0x4E00 + 1000)))
    tokenizer = SentencePieceTokenizer.train(
        [*LINES * 500, rare], TokenizerConfig(vocab_size=1000), seed=0
    )
    assert len(tokenizer.encode("der Hund sieht die Katze")) == 5
    assert tokenizer.decode(tokenizer.encode(rare)) == rare


def test_a_ceiling_far_below_the_number_of_characters_is_kept():
    generator = random.Random(0)
    characters = [chr(0x4E00 + n) for n in range(3000)]
    lines = ["".join(generator.choices(characters, k=9)) + "，好吗？" for _ in range(1000)]
    tokenizer = SentencePieceTokenizer.train(lines, TokenizerConfig(vocab_size=600), seed=0)
    assert tokenizer.size <= 600 and "好吗" in tokenizer.vocabulary()
    assert all(tokenizer.decode(tokenizer.encode(line)) == line for line in lines)


@pytest.mark.parametrize(("limit", "size"), [("LINES", 200), ("CHARACTERS", 400)])
def test_a_large_text_is_sampled_evenly_and_by_the_seed(monkeypatch, limit, size):
    def learned(seed):
        lines = (chr(0x4E00 + n) * 2 for n in range(4000))
        pieces = SentencePieceTokenizer.train(lines, TokenizerConfig(), seed).vocabulary()
        return [ord(piece) - 0x4E00 for piece in pieces if len(piece) == 1 and piece != "▁"]

    monkeypatch.setattr(f"mtrain.text.tokenizer.MAX_SAMPLE_{limit}", size)
    sample = learned(1)
    assert sample == learned(1) != learned(2)
    assert 160 <= len(sample) <= 200
    assert all(25 <= sum(n // 1000 == quarter for n in sample) <= 70 for quarter in range(4))


def test_only_a_plain_blank_is_both_printable_and_tidied_away():
    printable = "".join(filter(str.isprintable, map(chr, range(0x21, 0x3100))))
    assert tidy_spaces(f" {printable}\t") == tidy_spaces(f"{printable} ") == printable


def split_line(line, fits):
    return [part for sentence in split_sentences(line, "en") for part in cut_to_fit(sentence, fits)]


def test_a_document_is_cut_between_sentences_into_parts_that_keep_context():
    parts = cut_to_fit("One, two three. " * 8, lambda text: len(text) <= 40)
    assert parts == ["One, two three. One, two three."] * 4


def test_a_line_is_split_at_sentence_ends_then_commas_then_blanks():
    line = 'He said "Go." 好。It costs 3.50 now, said the man. aaaa bbbb cccc dddd eeee ffff'
    assert split_line(line, lambda text: len(text) <= 20) == [
        'He said "Go."',
        "好。",
        "It costs 3.50 now,",
        "said the man.",
        "aaaa bbbb cccc",
        "dddd eeee ffff",
    ]


@pytest.mark.parametrize("seed", range(20))
def test_splitting_loses_only_white_space(seed):
    generator = random.Random(seed)
    line = "".join(generator.choices('ab中 .,。"', [20, 20, 5, seed, 1, 1, 0.2, 1], k=500))
    parts = split_line(line, lambda text: len(text) <= 12)
    assert "".join(parts).replace(" ", "") == line.replace(" ", "")
    assert all(0 < len(part) <= 12 for part in parts)


@pytest.mark.parametrize("learned_as", ["NFC", "NFD"])
def test_composed_and_decomposed_accents_get_the_same_tokens(learned_as):
    text = "le café fermé, tiếng Việt, 한국어"
    lines = [unicodedata.normalize(learned_as, text)] * 50
    tokenizer = SentencePieceTokenizer.train(lines, TokenizerConfig(), seed=0)
    decomposed = unicodedata.normalize("NFD", text)
    assert tokenizer.encode(decomposed) == tokenizer.encode(text)
    assert tokenizer.encode_source([decomposed], threads=2) == tokenizer.encode_target([text])
    assert "▁café" in tokenizer.vocabulary()
    assert tokenizer.decode(tokenizer.encode(decomposed)) == text


def test_a_tokenizer_that_learned_decomposed_accents_keeps_them():
    text, model = unicodedata.normalize("NFD", "le café fermé"), io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([text] * 50),
        model_writer=model,
        model_type="bpe",
        hard_vocab_limit=False,
        normalization_rule_name="identity",
        minloglevel=2,
    )
    expected = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue()).encode(text)
    assert SentencePieceTokenizer(model.getvalue()).encode(text) == expected


@pytest.mark.parametrize(("size", "has_room"), [(290, False), (500, True)])
def test_reserved_tokens_are_left_out_of_a_vocabulary_that_has_no_room(size, has_room):
    tokenizer = SentencePieceTokenizer.train(
        LINES, TokenizerConfig(vocab_size=size), 0, reserve=True
    )
    assert tokenizer.size <= size and tokenizer.has_reserved == has_room
