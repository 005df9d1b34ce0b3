"""What each of `translate`'s features does to quality and speed, on Multi30k.

    python scripts/bench_translating.py --data DATA --model RUN [--model OTHER] [CHECK]...

DATA/multi30k holds train, val and test2016 as .en and .de files. A second model, with the first
one's tokenizer, adds an ensemble to `table`. `gettext` needs msgfmt and
DATA/formats/django-comments.de.po. Without a CHECK, all are run.
"""

import argparse
import random
import re
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import polib

from mtrain import Translator
from mtrain.files import read_lines
from mtrain.metrics.scores import Scorer

CHECKS = ("paragraphs", "glossary", "placeholders", "gettext", "engines", "table")
VALUES = ["{name}", "{{ x }}", "%s", "%(n)d", "%1$s", "<br/>", "https://a.org/b?c=1", "ab@c.org"]
TAGS = [("<b>", "</b>"), ('<a href="/x">', "</a>")]
ANY_INSERTED = re.compile("|".join(map(re.escape, [*VALUES, *TAGS[0], *TAGS[1]])))


def scores(texts: Sequence[str], references: Sequence[str]) -> dict[str, float]:
    return {name: each.score for name, each in Scorer("de").score(texts, [references]).items()}


def bleu(texts: Sequence[str], references: Sequence[str]) -> str:
    return f"{scores(texts, references)['bleu']:.2f}"


def words(line: str) -> list[str]:
    return re.findall(r"\w+", line)


def in_fives(lines: list[str]) -> list[str]:
    return [" ".join(lines[start : start + 5]) for start in range(0, len(lines), 5)]


def word_pairs(sources: list[str], targets: list[str], least: float) -> dict[str, str]:
    """For each source word, a target word that is in about the same lines, by Dice's measure."""
    sides = [[set(words(line)) for line in side] for side in (sources, targets)]
    ours, theirs = (Counter(word for line in side for word in line) for side in sides)
    together = Counter(pair for lines in zip(*sides, strict=True) for pair in product(*lines))
    ranked = sorted(
        (2 * count / (ours[source] + theirs[target]), source, target)
        for (source, target), count in together.items()
        if count >= 3 and source.islower() and len(source) > 2
    )
    return {source: target for dice, source, target in ranked if dice >= least}


