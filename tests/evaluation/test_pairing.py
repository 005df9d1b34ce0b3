import random

import pytest
from sacrebleu import corpus_bleu

from mtrain.errors import InputError
from tests.evaluation.samples import (
    BLEU,
    BLEU_WITH_BOTH,
    OTHER_REFERENCES,
    PAIRS,
    REFERENCES,
    SOURCES,
    TRANSLATED,
    TRANSLATIONS,
    jsonl,
    po,
    table,
    tmx,
)

UNFINISHED = po([("Draft", "Entwurf")], "#, fuzzy") + po([("New", "")]) + po(PAIRS)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("out", TRANSLATIONS),
        ("out", ["Neu", *TRANSLATIONS]),
        ("out", ["Entwurf", "Neu", *TRANSLATIONS, ""]),
        ("out.po", po(TRANSLATED[::-1], "#, fuzzy")),
        ("out.tmx", tmx([*TRANSLATED, ("More", "Mehr")])),
    ],
)
def test_only_the_usable_pairs_of_a_corpus_are_scored(score, name, content):
    found = score({"test.po": UNFINISHED, name: content}, hypothesis=name, reference="test.po")
    assert (found.segments, found.bleu) == (3, BLEU)
    assert "2 of 5 segments" in found.notes and "1 fuzzy, 1 empty" in found.notes


@pytest.mark.parametrize("seed", range(10))
def test_the_score_depends_on_neither_the_formats_nor_the_order(score, seed):
    chance, words = random.Random(seed), " ".join(REFERENCES).split()
    sources = [f"Sentence number {number}." for number in range(12)]
    sides = {name: [" ".join(chance.choices(words, k=9)) for _ in sources] for name in "hab"}
    files = {}
    for name, texts in sides.items():
        ending, write = chance.choice([("po", po), ("tmx", tmx), ("jsonl", jsonl), ("tsv", table)])
        rows = chance.sample(list(zip(sources, texts, strict=True)), k=len(sources))
        files[f"{name}.{ending}{chance.choice(['', '.gz'])}"] = write(rows)
    hypothesis, *references = files
    found = score(files, hypothesis=hypothesis, reference=references)
    assert found.bleu == corpus_bleu(sides["h"], [sides["a"], sides["b"]]).score


def test_each_repeat_of_a_source_is_a_segment(score):
    files = {"test.tsv": table(("Same", x) for x in REFERENCES)}
    files["out.tmx"] = tmx(("Same", x) for x in TRANSLATIONS)
    assert score(files, hypothesis="out.tmx", reference="test.tsv").bleu == BLEU


def test_plain_lines_and_corpora_can_be_mixed(score):
    others = list(zip(SOURCES, OTHER_REFERENCES, strict=True))
    files = {"src": SOURCES, "a": REFERENCES, "b.po": po(others[::-1]), "out.po": po(TRANSLATED)}
    found = score(files, source="src", reference=["a", "b.po"], hypothesis="out.po")
    assert found.bleu == BLEU_WITH_BOTH


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("out", TRANSLATIONS[:2], "5 segments, 3 of them usable, but out has 2"),
        ("out", TRANSLATIONS * 2, "but out has 6"),
        ("out.po", po(TRANSLATED[:2]), 'out.po has no text for the source "Apples'),
        ("out.jsonl", jsonl([(SOURCES[0], "\ud800")]), "The ferry .* row is malformed"),
    ],
)
def test_a_missing_or_extra_translation_is_refused(score, name, content, message):
    with pytest.raises(InputError, match=message):
        score({"test.po": UNFINISHED, name: content}, hypothesis=name, reference="test.po")


def test_the_reference_of_another_test_set_is_refused(score):
    files = {"a.po": po(PAIRS), "b.po": po([("More", "Mehr")]), "out": TRANSLATIONS}
    with pytest.raises(InputError, match=r'b\.po has the source "More", but a\.po does not'):
        score(files, hypothesis="out", reference=["a.po", "b.po"])


@pytest.mark.parametrize("name", ["both.de", "both.txt"])
def test_tabs_divide_references(score, name):
    both = table(zip(REFERENCES, OTHER_REFERENCES, strict=True))
    files = {"src": SOURCES, name: both, "out": TRANSLATIONS}
    found = score(files, source="src", hypothesis="out", reference=name)
    assert found.bleu == BLEU_WITH_BOTH and "read as 2 references" in found.notes


@pytest.mark.parametrize(
    "lines",
    [
        [f"{number}\t{line}" for number, line in enumerate(REFERENCES)],
        [f"{REFERENCES[0]}\t{OTHER_REFERENCES[0]}", *REFERENCES[1:]],
    ],
)
def test_other_tabs_are_text_and_get_a_warning(score, lines):
    found = score({"ref": lines, "out": TRANSLATIONS}, hypothesis="out", reference="ref")
    assert found.bleu == corpus_bleu(TRANSLATIONS, [lines]).score and "a tab inside" in found.notes
