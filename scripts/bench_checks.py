"""The names that tests/checks/test_problems.py imports."""

from scripts.checks import DAMAGES, Damage, HumanTranslations, warned_share, wmt22

__all__ = ["DAMAGES", "caught_percent", "wmt22"]


def caught_percent(corpus: HumanTranslations, damage: Damage, step: int = 1) -> tuple[float]:
    return (100 * warned_share(corpus, damage, step),)
