"""Bringing the run.json and the state.json of earlier releases up to today's format.

This happens in memory, before they are checked. A run that goes on then writes today's format.
"""

from typing import Any

from mtrain.config.schema import CleanConfig

Fields = dict[str, Any]

RUN_VERSION = 3  # raise it, and add a step, whenever a key of a run or of its config changes


def migrate_run(run: Fields) -> Fields:
    for version in range(run["format_version"], RUN_VERSION):
        run = _RUN_STEPS[version](run) | {"format_version": version + 1}
    return _with_new_cleaning_rules(run)


def migrate_state(state: Fields) -> Fields:
    """Up to version 2 of a run, a score was called a merit."""
    best = state["best"] and _renamed(state["best"], "merit", "score")
    patience = _renamed(state["patience"], "best_merit", "best_score")
    return state | {"best": best, "patience": patience}


def _run_from_1(run: Fields) -> Fields:
    return run | {"has_checkpoints": False}


def _run_from_2(run: Fields) -> Fields:
    """Version 2 named the rules by which it read its corpus. Its first runs had no augmentation.

    Their configs don't have that key, so they must not get its default.
    """
    run = {key: value for key, value in run.items() if key not in ("normalized", "data_version")}
    if run["config"]["data"].get("augment"):
        return run
    return _with_data(run, augment=False) | {"chosen": [*run.get("chosen", ()), "data.augment"]}


_RUN_STEPS = {1: _run_from_1, 2: _run_from_2}


def _with_new_cleaning_rules(run: Fields) -> Fields:
    """A rule that the run did not know is on, unless the run had `clean: false`."""
    known = run["config"]["data"]["clean"]
    new = dict.fromkeys(CleanConfig.model_fields, any(known.values()))
    return _with_data(run, clean=new | known)


def _with_data(run: Fields, **keys: object) -> Fields:
    return run | {"config": run["config"] | {"data": run["config"]["data"] | keys}}


def _renamed(fields: Fields, old: str, new: str) -> Fields:
    return {new if key == old else key: value for key, value in fields.items()}
