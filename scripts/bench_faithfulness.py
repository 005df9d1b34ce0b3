"""What an English-German model keeps and loses when one thing in a Multi30k caption is changed.

    python scripts/bench_faithfulness.py --data DIR --model PATH

A name, number, code or sign is kept if it comes out exactly once, as a whole word. Names, codes
and signs that occur in train.en are left out. BLEU is compared without case, against the same
captions unchanged and translated singly. Each row takes the first captions that suit its change.
"""

import argparse
import logging
import random
import re
import string
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import sacrebleu

from mtrain import Translator

Translate = Callable[[Sequence[str]], list[str]]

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


def read_lines(path: Path) -> list[str]:
    with path.open(encoding="utf-8") as stream:
        return [line.strip() for line in stream]


def occurrences(word: str, text: str) -> int:
    return len(re.findall(rf"(?<!\w){re.escape(word)}(?!\w)", text))


def unseen(words: str, training: str) -> list[str]:
    """The words that the lower-cased training text lacks."""
    return [word for word in words.split() if not occurrences(word.lower(), training)]


def bleu(outputs: Sequence[str], references: Sequence[str]) -> float:
    return sacrebleu.corpus_bleu(outputs, [references], lowercase=True).score


def print_kept(
    translate: Translate, captions: list[str], training: str, limit: int
) -> dict[str, list[str]]:
    """Print the share of each kind of insertion that is kept. Return the failures by kind."""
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
    failures: dict[str, list[str]] = {}
    print("| change | lines | kept |\n|---|--:|--:|")
    for kind, (place, form, pool) in changes.items():
        suited = [caption for caption in captions if re.search(place, caption)][:limit]
        draw = random.Random(kind)
        words, lines = [], []
        for caption in suited:
            words.append(draw.choice([word for word in pool if word not in caption]))
            lines.append(re.sub(place, form.format(words[-1]), caption, count=1))
        failures[kind] = [
            f"{line}\n  {output}"
            for word, line, output in zip(words, lines, translate(lines), strict=True)
            if occurrences(word, output) != 1
        ]
        share = f"{1 - len(failures[kind]) / len(lines):.1%}" if lines else "-"
        print(f"| {kind} | {len(lines)} | {share} |", flush=True)
    return failures


def print_losses(
    translate: Translate, captions: list[str], references: list[str], limit: int
) -> dict[str, list[str]]:
    """Print the BLEU that each change costs. Return the lines that lose any, worst first."""
    singles = [[index] for index in range(len(captions))]
    stopped = [[index] for index, caption in enumerate(captions) if re.search(STOP, caption)]
    pairs = [first + second for first, second in zip(stopped[::2], stopped[1::2], strict=False)]
    changes: dict[str, tuple[list[list[int]], Callable[[str], str]]] = {
        "CAPITALS": (singles[:limit], str.upper),
        "Title Case": (singles[:limit], string.capwords),
        "two captions on one line": (pairs[: max(1, limit // 2)], str),
    }
    used = 1 + max(groups[-1][-1] for groups, _ in changes.values())
    plain = translate(captions[:used])
    failures: dict[str, list[str]] = {}
    print("\n| change | lines | BLEU unchanged | BLEU | lost |\n|---|--:|--:|--:|--:|")
    for kind, (groups, change) in changes.items():
        sources, before, wanted = (
            [" ".join(texts[index] for index in group) for group in groups]
            for texts in (captions, plain, references)
        )
        lines = list(map(change, sources))
        after = translate(lines)
        old, new = bleu(before, wanted), bleu(after, wanted)
        print(f"| {kind} | {len(lines)} | {old:.1f} | {new:.1f} | {old - new:.1f} |", flush=True)
        gains = sorted(
            (bleu([now], [right]) - bleu([was], [right]), f"{line}\n  {now}\n  unchanged: {was}")
            for line, was, now, right in zip(lines, before, after, wanted, strict=True)
        )
        failures[kind] = [text for gain, text in gains if gain < 0]
    return failures


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True, metavar="DIR", help="holds multi30k/")
    parser.add_argument("--model", type=Path, required=True, metavar="PATH")
    parser.add_argument("--split", choices=["val", "test2016"], default="val")
    parser.add_argument("--lines", type=int, default=600, metavar="N", help="captions for each row")
    parser.add_argument("--threads", type=int, metavar="N")
    parser.add_argument("--raw", action="store_true", help="translate with raw=True")
    parser.add_argument("--show", type=int, default=0, metavar="N", help="failures of each kind")
    options = parser.parse_args()
    if options.lines < 1 or options.show < 0:
        parser.error("--lines must be at least 1, and --show at least 0")
    logging.getLogger("mtrain").setLevel(logging.CRITICAL + 1)

    folder = options.data / "multi30k"
    captions, references = (read_lines(folder / f"{options.split}.{end}") for end in ("en", "de"))
    training = (folder / "train.en").read_text(encoding="utf-8").lower()
    translator = Translator.load(options.model, threads=options.threads)
    translate: Translate = translator.translate
    if options.raw:  # version 0.1.0 lacks the keyword
        translate = partial(translator.translate, raw=True)

    failures = print_kept(translate, captions, training, options.lines)
    failures |= print_losses(translate, captions, references, options.lines)
    for kind, found in failures.items():
        if shown := found[: options.show]:
            print(f"\nFailures, {kind}:\n", *(f"- {text}" for text in shown), sep="\n")


if __name__ == "__main__":
    main()
