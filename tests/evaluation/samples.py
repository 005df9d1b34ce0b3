"""A small test set, and the same texts in each format."""

import json

from sacrebleu import corpus_bleu

SOURCES = [
    "The ferry leaves the harbour at dawn.",
    "Two fishermen mend their old nets.",
    "Apples and pears are cheap this year.",
]
REFERENCES = [
    "Die Fähre verlässt den Hafen im Morgengrauen.",
    "Zwei Fischer flicken ihre alten Netze.",
    "Äpfel und Birnen sind in diesem Jahr billig.",
]
OTHER_REFERENCES = [
    "Bei Tagesanbruch legt die Fähre ab.",
    "Zwei Fischer reparieren ihre alten Netze.",
    "Dieses Jahr kosten Äpfel und Birnen wenig.",
]
TRANSLATIONS = [
    "Die Fähre verlässt den Hafen am Morgen.",
    "Zwei Fischer reparieren ihre alten Netze.",
    "Äpfel und Birnen sind dieses Jahr billig.",
]
PAIRS = list(zip(SOURCES, REFERENCES, strict=True))
TRANSLATED = list(zip(SOURCES, TRANSLATIONS, strict=True))
BLEU = corpus_bleu(TRANSLATIONS, [REFERENCES]).score
BLEU_WITH_BOTH = corpus_bleu(TRANSLATIONS, [REFERENCES, OTHER_REFERENCES]).score


def table(rows, separator="\t"):
    return [separator.join(row) for row in rows]


def jsonl(rows, languages=("en", "de")):
    return [json.dumps({"translation": dict(zip(languages, row, strict=True))}) for row in rows]


def tmx(rows, languages=("en", "de")):
    def unit(row):
        variants = zip(languages, row, strict=True)
        return "".join(f'<tuv xml:lang="{x}"><seg>{text}</seg></tuv>' for x, text in variants)

    return ["<tmx><body>", *(f"<tu>{unit(row)}</tu>" for row in rows), "</body></tmx>"]


def xliff(rows):
    units = (f"<trans-unit><source>{x}</source><target>{y}</target></trans-unit>" for x, y in rows)
    return ['<xliff><file source-language="fr" target-language="de">', *units, "</file></xliff>"]


def po(rows, flag=""):
    return [f'{flag}\nmsgid "{source}"\nmsgstr "{target}"\n' for source, target in rows]
