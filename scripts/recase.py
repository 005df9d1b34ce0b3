"""Gives lower-cased, Moses-tokenised translations their capitals and their usual spacing.

    python scripts/recase.py DATA/multi30k/train.de tokenised.de cased.de

Each word takes the form that it most often has inside a sentence of the first file. A word that
is not there gets a capital, as in German it is most likely a noun. Quotation marks keep
the blanks around them.
"""

import argparse
import html
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from mtrain.files import read_lines, write_lines

WORD = re.compile(r"\w+")


def usual_forms(sentences: Iterable[str]) -> dict[str, str]:
    counts = Counter(word for sentence in sentences for word in WORD.findall(sentence)[1:])
    return {word.lower(): word for word, _ in reversed(counts.most_common())}


def recase(line: str, forms: Mapping[str, str]) -> str:
    text = WORD.sub(lambda word: forms.get(word[0], word[0].capitalize()), html.unescape(line))
    text = re.sub(r" (?=[.,;:!?)])|(?<=\() ", "", text)
    return text[:1].upper() + text[1:]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in ("examples", "translations", "output"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    forms = usual_forms(read_lines(options.examples))
    write_lines(options.output, [recase(line, forms) for line in read_lines(options.translations)])


if __name__ == "__main__":
    main()
