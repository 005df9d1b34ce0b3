"""The types of the settings that name scores and their limits."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from mtrain.config.values import as_list
from mtrain.formats.rows import listed
from mtrain.metrics.scores import METRIC_NAMES

# No scorer may have a name that the reports use for something else.
_TAKEN = re.compile(
    r"test_set|system|segment|source|reference(_\d+)?|translation|quality|expected_chrf|origin"
    r"|warnings"
)


def _up_to_100(value: float, what: str) -> float:
    if not 0 <= value <= 100:
        raise ValueError(f"give {what} from 0 to 100, not {value}")
    return value


def _metrics(given: tuple[str, ...]) -> tuple[str, ...]:
    names = tuple(name.strip().lower() for each in given for name in each.split(","))
    if unknown := [name for name in names if name not in METRIC_NAMES]:
        raise ValueError(f"there is no {listed(unknown[:1])}. Use {', '.join(METRIC_NAMES)}")
    return names


def _by_name(given: object, form: str, default: str = "") -> list[tuple[str, str]]:
    """From "NAME=VALUE", from a mapping, or from a list of those. `form` is for the message."""
    if isinstance(given, Mapping):
        given = [f"{name}={value}" for name, value in given.items()]
    items = as_list(given)
    assert isinstance(items, Iterable)
    pairs = []
    for item in items:
        if isinstance(item, Mapping):
            pairs += _by_name(item, form)
            continue
        text = str(item) if "=" in str(item) else f"{default}={item}"
        name, _, value = map(str.strip, text.partition("="))
        if not re.fullmatch(r"\w[\w.+-]*", name) or not value or "\0" in value:
            raise ValueError(f"write {form}, not {str(item)[:80]!r}")
        pairs.append((name.lower() if name.lower() in METRIC_NAMES else name, value))
    return pairs


def _scorers(given: object) -> object:
    scorers = _by_name(given, "NAME=COMMAND, as in 'mine=python score.py'")
    names = [name for name, _ in scorers]
    for name in names:
        if name in METRIC_NAMES or _TAKEN.fullmatch(name) or names.count(name) > 1:
            raise ValueError(f"the name {name} is taken. Give the scorer another one")
    return scorers


def _limits(given: object, form: str, default: str = "") -> dict[str, float]:
    limits = {}
    for name, text in _by_name(given, form, default):
        try:
            limits[name] = float(text)
        except ValueError:
            raise ValueError(f"should be a valid number, not {text[:80]!r}") from None
        if name in METRIC_NAMES:
            _up_to_100(limits[name], "a score")
        elif not math.isfinite(limits[name]):
            raise ValueError(f"should be a finite number, not {text!r}")
    return limits


def _minimums(given: object) -> object:
    return list(_limits(given, "NAME=X, as in comet=0.8").items())


def _drops(given: object) -> object:
    drops = _limits(given, "X for BLEU, or NAME=X, as in comet=0.01", default="bleu")
    if any(value < 0 for value in drops.values()):
        raise ValueError("give a drop of 0 or more")
    return list(drops.items())


Metrics = Annotated[tuple[str, ...], BeforeValidator(as_list), AfterValidator(_metrics)]
Scorers = Annotated[tuple[tuple[str, str], ...], BeforeValidator(_scorers)]  # names and commands
Minimums = Annotated[tuple[tuple[str, float], ...], BeforeValidator(_minimums)]  # by metric
Drops = Annotated[tuple[tuple[str, float], ...], BeforeValidator(_drops)]
_AnyFloat = Annotated[float, Field(allow_inf_nan=True)]
Points = Annotated[_AnyFloat, AfterValidator(lambda value: _up_to_100(value, "a score"))]
Percent = Annotated[_AnyFloat, AfterValidator(lambda value: _up_to_100(value, "a percentage"))]
