"""How often the checks warn about human translations, and about damaged copies of them."""

import random
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, NamedTuple

import typer

import mtrain
from mtrain.languages import full_name
from scripts.corpora import MULTI30K, NEWS, SOFTWARE, SORBIAN, Bitext, Data, lines_of, save_lines
from scripts.results import Figures

Damage = Callable[[str, str, random.Random], str | None]  # None if it does not apply to the line

_PIECE = re.compile(r"[\u3000-\u9fff\uff00-\uffef]\s*|[^\s\u3000-\u9fff\uff00-\uffef]+\s*")

# NTREX's languages, with the ends of their files' names. The rules were tuned on the first 1,000
# lines, and not at all on the languages that are held out.
NTREX_TUNED = {"de": "deu", "zh": "zho-CN", "am": "amh", "bo": "bod", "el": "ell", "fa": "fas"}
NTREX_TUNED |= {"ko": "kor", "mr": "mar", "sn": "sna-Latn", "ta": "tam", "th": "tha", "tr": "tur"}
NTREX_TUNED |= {"yo": "yor", "zu": "zul"}
NTREX_HELD_OUT = {"fi": "fin", "lo": "lao", "pa": "pan", "ug": "uig"}
TUNING_LINES = 1000
NTREX_DAMAGES = ("digit changed", "33-50% cut", "source copied", "phrase loops")


class HumanTranslations(NamedTuple):
    name: str
    languages: tuple[str, str]
    pairs: list[tuple[str, str]]


def change_digit(source: str, reference: str, rng: random.Random) -> str | None:
    places = [each.start() for each in re.finditer("[0-9]", reference)]
    if not places:
        return None
    place = rng.choice(places)
    digit = rng.choice([each for each in "0123456789" if each != reference[place]])
    return reference[:place] + digit + reference[place + 1 :]


def cut_end(
    source: str, reference: str, rng: random.Random, shares: tuple[float, float], stop: str = ""
) -> str | None:
    """Drop a share of the words, or of the Chinese characters. `stop` then hides the cut."""
    pieces = _PIECE.findall(reference)
    if len(pieces) < 4:
        return None
    dropped = max(1, round(len(pieces) * rng.uniform(*shares)))
    return "".join(pieces[:-dropped]).rstrip() + stop


def copy_source(source: str, reference: str, rng: random.Random) -> str | None:
    return source if source != reference else None


def loop_phrase(source: str, reference: str, rng: random.Random) -> str | None:
    """One to four words, or Chinese characters, come three to five times."""
    pieces = _PIECE.findall(reference + " ")
    if not pieces:
        return None
    start = rng.randrange(len(pieces))
    end = start + rng.randint(1, 4)
    return "".join(pieces[:start] + pieces[start:end] * rng.randint(3, 5) + pieces[end:]).strip()


DAMAGES: dict[str, Damage] = {
    "digit changed": change_digit,
    "33-50% cut": partial(cut_end, shares=(1 / 3, 1 / 2)),
    "10-33% cut": partial(cut_end, shares=(0.1, 1 / 3)),
    "33-50% cut, stop added": partial(cut_end, shares=(1 / 3, 1 / 2), stop="."),
    "source copied": copy_source,
    "phrase loops": loop_phrase,
}


def wmt22(data: Path) -> Iterator[HumanTranslations]:
    for target in ("de", "zh"):
        for reference in "AB":
            names = "/src.en", f"/ref.{reference}.{target}"
            text = Bitext.from_files(data / f"wmt22/en-{target}", *names)
            yield HumanTranslations(f"WMT22 {reference}", ("en", target), text.pairs())


