"""Whether tags follow their words: in German captions, and in French, where words change places."""

import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from mtrain.engines.loading import find_models, load_engine
from mtrain.storage import word_tables
from mtrain.training.word_tables import learn_table
from mtrain.translation.options import default_options
from mtrain.translation.pipeline import Pipeline
from mtrain.translation.segments import as_units
from scripts.corpora import MULTI30K, Bitext, Data
from scripts.processes import timed
from scripts.results import Figures

# Model-written: English words, and patterns for how their translations start.
GERMAN_NOUNS = """
    man:Mann woman:Frau boy:Junge girl:Mädchen child:Kind dog:Hund street:Straße hat:Hut table:Tisch
    building:Gebäude shirt:Hemd|Oberteil beach:Strand bench:Bank field:Feld ball:Ball
"""
GERMAN_OTHERS = """
    red:rot blue:blau black:schwarz white:weiß old:alt sitting:sitz playing:spiel standing:steh
    running:renn|läuf|lauf jumping:spring holding:hält|halt wearing:träg|trag with:mit and:und
"""
ADJECTIVES = """
    red:rouge blue:bleu black:noir white:blan green:vert empty:vide expensive:ch[eè]r cold:froid
    French:français Japanese:japonais interesting:intéress strange:étrange|bizarre dirty:sale
    dangerous:danger important:importan modern:moderne big:gr[ao][ns] small:petit new:nouv|neu[fv]
    old:vie[iu] good:bon beautiful:be[al] bad:mauvais young:jeune
"""
NOUNS = """
    car:voiture house:maison book:livre dog:chien cat:chat dress:robe shirt:chemise hat:chapeau
    door:porte table:table bag:sac box:boîte room:pièce|chambre city:ville bicycle:vélo|bicyclette
    letter:lettre
"""
VERBS = "know:conna see:voi[sty] help:aid hate:détest understand:compren need:besoin"
PRONOUNS = "you:vous|te me:me"
OWNERS = "father:père mother:mère brother:frère sister:s(?:œ|oe)ur friend:ami teacher:prof|enseign"
FRENCH_FORMS = [
    ("I have the {} {}.|She wants my {} {}.|Where is your {} {}?", ADJECTIVES, NOUNS),
    ("This is my {}'s {}.|I like your {}'s {}.", OWNERS, NOUNS),
    ("They {} {}.|They don't {} {}.|Do they {} {}?", VERBS, PRONOUNS),
    ("My {} has the {}.|Your {} sold my {}.", OWNERS, NOUNS),
]
TAG = re.compile("</?[bi]>")


class Case(NamedTuple):
    source: str
    wanted: dict[str, str]  # by a tag's name: a pattern for all that its pair should surround


def entries(words: str) -> dict[str, str]:
    pairs = (each.split(":", 1) for each in words.split())
    return {word: rf"(?:{start})\w*" for word, start in pairs}


def french_cases() -> list[Case]:
    return [
        Case(form.format(f"<b>{first}</b>", f"<i>{second}</i>"), {"b": one, "i": other})
        for forms, firsts, seconds in FRENCH_FORMS
        for form in forms.split("|")
        for first, one in entries(firsts).items()
        for second, other in entries(seconds).items()
    ]


def word_cases(captions: list[str]) -> Iterator[Case]:
    for word, german in entries(GERMAN_NOUNS + GERMAN_OTHERS).items():
        for caption in captions:
            source, count = re.subn(rf"\b{word}\b", f"<b>{word}</b>", caption)
            if count == 1:
                yield Case(source, {"b": german})


def phrase_cases(captions: list[str]) -> Iterator[Case]:
    """Such as "on a busy street", whose small words are often elsewhere in the caption too."""
    nouns = entries(GERMAN_NOUNS)
    phrase = re.compile(rf"(?<= )((?:in|on|with) )?(?:an?|the) (\w+ )?({'|'.join(nouns)})\b(?!')")
    for found in filter(None, map(phrase.search, captions)):
        preposition, adjective = "(?:in|auf|mit|an) " * bool(found[1]), r"\w+ " * bool(found[2])
        german = rf"{preposition}(?:ein\w*|der|die|das|dem|den) {adjective}{nouns[found[3]]}"
        yield Case(phrase.sub(r"<b>\g<0></b>", found.string, count=1), {"b": german})


def judge(case: Case, translation: str) -> tuple[bool, bool] | None:
    """Whether the words have changed places, and whether each pair is around just its own.

    None unless the translation has each of them once.
    """
    plain, patterns = TAG.sub("", translation), case.wanted.values()
    found = [list(re.finditer(rf"(?i)\b{each}", plain)) for each in patterns]
    if any(len(each) != 1 for each in found):
        return None
    pairs = (
        rf"(?i)<{tag}>(?:\w+['-])?{each}(?:-\w+)?</{tag}>" for tag, each in case.wanted.items()
    )
    return found[0][0].start() > found[-1][0].start(), all(re.search(x, translation) for x in pairs)


def counts(cases: list[Case], translations: list[str]) -> dict[str, str]:
    judged = list(filter(None, map(judge, cases, translations)))
    values = {"sentences": str(len(cases)), "have the words": str(len(judged))}
    values["tags right"] = str(sum(is_right for _, is_right in judged))
    if moved := [is_right for has_moved, is_right in judged if has_moved]:
        values["right where the order changes"] = f"{sum(moved)} of {len(moved)}"
    return values


def marked_words(
    data: Data,
    model: Annotated[Path, typer.Option(exists=True, help="Trained on Multi30k or on fra.txt.")],
    lines: Annotated[int, typer.Option(min=1, help="Sentences of each kind.")] = 400,
) -> Iterator[Figures]:
    """Translate sentences with marked words, with a word table of the corpus and without one."""
    engine = load_engine(find_models([model], threads=1))
    if engine.card.target_lang == "fr":
        corpus, kinds = Bitext.from_table(data / "tatoeba/fra.txt"), {"French": french_cases()}
    else:
        corpus = Bitext.from_files(data / MULTI30K.train)
        captions = Bitext.from_files(data / MULTI30K.test).sources
        kinds = {"a word": list(word_cases(captions)), "a phrase": list(phrase_cases(captions))}
    table = word_tables.unpack(word_tables.pack(learn_table(corpus.pairs()), word_tables.MAX_BYTES))
    for kind, every in kinds.items():
        cases = random.Random(0).sample(every, min(lines, len(every)))
        units = as_units(case.source for case in cases)
        for way, used in [("word table", table), ("occlusion", None)]:
            run = timed(Pipeline(engine, used).translate, units, default_options(engine.card))
            values = counts(cases, [each.text for each in run.value])
            values["CPU seconds"] = f"{run.cpu_seconds:.1f}"
            yield Figures("marked-words", {"marked": kind, "placed by": way}, values)
