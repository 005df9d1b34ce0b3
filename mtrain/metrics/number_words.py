"""Numbers that are written as words."""


def spelled_values(text: str, language: str | None) -> set[float]:
    return set()


def may_spell(value: float, language: str | None) -> bool:
    return value.is_integer() and (value <= 100 or len(str(int(value)).rstrip("0")) <= 1)
