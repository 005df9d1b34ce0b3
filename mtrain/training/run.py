"""One training run, from prepared data to a saved best model."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import numpy as np
import torch

from mtrain.data.dataset import Lengths
from mtrain.data.prepare import PreparedData
from mtrain.devices import Workers, count_threads
from mtrain.engines.pytorch import TorchEngine
from mtrain.errors import TO_RESUME, Stopped
from mtrain.events import Listener
from mtrain.model.transformer import Transformer
from mtrain.storage.cards import ModelCard, read_card
from mtrain.storage.models import TrainedModel, load_model
from mtrain.storage.runs import RunFolder
from mtrain.training.distributed import ProcessGroup, deferred_signals
from mtrain.training.hardware import assemble_team
from mtrain.training.initialization import give_head_start
from mtrain.training.loader import one_ahead, turns
from mtrain.training.resume import Start
from mtrain.training.schedule import Schedule
from mtrain.training.trainer import Keeper, Learner, Loop
from mtrain.training.validation import Validator
from mtrain.translation.pipeline import Pipeline


@dataclass(frozen=True)
class Outcome:
    steps: int
    epochs: float
    seconds: float
    stopped_by: str
    best_step: int


def run_training(
    start: Start,
    data: PreparedData,
    processes: ProcessGroup,
    open_folder: Callable[[], None],
    on_event: Listener,
) -> Outcome:
    """Train to the end. The leader calls `open_folder` once it is clear that training can begin."""
    config, state = start.config, start.state
    card = _card(start, data)
    transformer = _first_weights(start, card, data)
    schedule = Schedule(config.train, config.model.dim)
    pairs_an_update = config.train.batch_tokens * len(data.train) // data.train.target_tokens

    with assemble_team(config, processes, pairs_an_update) as team:
        transformer.to(team.device)
        learner = Learner(transformer, data.tokenizer.start, config.train, config.seed, team)
        learner.gradients.fit_to_memory(data.train, config.train.batch_tokens)
        model = TrainedModel(card, data.tokenizer, learner.result)
        pipeline = Pipeline(TorchEngine([model], count_threads(config.threads)))
        validator = Validator(
            pipeline, learner.mean_loss, data.held["valid"], config.train.select_by
        )
        keeper = Keeper(model, learner, RunFolder(config.output_dir), config.train.keep_checkpoints)
        if start.resumed and start.weights:
            keeper.restore(start.weights)
        processes.gather("restored")  # before the leader changes the folder
        processes.by_leader(open_folder)
        if state.best:
            processes.by_leader(keeper.put_back_best)

        place = (state.epoch, state.batches)
        batches = turns(data.train, schedule, config.seed, place, learner.gradients.prepare)
        with deferred_signals() as signal, closing(one_ahead(batches)) as feed:
            loop = Loop(
                state,
                learner,
                validator,
                keeper,
                schedule,
                config.train,
                processes,
                on_event,
                signal,
            )
            reason = loop.run(feed)
    if reason is None or state.best is None:
        raise Stopped(loop.signal, f"Step {state.step:,} and the best model are saved. {TO_RESUME}")
    return Outcome(state.step, state.epochs, state.seconds, reason, state.best.step)


def _first_weights(start: Start, card: ModelCard, data: PreparedData) -> Transformer:
    transformer = Transformer(card.model, data.tokenizer.size, card.seed)
    if start.weights:
        trained = load_model(start.weights, torch.device("cpu")).transformer
        transformer.load_state_dict(trained.state_dict())
    else:
        transformer.initialise()
        with Workers(torch.device("cpu"), count_threads(start.config.threads), at_most=1):
            give_head_start(transformer, data.train)
    return transformer


def _card(start: Start, data: PreparedData) -> ModelCard:
    config, sources = start.config, data.train.source.lengths
    card = ModelCard(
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
    if not start.weights:
        return card
    before = read_card(start.weights)  # its `random` pattern stays, and the lengths it can take
    lengths = {
        key: max(getattr(card, key), getattr(before, key))
        for key in ("long_source", "longest_target")
    }
    return card.model_copy(update={"seed": before.seed, **lengths})


def _length_at(quantile: float, lengths: Lengths) -> int:
    return max(1, int(np.quantile(lengths, quantile, method="higher")) - 1)  # less the end token
