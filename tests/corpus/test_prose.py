"""Prose and its translation, from the files to the pairs."""

import lzma
import random
import textwrap
from pathlib import Path

import pytest

import mtrain
from mtrain.corpus.reading import read_rows
from tests.archives import ARCHIVES
from tests.stories import document, sentence, story


@pytest.fixture
def aligned(write_files):
    def run(ending, source, target, language="de", **options):
        write_files({f"a.{ending}": source, f"b.{ending}": target})
        languages = {"source_lang": "en", "target_lang": language}
        links = mtrain.align(f"a.{ending}", f"b.{ending}", **languages, **options)
        return [each for each in links if each.kept]

    return run


def texts(links):
    return [(each.source, each.target) for each in links]


@pytest.mark.parametrize("language", ["de", "zh", "am"])
@pytest.mark.parametrize("format", ["md", "mdx", "html", "srt", "vtt", "txt", *ARCHIVES])
def test_the_translation_may_be_older_than_its_source(aligned, format, language):
    generator = random.Random(format + language)
    whole = story(20, generator.random())
    changed = generator.sample(whole[::3], 5)
    new, old = ([x for x in whole if x not in lacking] for lacking in (changed[:2], changed[2:]))
    links = aligned(format, document(new, "en", format), document(old, language, format), language)
    shared = [each for own in new if own in old for each in own]
    expected = {(sentence(each, "en"), sentence(each, language)) for each in shared}
    assert set(texts(links)) == expected
    if format not in ARCHIVES:
        sources, targets = (Path(f"{x}.{format}").read_text("utf-8").split("\n") for x in "ab")
        for each in links:
            assert each.source in " ".join(sources[n - 1] for n in each.source_lines)
            assert each.target in "".join(targets[n - 1] for n in each.target_lines)


@pytest.mark.parametrize("languages", [("en", "th"), ("th", "en")])
def test_without_signs_for_them_the_ends_of_sentences_are_found(write_files, rows, languages):
    whole = story(15, seed=1)
    write_files(
        {"x/en.md": document(whole, "en", "md"), "x/th.md": document(whole[1:], "th", "md")}
    )
    found = {row[:2] for row in rows("x", languages=" ".join(languages)) if row.is_usable}
    parts = (own[a:b] for own in whole[1:] for b in range(4) for a in range(b))
    right = {
        tuple(" ".join(sentence(x, side) for x in part) for side in languages) for part in parts
    }
    assert found <= right and len(found) > 25
    memory = {row[:2] for row in read_rows(Path("x"), "memory", languages)}
    for own in whole[1:]:
        assert tuple(document([own], side, "md").strip() for side in languages) in memory


def test_real_thai_paragraphs_are_cut_only_between_sentences(aligned, real_data):
    english = (real_data / "ntrex/newstest2019-src.eng.txt").read_text("utf-8").split("\n")
    thai = lzma.decompress((real_data / "ntrex/more/newstest2019-ref.tha.txt.xz").read_bytes())
    sides = english[:200], thai.decode().split("\n")[:200]
    pages = ("\n\n".join(" ".join(x[n : n + 4]) for n in range(0, 200, 4)) for x in sides)
    found = texts(aligned("txt", *pages, "th"))
    spans = [slice(start, start + size) for start in range(200) for size in range(1, 5)]
    right = {tuple(" ".join(" ".join(x[span]).split()) for x in sides) for span in spans}
    plain = [tuple(" ".join(text.split()) for text in pair) for pair in found]
    assert len(found) > 80 and sum(pair in right for pair in plain) > 0.9 * len(found)


def test_markup_means_the_same_on_both_sides_and_code_is_no_pair(aligned):
    source = (
        "import {Tip} from './tip'\n\n# Menus[[menus]]\n\n<Tip kind={{a: 'b c'}}\n  x='y'>\n\n"
        "Press `Enter` in the\n**menu** of [Acme 3](en/a).\n\n</Tip>\n\n```sh\n# list it\n```\n"
    )
    target = "# Menüs\n\nIm **Menü** von [Acme 3](de/a) *nun* `Enter` drücken.\n"
    target += "\n```sh\n# zeig es\n```\n"
    heading, paragraph = aligned("mdx", source, target)
    assert texts([heading, paragraph]) == [
        ("Menus", "Menüs"),
        (
            "Press {#1} in the <g2>menu</g2> of <g3>Acme 3</g3>.",
            "Im <g2>Menü</g2> von <g3>Acme 3</g3> nun {#1} drücken.",
        ),
    ]
    assert (paragraph.source_lines, paragraph.target_lines) == ([8, 9], [3])


def test_times_decide_where_words_do_not_and_a_sentence_may_span_cues(aligned):
    def cues(*timed):
        cue = "{0}\n00:00:{0},000 --> 00:00:{1},000\n{2}\n"
        return "\n".join(cue.format(*each) for each in timed)

    source = cues((10, 11, "Yes."), (20, 21, "Why."), (30, 32, "We go"), (32, 34, "home now."))
    target = cues((20, 21, "Wozu."), (30, 34, "Wir gehen jetzt heim."))
    assert texts(aligned("srt", source, target)) == [
        ("Why.", "Wozu."),
        ("We go home now.", "Wir gehen jetzt heim."),
    ]


def test_wrapped_lines_are_joined_unless_each_line_is_a_sentence(aligned):
    whole = story(12, seed=2)
    source, target = (document(whole, language, "txt") for language in ("en", "de"))
    wrapped = "\n".join(textwrap.fill(line, 60) for line in source.split("\n"))
    expected = [(sentence(x, "en"), sentence(x, "de")) for own in whole for x in own]
    assert texts(aligned("txt", wrapped, target)) == expected
    lines = list(zip(*(text.strip().split("\n\n") for text in (source, target)), strict=True))
    assert texts(aligned("txt", source, target, split_sentences=False)) == lines


def test_what_the_translator_has_not_reached_is_left_out(aligned):
    whole = story(10, seed=3)
    target = document(whole[:6], "de", "md") + "\n" + document(whole[6:], "en", "md")
    links = aligned("md", document(whole, "en", "md"), target)
    assert [x.target for x in links] == [sentence(x, "de") for own in whole[:6] for x in own]


def test_long_texts_are_unrelated_unless_they_share_a_part(aligned, real_data):
    source, target = (
        (real_data / f"multi30k/val.{x}").read_text("utf-8").split("\n") for x in ("en", "de")
    )
    assert aligned("txt", "\n".join(source[:400]), "\n".join(target[500:900])) == []
    shared = texts(aligned("txt", "\n".join(source[:400]), "\n".join(target[200:600])))
    right = set(shared) & set(zip(source, target, strict=True))
    assert len(right) > 180 and len(shared) < 1.1 * len(right)


def test_a_short_new_paragraph_is_not_taken_into_the_link_before_it(aligned):
    whole = story(15, seed=0)
    source = document(whole, "en", "md") + "\nThis is new!\n"
    links = aligned("md", source, document(whole, "de", "md"))
    assert len(links) >= 30 and not any("new" in each.source for each in links)


def test_a_sound_that_only_one_side_describes_is_in_no_pair(aligned):
    cue = "{0}\n00:00:{0},000 --> 00:00:{0},900\n{1}\n\n".format
    source = cue(10, "Who are you?") + cue(20, "[door creaks]") + cue(30, "[thunder]")
    target = cue(10, "Wer bist du?") + cue(20, "Komm doch rein.") + cue(30, "[Donner]")
    found = texts(aligned("srt", source, target))
    assert found == [("Who are you?", "Wer bist du?"), ("[thunder]", "[Donner]")]
