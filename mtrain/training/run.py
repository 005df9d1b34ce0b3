"""One training run, from prepared data to a saved best model."""

from dataclasses import asdict, dataclass

import numpy as np
import torch

from mtrain.config.schema import Config
from mtrain.data.encoded import EncodedPairs, Indices
from mtrain.data.prepare import PreparedData
from mtrain.devices import Workers, choose_device, count_threads, keep_freed_memory
from mtrain.errors import Stopped
from mtrain.events import Listener
from mtrain.model.transformer import Transformer
from mtrain.storage.model_card import ModelCard
from mtrain.storage.model_folder import TrainedModel
from mtrain.storage.run_folder import RunFolder
from mtrain.training.learner import Learner
from mtrain.training.loop import Loop
from mtrain.training.schedule import Schedule
from mtrain.training.signals import deferred_signals
from mtrain.training.validation import Validator
from mtrain.translation.pipeline import Pipeline


@dataclass(frozen=True)
class Outcome:
    steps: int
    epochs: float
    seconds: float
    stopped_by: str
    best_step: int


def describe_model(config: Config, vocab_size: int) -> str:
    with torch.device("meta"):
        parameters = sum(
            each.numel() for each in Transformer(config.model, vocab_size, config.seed).parameters()
        )
    return (
        f"{config.model.encoder_layers}+{config.model.decoder_layers} layers, dim "
        f"{config.model.dim}, {vocab_size:,} subwords, {parameters:,} parameters; on "
        f"{choose_device(config.device)} with {count_threads(config.threads)} CPU threads"
    )


def run_training(config: Config, data: PreparedData, run: RunFolder, tell: Listener) -> Outcome:
    keep_freed_memory()
    device, threads = choose_device(config.device), count_threads(config.threads)
    transformer = Transformer(config.model, data.tokenizer.size, config.seed)
    transformer.initialise()
    schedule = Schedule(config.train, config.model.dim)

    # An update of one long document is better served by one worker with all the cores.
    pairs_an_update = config.train.batch_tokens * len(data.train) // data.train.target_tokens

    with (
        Workers(device, threads, max(1, pairs_an_update)) as workers,
        deferred_signals() as signals,
    ):
        learner = Learner(
            transformer.to(device), data.tokenizer.start, config.train, config.seed, workers
        )
        # If memory is too small for the longest pairs, let that show now and not in an hour.
        learner.gradients(_longest_batch(data.train, config.train.batch_tokens), step=0, dropout=1)
        model = TrainedModel(_card(config, data), data.tokenizer, learner.result)
        validator = Validator(
            Pipeline(model, threads), learner.mean_loss, data.held["valid"], config.train, run.model
        )
        counts = {split: asdict(each) for split, each in data.counts.items()}
        run.start(config, counts, data.held)  # only now does an earlier run give way
        loop = Loop(
            learner, validator, schedule, config.train, config.seed, tell, lambda: bool(signals)
        )
        progress, reason = loop.run(data.train)
    if reason == "signal":
        raise Stopped(signals[0], "The best model so far is saved.")
    steps = int(progress.steps)
    return Outcome(steps, progress.epochs, progress.seconds, reason, validator.best_step)


def _longest_batch(pairs: EncodedPairs, batch_tokens: int) -> EncodedPairs:
    order = np.argsort(-pairs.widths)
    return pairs.select(order[: 1 + np.searchsorted(pairs.widths[order].cumsum(), batch_tokens)])


def _card(config: Config, data: PreparedData) -> ModelCard:
    sources = data.train.source.lengths
    return ModelCard(
        source_lang=config.data.source_lang,
        target_lang=config.data.target_lang,
        model=config.model,
        seed=config.seed,
        decode=config.decode,
        tokenizer_sha256=data.tokenizer.sha256,
        median_source=_length_at(0.5, sources),
        long_source=_length_at(0.999, sources),  # a stray long pair teaches the model nothing
        longest_target=_length_at(1, data.train.target.lengths),
        length_ratio=data.train.target_tokens / int(sources.sum()),
    )


def _length_at(quantile: float, lengths: Indices) -> int:
    return max(1, int(np.quantile(lengths, quantile, method="higher")) - 1)  # less the end token
