"""What a dot or a comma before three digits means in a language, by CLDR."""

import re
from functools import lru_cache

from mtrain.text.writing import find_locale

_THREE_PLACES = re.compile(r"(\d{1,3})(\D)(\d{3})")
_MAY_BE_MISREAD = re.compile(r"(?<![\w.,])\d{1,3}[.,]\d{3}(?![.,]?\d)")


def decimal_reading(number: str, language: str | None) -> float | None:
    """1.25 for English 1.250 and for German 1,250. None for other numbers, and for 1.000."""
    found = _THREE_PLACES.fullmatch(number)
    if not found or found[2] not in _decimal_signs(language) or not int(found[3]):
        return None
    return float(f"{found[1]}.{found[3]}")


def is_grouped(number: str, language: str | None) -> bool:
    """Whether the number surely has a thousands separator, as English 1,500 has."""
    found, signs = _THREE_PLACES.fullmatch(number), _decimal_signs(language)
    return bool(found and signs and found[2] not in signs and int(found[1]))


def misread_numbers(source: str, languages: tuple[str | None, str]) -> dict[str, str]:
    """Those that the target would read as a thousandth, and how it writes them: 1,500 as 1.500."""
    found = _MAY_BE_MISREAD.findall(source)
    if not found or not (locale := find_locale(languages[1])):
        return {}
    group, decimal = locale.number_symbols["latn"]["group"], _decimal_signs(languages[1])
    return {
        number: number[:-4] + group + number[-3:]
        for number in found
        if is_grouped(number, languages[0]) and number[-4] in decimal
    }


def with_numbers_replaced(text: str, numbers: dict[str, str]) -> str:
    return _MAY_BE_MISREAD.sub(lambda found: numbers.get(found[0], found[0]), text)


@lru_cache(maxsize=64)
def _decimal_signs(language: str | None) -> frozenset[str]:
    if not (locale := find_locale(language)):
        return frozenset()
    systems = ("latn", locale.default_numbering_system)
    return frozenset(locale.number_symbols[each].get("decimal", ".") for each in systems)
