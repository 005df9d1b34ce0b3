"""Which way round to read a bilingual file, whose first side was translated into its second."""

from mtrain.config.corpora import Columns
from mtrain.data.advice import SettingNeeded, listed
from mtrain.data.columns import choose_columns
from mtrain.languages import Fit, fit, tag_for

Declared = tuple[str | None, str | None]  # the languages of the two sides, where a file says
Sides = tuple[str, str]  # what a format calls them


def chosen_order(wanted: Columns, sides: Sides, languages: tuple[str, str], name: str) -> Sides:
    """`columns` settles the order, whatever languages the file declares."""
    first, second = choose_columns(sides, wanted, languages, name)
    return first, second


def declared_order(declared: Declared, sides: Sides, languages: tuple[str, str]) -> Sides | None:
    """The sides as source and target, or None if the file's languages don't fit."""

    def fits(wanted: tuple[str, ...]) -> list[Fit]:
        both = zip(declared, wanted, strict=True)
        return [fit(tag_for(tag, languages), each) if tag else Fit.WIDER for tag, each in both]

    forward, backward = fits(languages), fits(languages[::-1])
    # Turning a file round takes its word on both languages.
    if all(declared) and max(backward) <= Fit.WIDER and sum(backward) < sum(forward):
        return sides[1], sides[0]
    return sides if max(forward) <= Fit.WIDER else None


def other_languages(
    name: str, declared: Declared, sides: Sides, languages: tuple[str, str]
) -> SettingNeeded:
    first, second = (listed([tag]) if tag else "an unnamed language" for tag in declared)
    backward = zip(declared, languages[::-1], strict=True)
    seems_turned = any(tag and fit(tag, language) < Fit.NONE for tag, language in backward)
    return SettingNeeded(
        f"{name} translates {first} into {second}, but the config has {languages[0]} and "
        f"{languages[1]}. Check the two languages. To read it all the same, name the side in "
        f"{languages[0]} and then the other, as in",
        columns=list(sides[::-1] if seems_turned else sides),
    )
