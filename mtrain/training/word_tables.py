"""Learning the word tables that a model is stored with. Validation uses them too."""

from functools import cached_property

from mtrain.alignment.learning import LearnedTable, Learning, learnable
from mtrain.alignment.stems import Stems
from mtrain.alignment.table import Vocabulary, WordTable
from mtrain.batches.corpus_cache import PreparedData
from mtrain.config.parts import held_sets
from mtrain.config.schema import Config, DataConfig
from mtrain.languages import LanguagePair
from mtrain.storage.estimates import MIN_PAIRS
from mtrain.storage.word_tables import MAX_BYTES, Arrays, pack, unpack
from mtrain.text.proportions import Pairs
from mtrain.training.model_card import sample_directions


class WordTables:
    """A direction has one if its validation set is large enough for an estimate of quality."""

    def __init__(self, config: Config, data: PreparedData) -> None:
        self._seed, self._data = config.seed, data
        self.sets = validation_sets(config.data, data)

    def of(self, languages: LanguagePair) -> WordTable | None:
        return unpack(self.packed[languages]) if languages in self.packed else None

    @cached_property
    def corpora(self) -> dict[LanguagePair, Pairs]:
        """The pairs that each table learns from."""
        return {
            languages: sample.decode(self._data.tokenizer)
            for languages, (_, sample) in sample_directions(self._data, self._seed).items()
            if len(self.sets.get(languages, [])) >= MIN_PAIRS
        }

    @cached_property
    def packed(self) -> dict[LanguagePair, Arrays]:
        size = MAX_BYTES // max(1, len(self.corpora))
        return {key: pack(learn_table(pairs), size) for key, pairs in self.corpora.items()}


def learn_table(pairs: Pairs) -> LearnedTable:
    source, target = (Stems.distinct_of(side) for side in zip(*pairs, strict=True))
    chosen = learnable(source, target)
    return Learning(source[chosen], target[chosen], Vocabulary.both_of(source, target)).table()


def validation_sets(config: DataConfig, data: PreparedData) -> dict[LanguagePair, Pairs]:
    """A set also serves the opposite direction, unless that has its own."""
    own: dict[LanguagePair, Pairs] = {
        languages: [(source, target) for source, target in data.held[name] if source and target]
        for name, languages in held_sets(config, ["valid"]).items()
    }
    for languages, pairs in list(own.items()):
        own.setdefault(languages.reversed, [(target, source) for source, target in pairs])
    return own