def with_placeholders(line: str, generator: random.Random) -> str:
    """One to three placeholders or pairs of tags, at random places."""
    parts = line.split()
    for _ in range(generator.randint(1, 3)):
        place = generator.randrange(len(parts))
        if generator.random() < 0.3:
            parts[place] = parts[place].join(generator.choice(TAGS))
        else:
            parts.insert(place, generator.choice(VALUES))
    return " ".join(parts)


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self.sources, self.references = (
            read_lines(options.data / f"multi30k/{options.test_set}.{language}")
            for language in ("en", "de")
        )
        self.translator = self.load(options.model[0])

    def load(self, ckpt: Path | list[Path], **engine: Any) -> Translator:
        return Translator.load(ckpt, device="cpu", threads=self._options.threads, **engine)

    @cached_property
    def plain(self) -> list[str]:
        return self.translator.translate(self.sources)

    def paragraphs(self) -> None:
        references = in_fives(self.references)
        split = self.translator.translate(in_fives(self.sources))
        print(f"BLEU {bleu(split, references)}; singly {bleu(in_fives(self.plain), references)}")

    def glossary(self) -> None:
        """The terms are the nouns of the references that go with one source word."""
        pairs = word_pairs(self.sources, self.references, least=0.8)
        terms = {source: target for source, target in pairs.items() if target.istitle()}
        found = self.translator.translate(self.sources, glossary=terms)
        wanted = [[terms[w] for w in words(line.lower()) if w in terms] for line in self.sources]
        for name, texts in [("without", self.plain), ("with", found)]:
            present = sum(
                (Counter(each) & Counter(words(text))).total()
                for each, text in zip(wanted, texts, strict=True)
            )
            print(
                f"{name} {len(terms)} terms: {present} of {sum(map(len, wanted))} matches appear, "
                f"BLEU {bleu(texts, self.references)}"
            )
        same = [a == b for a, b, each in zip(self.plain, found, wanted, strict=True) if not each]
        print(f"{sum(same)} of {len(same)} lines without a match are unchanged")

    def placeholders(self) -> None:
        generator = random.Random(1)
        lines = [with_placeholders(line, generator) for line in self.sources[:500]]
        found = self.translator.translate(lines)
        pairs = [list(map(ANY_INSERTED.findall, each)) for each in zip(lines, found, strict=True)]
        whole = sum(
            sorted(given) == sorted(kept) and _in_order(given) == _in_order(kept)
            for given, kept in pairs
        )
        rest, references = [ANY_INSERTED.sub("", text) for text in found], self.references[:500]
        print(f"{whole} of {len(lines)} lines keep every placeholder, with tags and %s in order")
        print(
            f"the rest: BLEU {bleu(rest, references)}; without {bleu(self.plain[:500], references)}"
        )
        self._placing(generator)

    def _placing(self, generator: random.Random) -> None:
        """Tag a word whose translation is known from the training text, and look for the tags."""
        train = (read_lines(self._options.data / f"multi30k/train.{each}") for each in ("en", "de"))
        pairs = word_pairs(next(train)[:8000], next(train)[:8000], least=0.5)
        cases = []
        for line, plain in zip(self.sources[:500], self.plain, strict=False):
            if known := [w for w in words(line) if words(plain).count(pairs.get(w, "")) == 1]:
                word = generator.choice(known)
                cases.append((re.sub(rf"\b{word}\b", f"<b>{word}</b>", line, count=1), pairs[word]))
        found = self.translator.translate([line for line, _ in cases])
        inside = [words(re.split("</?b>", text)[1]) for text in found]
        exact = sum(each == [word] for each, (_, word) in zip(inside, cases, strict=True))
        near = sum(word in each for each, (_, word) in zip(inside, cases, strict=True))
        print(f"of {len(cases)} tagged words, {near} are inside their tags, {exact} of them alone")

    def gettext(self) -> None:
        catalogue = polib.pofile(str(self._options.data / "formats/django-comments.de.po"))
        for entry in catalogue:
            entry.msgstr, entry.msgstr_plural = "", dict.fromkeys(entry.msgstr_plural, "")
        with tempfile.TemporaryDirectory() as folder:
            catalogue.save(f"{folder}/empty.po")
            filled = self.translator.translate_po(f"{folder}/empty.po", f"{folder}/de.po")
            check = subprocess.run(["msgfmt", "--check-format", "--use-fuzzy", "de.po"], cwd=folder)
        print(f"{filled} of {len(catalogue)} entries filled; msgfmt exits with {check.returncode}")

    def engines(self) -> None:
        print(f"torch: BLEU {bleu(self.plain, self.references)}")
        for int8 in (False, True):
            translator = self.load(self._options.model[0], engine="ctranslate2", int8=int8)
            found = translator.translate(self.sources)
            print(
                f"{'int8' if int8 else 'float32'} export: BLEU {bleu(found, self.references)}, "
                f"{sum(map(str.__eq__, found, self.plain))} of {len(found)} lines as on torch"
            )

    def table(self) -> None:
        models = self._options.model
        int8 = self.load(models[0], engine="ctranslate2", int8=True)
        rows = {
            "greedy": (self.translator, 1),
            "beam 5": (self.translator, 5),
            **({"ensemble, beam 5": (self.load(models), 5)} if len(models) > 1 else {}),
            "ctranslate2, beam 5": (self.load(models[0], engine="ctranslate2"), 5),
            "ctranslate2 int8, beam 5": (int8, 5),
            "ctranslate2 int8, greedy": (int8, 1),
        }
        seconds: dict[str, list[float]] = {name: [] for name in rows}
        quality = {}
        for _, (name, (translator, beam)) in product(range(self._options.runs), rows.items()):
            start = time.perf_counter()
            found = translator.translate(self.sources, beam=beam)
            seconds[name].append(time.perf_counter() - start)
            quality[name] = scores(found, self.references)
        print("| decoding | BLEU | chrF | sentences/s |\n|---|---|---|---|")
        for name, each in quality.items():
            speed = len(self.sources) / statistics.median(seconds[name])
            print(f"| {name} | {each['bleu']:.2f} | {each['chrf']:.2f} | {speed:,.0f} |")


def _in_order(placeholders: list[str]) -> list[str]:
    return [each for each in placeholders if each.startswith(("<", "%s"))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("checks", nargs="*", metavar="CHECK", help=", ".join(CHECKS))
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", type=Path, required=True, action="append")
    parser.add_argument("--test-set", default="test2016")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    if unknown := set(options.checks) - set(CHECKS):
        parser.error(f"there is no check {min(unknown)}")
    bench = Bench(options)
    for check in options.checks or CHECKS:
        print(f"\n{check}", flush=True)
        getattr(bench, check)()


if __name__ == "__main__":
    main()
