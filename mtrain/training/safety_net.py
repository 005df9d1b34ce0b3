"""After training: trying the rules around the model on its validation set.

No rule foresees every way of writing. So a check that warns about many of the people's translations
is relaxed, and a step of the pipeline that harms the model is turned off. Both go into its card.
"""

import random
import time
from collections.abc import Callable, Iterator
from typing import Any

from mtrain.batches.corpus_cache import PreparedData
from mtrain.checks.false_alarms import FalseAlarms, relax_checks
from mtrain.config.schema import Config
from mtrain.engines.engine import Engine, towards
from mtrain.evaluation.ablation import Ablation, ablate
from mtrain.storage.cards import read_card, write_card
from mtrain.storage.runs import RunFolder
from mtrain.training.validation import held_out_options
from mtrain.training.word_tables import WordTables
from mtrain.translation.pipeline import Pipeline

SHARE_OF_TIME = 0.07  # of the run so far, so that a slow last part still ends within a tenth
# On a CPU, trying a pair takes as long as training on up to eight. So this count usually ends the
# trial before the clock does, and a repeated run comes to the same result.
TRAINED_FOR_EACH, MAX_PAIRS = 80, 2000


def try_rules(
    config: Config,
    data: PreparedData,
    tables: WordTables,
    engine: Engine,
    epochs: float,
    seconds: float,
    tell: Callable[[str], None],
) -> dict[str, Any]:
    """Change the card of the run's model, and return what was found for each direction.

    `epochs` and `seconds` are those that the run has taken.
    """
    deadline = time.monotonic() + SHARE_OF_TIME * seconds
    count = min(MAX_PAIRS, int(epochs * len(data.train)) // TRAINED_FOR_EACH)
    folder = RunFolder(config.output_dir).model
    card, sets, found = read_card(folder), tables.sets, {}
    directions = [each for each in card.directions.learned if each.languages in sets]
    for done, direction in enumerate(directions):
        languages, pairs = direction.languages, sets[direction.languages]
        alarms = relax_checks(direction.profile, pairs, languages)
        card = card.with_direction(direction, measured=alarms.profile)
        turned = card.towards(*languages, folder)
        tried = random.Random(0).sample(pairs, min(count, len(pairs)))
        left = (deadline - time.monotonic()) / (len(directions) - done)
        pipeline = Pipeline(towards(engine, turned), tables.of(languages))
        ablation = ablate(pipeline, held_out_options(turned, data), tried, left)
        harmful = [step for step, effect in ablation.effects.items() if effect.is_harmful]
        card = card.with_direction(direction, skipped_steps=(*direction.skipped_steps, *harmful))
        which = f" from {languages}" if len(directions) > 1 else ""
        for sentence in [_about_checks(alarms, which), *_about_steps(ablation, which)]:
            tell(sentence)
        found[str(languages)] = _as_json(alarms, ablation)
    write_card(folder, card)
    return found


def _about_checks(alarms: FalseAlarms, which: str) -> str:
    text = f"The checks warn about {alarms.warned:.1%} of the validation pairs{which}."
    for kinds, change in [(alarms.relaxed, "relaxed"), (alarms.profile.unchecked, "turned off")]:
        if shares := [f"{x} ({alarms.by_kind[x]:.1%})" for x in kinds if x in alarms.by_kind]:
            text += f" People wrote those, so these checks are {change}: {', '.join(shares)}."
    return text


def _about_steps(ablation: Ablation, which: str) -> Iterator[str]:
    for step, effect in ablation.effects.items():
        if effect.is_harmful:
            yield (
                f"The step `{step}` is turned off for this model{which}: it costs "
                f"{-effect.gain:.1f} chrF on the {len(effect.gains):,} validation lines that it "
                "changes."
            )


def _as_json(alarms: FalseAlarms, ablation: Ablation) -> dict[str, Any]:
    steps = {
        step: {"lines": len(x.gains), "chrf_gain": round(x.gain, 2), "turned_off": x.is_harmful}
        for step, x in ablation.effects.items()
    }
    return {
        "checked_pairs": alarms.pairs,
        "warned": alarms.warned,
        "warned_by_kind": alarms.by_kind,
        "relaxed_checks": alarms.relaxed,
        "unchecked": list(alarms.profile.unchecked),
        "translated_pairs": ablation.pairs,
        "steps": steps,
    }
