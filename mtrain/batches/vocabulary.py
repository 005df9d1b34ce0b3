"""Fitting a trained model's vocabulary to the corpus that it is fine-tuned on."""

from collections.abc import Iterable

from mtrain.config.schema import Config
from mtrain.corpus.chunks import in_chunks
from mtrain.formats.rows import Row
from mtrain.text.normalize import clean_source
from mtrain.text.pretrained_tokenizer import PretrainedTokenizer
from mtrain.text.tokenizer import Tokenizer


def fit_tokenizer(base: Tokenizer, rows: Iterable[Row], config: Config) -> Tokenizer:
    from mtrain.pretrained.trimming import fit_vocabulary  # late: it needs the extra `pretrained`

    assert isinstance(base, PretrainedTokenizer)
    chunks = in_chunks(rows)
    texts = (([clean_source(x.source) for x in each], [x.target for x in each]) for each in chunks)
    return fit_vocabulary(base, texts, config.tokenizer.trim)
