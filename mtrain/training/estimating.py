"""After training: giving each direction that has a validation set an estimate of its quality."""

import random
from collections.abc import Callable

import numpy as np

from mtrain.batches.corpus_cache import PreparedData
from mtrain.config.schema import Config
from mtrain.engines.engine import Engine, towards
from mtrain.events import ticking
from mtrain.files import write_bytes
from mtrain.metrics.grades import Scale
from mtrain.metrics.scores import sentence_chrf
from mtrain.reports.terminal import StageDisplay
from mtrain.storage import word_tables
from mtrain.storage.cards import WORD_TABLES, read_card, write_card
from mtrain.storage.estimates import MIN_PAIRS, Estimate
from mtrain.storage.runs import RunFolder
from mtrain.text.proportions import Pairs
from mtrain.training.harder_pairs import Hardener
from mtrain.training.quality_regressions import Examples, cross_validate, fit
from mtrain.training.validation import held_out_options
from mtrain.training.word_tables import WordTables
from mtrain.translation.options import PipelineOptions
from mtrain.translation.pipeline import Pipeline, weight_of
from mtrain.translation.segments import as_units
from mtrain.translation.signals import Signals

MAX_PAIRS = 2000
HARDER_SHARE, MAX_HARDER = 0.4, 500  # each takes as long as four others; at least MIN_PAIRS


def add_estimates(
    config: Config,
    data: PreparedData,
    tables: WordTables,
    engine: Engine,
    tell: Callable[[str], None],
) -> None:
    """Store them with the run's model, which the engine has loaded."""
    folder = RunFolder(config.output_dir).model
    card, stored = read_card(folder).without_estimates(), list[word_tables.Arrays]()
    trained = {each.languages for each in data.subsets}
    directions = [each for each in card.directions.learned if each.languages in trained]
    for direction in directions:
        languages, pairs = direction.languages, tables.sets.get(direction.languages, [])
        which = f" from {languages}" if len(directions) > 1 else ""
        if languages not in tables.corpora:
            tell(
                f"The model can't estimate the quality of its translations{which}: that takes "
                f"{MIN_PAIRS} validation pairs, and it has {len(pairs)}."
            )
            continue
        with StageDisplay() as display, ticking("Fitting the estimate of quality", display.show):
            turned, corpus = card.towards(*languages, folder), tables.corpora[languages]
            pipeline = Pipeline(towards(engine, turned), tables.of(languages))
            options = held_out_options(turned, data)
            estimate = _estimate(pipeline, options, pairs, corpus, table=len(stored))
        card = card.with_direction(direction, estimate=estimate)
        stored.append(tables.packed[languages])
        tell(
            f"Each translation{which} gets an expected chrF. On the validation set it is off by "
            f"{estimate.error:.0f} on average (r = {estimate.correlation:.2f})."
        )
    if stored:
        content, checksum = word_tables.serialise(stored)
        write_bytes(folder / WORD_TABLES, content)
        card = card.model_copy(update={"word_tables_xxh3": checksum})
    write_card(folder, card)
    if not stored:
        (folder / WORD_TABLES).unlink(missing_ok=True)  # from before the run went on


def _estimate(
    pipeline: Pipeline, options: PipelineOptions, pairs: Pairs, corpus: Pairs, table: int
) -> Estimate:
    pairs = random.Random(0).sample(pairs, min(len(pairs), MAX_PAIRS))
    count = max(MIN_PAIRS, min(int(HARDER_SHARE * len(pairs)), MAX_HARDER))
    hardener = Hardener(corpus, pipeline.engine.card.profile)
    harder = list(map(hardener.harder, pairs[:count], reversed(pairs)))
    near, far = _examples(pipeline, options, pairs), _examples(pipeline, options, harder)
    expected = cross_validate(near, far)
    has_spread = min(expected.std(), near.chrf.std()) > 1e-6
    return Estimate(
        pairs=len(pairs),
        chrf=round(near.chrf.mean(), 2),
        error=round(abs(expected - near.chrf).mean(), 2),
        correlation=round(np.corrcoef(expected, near.chrf)[0, 1], 3) if has_spread else 0,
        scale=Scale.of([reference for _, reference in pairs]),
        table=table,
        regressions=fit(near, far),
    )


def _examples(pipeline: Pipeline, options: PipelineOptions, pairs: Pairs) -> Examples:
    found = pipeline.translate_by_segment(as_units(source for source, _ in pairs), options)
    both = zip(found, pairs, strict=True)
    scored = [(sentence_chrf(whole.text, pair[1]), own) for (whole, own), pair in both if own]
    segments = [(n, each) for n, (_, own) in enumerate(scored) for each in own]
    rows = [each.signals for _, each in segments if each.signals]
    return Examples(
        Signals(*map(np.array, zip(*rows, strict=True))),
        np.array([n for n, _ in segments]),
        np.array([weight_of(each.segment) for _, each in segments]),
        np.array([chrf for chrf, _ in scored]),
    )
