"""The recipe `multi30k-best`, scored on tokenised text as in papers, and on usual text."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

import sacrebleu

from scripts.corpora import MULTI30K, Bitext, Data, lines_of
from scripts.driving import train, translate
from scripts.processes import empty_folder
from scripts.results import Figures

WORD = re.compile(r"\w+")


def usual_forms(sentences: Iterable[str]) -> dict[str, str]:
    """The form that each word most often has inside a sentence."""
    counts = Counter(word for sentence in sentences for word in WORD.findall(sentence)[1:])
    return {word.lower(): word for word, _ in reversed(counts.most_common())}


def recase(line: str, forms: Mapping[str, str]) -> str:
    """A lower-cased, Moses-tokenised line with its capitals and its usual spacing.

    An unknown word gets a capital, as in German it is most likely a noun. Quotation marks keep the
    blanks around them.
    """
    text = WORD.sub(lambda word: forms.get(word[0], word[0].capitalize()), html.unescape(line))
    text = re.sub(r" (?=[.,;:!?)])|(?<=\() ", "", text)
    return text[:1].upper() + text[1:]


def best(data: Data, minutes: float = 44, threads: int = 2) -> Iterator[Figures]:
    """Train `multi30k-best` on the tokenised captions, and score it on test2016."""
    tokenised = data / "multi30k/tokenised"
    settings = {"data.train": tokenised / "train", "data.valid": tokenised / "val"}
    limits = {"data.test": None, "train.max_minutes": minutes}
    run = train(empty_folder("best"), "multi30k-best", {**settings, **limits}, threads)

    test = Bitext.from_files(tokenised / "test2016")
    found = translate(run.folder, test.sources, threads).value
    bleu = sacrebleu.corpus_bleu(found, [test.references], tokenize="none", force=True).score
    forms = usual_forms(lines_of(data / f"{MULTI30K.train}.de"))
    cased = Bitext.from_files(data / MULTI30K.test).bleu([recase(line, forms) for line in found])
    values = {"epochs": f"{run.result['epochs']:.1f}", "tokenised BLEU": f"{bleu:.2f}"}
    yield Figures("best", {"minutes": f"{minutes:g}"}, values | {"cased BLEU": f"{cased:.2f}"})
