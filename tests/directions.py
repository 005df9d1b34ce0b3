"""What a model would learn about a direction, without a model."""

from mtrain.copying.learning import learn_lexicon
from mtrain.languages import LanguagePair
from mtrain.storage.directions import Direction
from mtrain.text.profile import Profile


def direction(source, target, pairs=(), known=None):
    languages, learned = LanguagePair(source, target), {}
    if pairs:
        profile = Profile.learn(pairs, languages)
        learned = {"measured": profile, "lexicon": learn_lexicon(pairs, languages, profile, known)}
    lengths = {"median_source": 10, "long_source": 50, "longest_target": 50, "length_ratio": 1}
    return Direction(source_lang=source, target_lang=target, **lengths, **learned)
