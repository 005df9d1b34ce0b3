"""Fitting a trained model's vocabulary to the corpus that it is fine-tuned on."""

from collections.abc import Iterable
from itertools import chain

from mtrain.config.schema import Config
from mtrain.corpus.chunks import in_chunks
from mtrain.formats.rows import Row
from mtrain.pretrained.trimming import fit_vocabulary
from mtrain.text.new_subwords import extend
from mtrain.text.normalize import clean_source
from mtrain.text.pretrained_tokenizer import PretrainedTokenizer
from mtrain.text.tokenizer import SentencePieceTokenizer, Tokenizer, sample_lines


def fit_tokenizer(base: Tokenizer, rows: Iterable[Row], config: Config) -> Tokenizer:
    """Ours can spell any character, so a sample is enough. A pretrained one must get them all."""
    chunks = in_chunks(rows)
    texts = (([clean_source(x.source) for x in each], [x.target for x in each]) for each in chunks)
    if isinstance(base, PretrainedTokenizer):
        return fit_vocabulary(base, texts, config.tokenizer.trim)
    assert isinstance(base, SentencePieceTokenizer)
    return extend(base, sample_lines(chain.from_iterable(chain.from_iterable(texts)), seed=0))
