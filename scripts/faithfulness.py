"""What an English-German model keeps and loses when one thing in a Multi30k caption is changed."""

import random
import re
import string
from collections.abc import Callable, Iterator
from functools import partial
from typing import Annotated

import typer

import mtrain
from scripts.corpora import MULTI30K, Bitext, Data
from scripts.driving import Model
from scripts.results import Figures

Translate = Callable[[list[str]], list[str]]

NAMES = """
    Adebayo Agnieszka Akosua Almeida Anahit Aoife Arjun Ayşe Baptiste Bartosz Björk Bongani
    Castellanos Chinedu Çelik Dagny Dimitriou Dvořák Eilidh Esposito Farhad Fernández François
    Gaurav Giorgos Gonçalves Haddad Haruto Hyun Ibáñez Ingrid Ioana Jokinen Jovanović Kamau Keanu
    Kowalczyk Krishnan Leilani Lindqvist Łukasz Mbeki Mehmet Nakamura Nguyen Niamh Okafor Oleksandr
    Petrosyan Quispe Rahimi Renée Siddharth Søren Szabó Takahashi Thandiwe Wanjiru Xiaoming Zoltán
"""
CODES = """
    A320neo BX-4471 CR2032 DJ900 E46 EOS-R6 FZ1000 GTX1660 HL-2350DW i7-9700K KX250 MK4 PX7 QN90B
    RX100 SM58 T480s WH-1000XM5 XJ220 ZX81 AeroPress BlackBerry eTrex FireWire GoPro iMac JetBoil
    KitchenAid LaserJet NutriBullet PowerShot reMarkable SodaStream ThinkPad
"""
SIGNS = "😀 🎉 🐕 🚲 🌧 🔥 👍 🍕 🎸 🙈 → ← ↑ ⇒ ↔ ➜ Москва привет θάλασσα 東京 さくら 서울 שלום سلام"

# The places in a caption where something is put.
SUBJECT = r"^(?:An?|The) (?:young |old |older |little )?(?:man|woman|boy|girl|person|lady|guy)(?= )"
COUNT = r"^(?:Two|Three|Four|Five|Six|Several|Many)(?= )"
STOP = r"\.$"
MIDDLE = r" (?=(?:in|on|at|with|near) )"


def occurrences(word: str, text: str) -> int:
    return len(re.findall(rf"(?<!\w){re.escape(word)}(?!\w)", text))


def unseen(words: str, training: str) -> list[str]:
    """The words that the lower-cased training text lacks."""
    return [word for word in words.split() if not occurrences(word.lower(), training)]


def kept(
    translate: Translate, captions: list[str], training: str, limit: int, show: int
) -> Iterator[tuple[str, str]]:
    """The share of each kind of insertion that comes out exactly once, as a whole word."""
    names, codes, signs = (unseen(words, training) for words in (NAMES, CODES, SIGNS))
    changes = {
        "a name as the subject": (SUBJECT, "{}", names),
        'a name after "with"': (STOP, " with {}.", names),
        "a count from 13 to 999": (COUNT, "{}", list(map(str, range(13, 1000)))),
        "a year": (STOP, " in {}.", list(map(str, range(1900, 2031)))),
        "a product code": (STOP, " next to the {}.", codes),
        "a sign at the end": (STOP, ". {}", signs),
        "a sign in the middle": (MIDDLE, " {} ", signs),
    }
    for kind, (place, form, pool) in changes.items():
        suited = [caption for caption in captions if re.search(place, caption)][:limit]
        draw = random.Random(kind)
        words, lines = [], []
        for caption in suited:
            words.append(draw.choice([word for word in pool if word not in caption]))
            lines.append(re.sub(place, form.format(words[-1]), caption, count=1))
        outputs = zip(words, lines, translate(lines), strict=True)
        failures = [(line, text) for word, line, text in outputs if occurrences(word, text) != 1]
        for line, text in failures[:show]:
            print(f"- {line}\n  {text}")
        yield kind, f"{1 - len(failures) / len(lines):.1%}"


def bleu_lost(translate: Translate, test: Bitext, limit: int) -> Iterator[tuple[str, str]]:
    """Without case, against the same captions unchanged and translated singly."""
    singles = [[index] for index in range(len(test.sources))]
    stopped = [[index] for index, caption in enumerate(test.sources) if re.search(STOP, caption)]
    pairs = [first + second for first, second in zip(stopped[::2], stopped[1::2], strict=False)]
    changes: dict[str, tuple[list[list[int]], Callable[[str], str]]] = {
        "CAPITALS": (singles[:limit], str.upper),
        "Title Case": (singles[:limit], string.capwords),
        "two captions on one line": (pairs[: max(1, limit // 2)], str),
    }
    used = 1 + max(groups[-1][-1] for groups, _ in changes.values())
    plain = translate(test.sources[:used])
    for kind, (groups, change) in changes.items():
        sources, before, references = (
            [" ".join(texts[index] for index in group) for group in groups]
            for texts in (test.sources, plain, test.references)
        )
        bleu = partial(Bitext(sources, references).bleu, lowercase=True)
        yield kind, f"{bleu(before) - bleu(translate(list(map(change, sources)))):.1f} BLEU"


def faithfulness(
    data: Data,
    model: Model,
    lines: Annotated[int, typer.Option(min=1, help="Captions for each change.")] = 600,
    valid: Annotated[bool, typer.Option(help="The validation set, and not test2016.")] = False,
    raw: bool = False,
    show: Annotated[int, typer.Option(help="Print so many failures of each kind.")] = 0,
) -> Iterator[Figures]:
    """Change the first captions that suit each change. No inserted word is in the training set."""
    test = Bitext.from_files(data / (MULTI30K.valid if valid else MULTI30K.test))
    training = (data / f"{MULTI30K.train}.en").read_text("utf-8").lower()
    translate = partial(mtrain.Translator.load(model).translate, raw=raw)
    shares = dict(kept(translate, test.sources, training, lines, show))
    yield Figures("faithfulness", {}, shares | dict(bleu_lost(translate, test, lines)))
