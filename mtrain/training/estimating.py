"""After training: fitting the estimate of quality for each direction that has a validation set."""

from mtrain.alignment.learning import LearnedTable, Learning, learnable
from mtrain.alignment.stems import Stems
from mtrain.alignment.table import Vocabulary
from mtrain.text.proportions import Pairs


def learn_table(pairs: Pairs) -> LearnedTable:
    source, target = (Stems.distinct_of(side) for side in zip(*pairs, strict=True))
    chosen = learnable(source, target)
    return Learning(source[chosen], target[chosen], Vocabulary.both_of(source, target)).table()
