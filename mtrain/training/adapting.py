"""Changing a trained model's weights to fit its new vocabulary, before fine-tuning starts."""

import logging
from collections.abc import Sequence

import torch
from torch import Tensor

from mtrain.config.schema import Config
from mtrain.engines.engine import towards
from mtrain.engines.pytorch import TorchEngine
from mtrain.formats.rows import Pair
from mtrain.languages import scripts_of
from mtrain.model.transformer import Transformer
from mtrain.storage.cards import ModelCard
from mtrain.storage.models import TrainedModel, assemble
from mtrain.text.prompts import PromptRow, PromptTable
from mtrain.text.tokenizer import Tokenizer

log = logging.getLogger(__name__)

ROUNDS = (1, 4, 16)  # the pairs that each candidate tag is tried on; a quarter of the tags go on
TYPICAL_CHARACTERS = 60


def as_configured(base: TrainedModel, config: Config) -> TrainedModel:
    """A model as it came, set to a run's direction and decoding."""
    card = base.card.towards(*config.data.languages, config.train.init_from).without_estimates()
    card = card.model_copy(update={"decode": config.decode, "training_pairs": None})
    return base._replace(card=card, tokenizer=base.tokenizer.with_prompts(card.prompts))


def with_vocabulary(base: TrainedModel, card: ModelCard, tokenizer: Tokenizer) -> Transformer:
    """The base's weights, with a row for each token of `tokenizer`.

    A new token starts from the tokens that it was read as: "…" from "...", or from its bytes. So
    subwords with the same letters start close together. One that was <unk> gets a random row of
    the usual size. With tied weights, a model can copy such a token at once.
    """
    weights = base.transformer.state_dict()
    old = {piece: token for token, piece in enumerate(base.tokenizer.vocabulary())}
    pieces, blank = tokenizer.vocabulary(), old.get("▁", 0)
    if pieces == list(old):
        return assemble(card, tokenizer.size, weights)
    kept = torch.tensor([old.get(piece, 0) for piece in pieces])
    for name in {"embedding", "unembedding", "output_bias"}.intersection(weights):
        before, generator = weights[name], torch.Generator().manual_seed(card.seed)
        rows = weights[name] = before[kept]
        mean, spread = rows.mean(dim=0), rows.std(dim=0)
        for token in card.new_tokens:
            ids = [each for each in base.tokenizer.encode(pieces[token]) if each != blank]
            if base.tokenizer.decode(ids) or not ids:
                rows[token] = before[ids or [blank]].mean(dim=0)
            else:
                rows[token] = mean + spread * torch.randn(spread.shape, generator=generator)
    return assemble(card, tokenizer.size, weights)


@torch.no_grad()
def start_new_tags(
    model: TrainedModel, base: ModelCard, pairs: Sequence[Pair], threads: int
) -> None:
    """Give each new language tag the weights of the known tag that is closest to it."""
    card, tokenizer, transformer, _ = model
    ids = {piece: token for token, piece in enumerate(tokenizer.vocabulary())}
    source, target = card.languages
    tags = {target: (card.prompts.target or card.prompts.source)[-1]}
    if base.prompt_table.tags_both_sides:
        tags[source] = card.prompts.source[-1]
    # Pairs of middling length: short ones say little, and long ones take too long.
    pairs = sorted(pairs, key=lambda pair: abs(len(pair.target) - TYPICAL_CHARACTERS))
    for language, tag in tags.items():
        if ids[tag] in card.new_tokens:
            texts = pairs if language == target else [Pair(*pair[::-1]) for pair in pairs]
            other = source if language == target else target
            closest = _closest(model, base.prompt_table, (other, language), texts, threads)
            log.warning(
                f"The base model does not know {language}. Its new tag {tag} starts from "
                f"{closest.prompt[-1]}, under which the model finds this text most probable."
            )
            for rows in [*transformer.vocabulary_matrices(), transformer.output_bias]:
                if rows is not None:
                    rows[ids[tag]] = rows[ids[closest.prompt[-1]]]


def fixed_rows(transformer: Transformer, card: ModelCard, start: int, lora: bool) -> Tensor | None:
    """The tokens whose embeddings training must not change.

    LoRA trains only the new ones. Marian starts from an embedding of zeros, and other programs
    that run such a model rely on that.
    """
    is_fixed = torch.full([len(transformer.embedding)], lora)
    is_fixed[list(card.new_tokens)] = False
    is_fixed[start] |= not transformer.embedding[start].any()
    for matrix in transformer.vocabulary_matrices():
        matrix.requires_grad_(not is_fixed.all())
    return is_fixed.nonzero()[:, 0] if 0 < is_fixed.sum() < len(is_fixed) else None


def _closest(
    model: TrainedModel,
    base: PromptTable,
    wanted: tuple[str, str],
    pairs: Sequence[Pair],
    threads: int,
) -> PromptRow:
    """The row of the base with which the pairs' targets get the highest probability."""
    (source, target), engine = wanted, TorchEngine([model], threads)
    same_script = [x for x in base.rows if scripts_of(x.target) & scripts_of(target)]
    candidates = same_script or list(base.rows)

    def log_prob(row: PromptRow, sample: Sequence[Pair]) -> float:
        read = source if base.prompts(source, row.target) else base.sources[0]
        languages = {"source_lang": read, "target_lang": row.target, "prompt_table": base}
        turned = towards(engine, model.card.model_copy(update=languages))
        sources = turned.tokenizer.encode_source(pair.source for pair in sample)
        targets = (turned.tokenizer.encode(pair.target) for pair in sample)
        scored = turned.log_probs(list(zip(sources, targets, strict=True)), len(sample))
        return sum(map(sum, scored))

    for count in ROUNDS:
        ranked = sorted(candidates, key=lambda each: -log_prob(each, pairs[:count]))
        candidates = ranked[: max(4, len(ranked) // 4)]
    return candidates[0]
