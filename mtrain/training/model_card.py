"""What a run learns about its corpus before training: the model's card, and the augmenters."""

from hashlib import sha256

import numpy as np

from mtrain.batches.augment import Augmenter
from mtrain.batches.corpus_cache import PreparedData
from mtrain.batches.mixture import Changes
from mtrain.batches.near_matches import Matcher
from mtrain.batches.subword_dropout import SubwordSampler
from mtrain.copying.learning import learn_lexicon
from mtrain.copying.lexicon import Lexicon, guess_lexicon
from mtrain.corpus.encoded import EncodedPairs, Lengths, Subset
from mtrain.formats.rows import Pair
from mtrain.languages import LanguagePair
from mtrain.storage.cards import ModelCard
from mtrain.storage.directions import Copying, Direction
from mtrain.storage.histories import History
from mtrain.text.profile import Profile
from mtrain.text.prompts import PromptTable
from mtrain.text.tags import find_tag
from mtrain.text.tokenizer import Tokenizer
from mtrain.text.words import has_letters
from mtrain.training.fine_tuning import tuned_table
from mtrain.training.starting import Start
from mtrain.version import __version__

SAMPLE_TOKENS = 1_000_000  # for the lexicon, and for augmentation's dictionary

Samples = dict[LanguagePair, tuple[Subset, EncodedPairs]]


def sample_directions(data: PreparedData, seed: int) -> Samples:
    """For each direction its first subset, which has real pairs if there are any, and a sample."""
    samples: Samples = {}
    for each in data.subsets:
        if each.languages not in samples:
            samples[each.languages] = each, each.pairs.sample(SAMPLE_TOKENS, seed)
    return samples


def make_card(start: Start, data: PreparedData, samples: Samples) -> ModelCard:
    config, before = start.config, start.base.card if start.base else None
    tokenizer = data.tokenizer
    main, *others = (_learn(start, data, *each) for each in samples.values())
    if data.matches:
        main = main.model_copy(update={"memory_sha256": sha256(data.matches.content).hexdigest()})
        if least := config.data.min_similarity:
            main = main.model_copy(update={"reads_matches": True, "min_similarity": least})
    return ModelCard(
        **dict(main),
        other_directions=tuple(others),
        model=config.model,
        seed=before.seed if before else config.seed,  # of its patterns
        decode=config.decode,
        tokenizer_sha256=tokenizer.sha256,
        prompt_table=_prompt_table(start),
        origin=before.origin if before else None,
        new_tokens=_new_tokens(start, tokenizer),
        history=History(
            version=__version__,
            has_own_base=_has_own_base(start),
            sizes=tuple((name, each.kept) for name, each in data.counts.items()),
        ),
    )


def make_changes(start: Start, card: ModelCard, data: PreparedData, samples: Samples) -> Changes:
    config, tokenizer, augmenters = start.config, data.tokenizer, {}
    for each in card.directions.learned:
        if config.data.augment and not each.letterless_sources:
            _, sample = samples[each.languages]
            augmenters[each.languages] = Augmenter(sample, tokenizer, each, config.seed)
    rate = config.tokenizer.dropout
    sampler = SubwordSampler(tokenizer, rate, config.seed) if rate else None
    matcher = data.matches and Matcher(data.matches, data.subsets[0], tokenizer, config.seed)
    return Changes(tokenizer, augmenters, sampler, matcher)


def _learn(start: Start, data: PreparedData, subset: Subset, sample: EncodedPairs) -> Direction:
    tokenizer = data.tokenizer
    (source, target), pairs, texts = subset.languages, subset.pairs, sample.decode(tokenizer)
    same = start.base.card.directions.find(subset.languages) if start.base else None
    before = (same or start.base.card.directions.default) if start.base else None
    profile = Profile.learn(texts, subset.languages, same.measured if same else None)
    replacements = start.config.data.replacements
    into_target = sum(len(x.pairs) for x in data.subsets if x.languages.target == target)
    has_read_others = bool(data.texts or (before and before.source_lang != source))
    is_complete = len(sample) == into_target and not has_read_others
    learned = Direction(
        source_lang=source,
        target_lang=target,
        tag=find_tag(tokenizer, target),
        median_source=_length_at(0.5, pairs.source.lengths),
        long_source=_length_at(0.999, pairs.source.lengths),  # one rare long pair teaches little
        longest_target=_length_at(1, pairs.target.lengths),
        length_ratio=pairs.target_tokens / int(pairs.source.lengths.sum()),
        letterless_sources=2 * sum(has_letters(text) for text, _ in texts) < len(texts),
        copying=_copying(before, tokenizer.has_reserved and start.config.data.augment),
        lexicon=_lexicon(start, before, tokenizer, texts, subset.languages, profile, is_complete),
        measured=profile,
        source_replacements=tuple(replacements(source).items()),
        target_replacements=tuple(replacements(target).items()),
        training_pairs=len(pairs),
    )
    if not before:
        return learned
    # A fine-tuning corpus of short texts must not shorten what the model reads and writes.
    keys = ["long_source", "longest_target", *(["length_ratio"] if start.origin else [])]
    return learned.model_copy(
        update={key: max(getattr(learned, key), getattr(before, key)) for key in keys}
    )


def _lexicon(
    start: Start,
    before: Direction | None,
    tokenizer: Tokenizer,
    texts: list[Pair],
    languages: LanguagePair,
    profile: Profile,
    is_complete: bool,
) -> Lexicon | None:
    """A pretrained model gets none: it knows far more words than its fine-tuning corpus shows."""
    if start.resumed or start.origin or not tokenizer.normalizes:
        return before.lexicon if before else None
    known = (before.lexicon or guess_lexicon(tokenizer)) if before else None
    return learn_lexicon(texts, languages, profile, known, is_complete)


def _copying(before: Direction | None, learns_tokens: bool) -> Copying:
    if learns_tokens:
        return "tokens"
    return before.copying if before else "insertion"


def _prompt_table(start: Start) -> PromptTable:
    if not start.base:
        return PromptTable()
    return tuned_table(start.base.card, start.config, start.base.tokenizer())


def _new_tokens(start: Start, tokenizer: Tokenizer) -> tuple[int, ...]:
    if not start.base or start.resumed:
        return start.base.card.new_tokens if start.base else ()
    known = set(start.base.tokenizer().vocabulary())
    return tuple(token for token, piece in enumerate(tokenizer.vocabulary()) if piece not in known)


def _has_own_base(start: Start) -> bool:
    if not start.base or not start.resumed:
        return bool(start.base and not start.base.pretrained)
    known = start.base.card.history
    return known.has_own_base if known else bool(start.config.train.init_from and not start.origin)


def _length_at(quantile: float, lengths: Lengths) -> int:
    return max(1, int(np.quantile(lengths, quantile, method="higher")) - 1)  # without the end token