def tuning_corpora(data: Path) -> Iterator[HumanTranslations]:
    """Each in both directions."""
    files, table = Bitext.from_files, Bitext.from_table
    for name, source, target, text in [
        ("NTREX", "en", "de", files(data / NEWS, "src.eng.txt", "ref.deu.txt")),
        ("NTREX", "en", "zh", files(data / NEWS, "src.eng.txt", "ref.zho-CN.txt")),
        ("Sorbian", "hsb", "de", files(data / SORBIAN.valid, ".hsb")),
        ("Sorbian", "dsb", "de", files(data / "sorbian/lower-valid", ".dsb")),
        ("software", "en", "de", table(data / SOFTWARE.valid)),
        ("Multi30k", "en", "de", files(data / MULTI30K.valid)),
        ("Tatoeba", "en", "fr", table(data / "tatoeba/fra.txt").part(step=70)),
        ("Tatoeba", "en", "zh", table(data / "tatoeba/cmn.txt").part(step=12)),
    ]:
        yield HumanTranslations(name, (source, target), text.pairs())
        yield HumanTranslations(name, (target, source), [(b, a) for a, b in text.pairs()])


def ntrex_lines(data: Path, name: str) -> list[str]:
    path = data / f"{NEWS}{name}.txt"
    return lines_of(path if path.exists() else path.parent / "more" / f"{path.name}.xz")


def warned_share(corpus: HumanTranslations, damage: Damage | None = None, step: int = 1) -> float:
    """Of the lines that can be damaged in this way, as `mtrain evaluate` counts the warnings."""
    rng = random.Random(1)
    pairs = [
        (source, damaged)
        for source, text in corpus.pairs[::step]
        if (damaged := damage(source, text, rng) if damage else text) is not None
    ]
    if not pairs:
        return float("nan")
    with TemporaryDirectory() as folder:
        sources = save_lines(Path(folder, "sources.txt"), (source for source, _ in pairs))
        texts = save_lines(Path(folder, "texts.txt"), (text for _, text in pairs))
        # Each text is its own reference, as a true one would give the damage away.
        evaluation = mtrain.evaluate(
            source=sources,
            hypothesis=texts,
            reference=save_lines(Path(folder, "references.txt"), (text for _, text in pairs)),
            source_lang=corpus.languages[0],
            target_lang=corpus.languages[1],
            tokenize="none",
        )
    return evaluation.to_dict()["results"][0]["warnings"]["segments"] / len(pairs)


def checks(
    data: Data,
    tuning: Annotated[bool, typer.Option(help="The corpora for tuning, and not WMT22.")] = False,
    step: Annotated[int, typer.Option(help="Take only every Nth line.")] = 1,
) -> Iterator[Figures]:
    """The share of translations that get a warning, as they are and with each damage."""
    for corpus in (tuning_corpora if tuning else wmt22)(data):
        columns = {"warned": None, **DAMAGES}
        shares = {name: f"{warned_share(corpus, each, step):.1%}" for name, each in columns.items()}
        case = {"references": f"{corpus.name} {'-'.join(corpus.languages)}"}
        yield Figures("checks", case, shares)


def checks_ntrex(
    data: Data,
    held_out: Annotated[bool, typer.Option(help="The languages that no rule has seen.")] = False,
    step: Annotated[int, typer.Option(help="Take only every Nth line.")] = 1,
) -> Iterator[Figures]:
    """As `checks`, on the second half of NTREX. Each cell is from English, and into English."""
    english = ntrex_lines(data, "src.eng")[TUNING_LINES:]
    for language, name in (NTREX_HELD_OUT if held_out else NTREX_TUNED).items():
        other = ntrex_lines(data, f"ref.{name}")[TUNING_LINES:]
        both = [
            HumanTranslations("NTREX", ("en", language), Bitext(english, other).pairs()),
            HumanTranslations("NTREX", (language, "en"), Bitext(other, english).pairs()),
        ]
        columns = {"warned": None} | {each: DAMAGES[each] for each in NTREX_DAMAGES}
        shares = {
            column: " / ".join(f"{warned_share(each, damage, step):.1%}" for each in both)
            for column, damage in columns.items()
        }
        table = "checks-held-out" if held_out else "checks-ntrex"
        yield Figures(table, {"language": full_name(language)}, shares)
