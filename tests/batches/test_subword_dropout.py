import numpy as np
import pytest

from mtrain.batches.subword_dropout import SubwordSampler
from mtrain.config.schema import TokenizerConfig
from mtrain.corpus.encoded import EncodedPairs
from mtrain.formats.rows import Pair
from mtrain.text.tokenizer import RESERVED, Prompts, SentencePieceTokenizer
from tests.conftest import numbers

TEXTS = [text.splitlines() for text in numbers(300, 0).values()]
ODD = Pair(f"seven <0x41> 猫 {RESERVED[0]} <2de>", "sieben ☃ </s>")
PAIRS = [*map(Pair, *TEXTS), ODD]


@pytest.fixture(scope="module", params=["bpe", "unigram"])
def tokenizer(request):
    lines = [*TEXTS[0], *TEXTS[1], *["<0x 41> <2 de> </ s>"] * 50]
    config = TokenizerConfig(type=request.param, vocab_size=450)
    return SentencePieceTokenizer.train(lines, config, 1, reserve=True, tags=["<2de>"])


@pytest.mark.parametrize("rate", [0.05, 0.5, 0.99])
def test_the_text_and_the_special_tokens_stay(tokenizer, rate):
    tagged = tokenizer.with_prompts(Prompts(("<2de>", "▁seven")))
    pairs = EncodedPairs.encode(PAIRS, tagged)
    sampled = SubwordSampler(tagged, rate, 1)(pairs, (0, 1))
    assert sampled.decode(tagged) == PAIRS
    assert sampled.target_tokens > pairs.target_tokens
    for source, target in sampled.lists():
        assert source[:2] == tagged.source_prefix and source[-1] == target[-1] == tagged.end


def test_the_draws_follow_from_the_seeds(tokenizer):
    pairs = EncodedPairs.encode(PAIRS, tokenizer)
    seeds = [(1, 0, 1), (1, 0, 1), (2, 0, 1), (1, 1, 1), (1, 0, 2)]
    drawn = [SubwordSampler(tokenizer, 0.2, x[0])(pairs, x[1:]).lists() for x in seeds]
    assert drawn[0] == drawn[1] and len(set(map(str, drawn))) == 4


def test_the_rate_is_the_share_of_subwords_that_are_split():
    tokenizer = SentencePieceTokenizer.train(TEXTS[0], TokenizerConfig(vocab_size=400), 1)
    pairs = EncodedPairs.encode([Pair("seven", "seven")] * 4000, tokenizer)
    assert set(pairs.source.lengths) == {2}
    sampled = SubwordSampler(tokenizer, 0.25, 1)(pairs, (0, 0))
    assert np.mean(sampled.source.lengths > 2) == pytest.approx(0.25, abs=0.02)
