import pytest

from mtrain.errors import InputError
from tests.evaluation.samples import (
    BLEU,
    BLEU_WITH_BOTH,
    OTHER_REFERENCES,
    REFERENCES,
    SOURCES,
    TRANSLATIONS,
)


def segments(lines):
    return [f'<seg id="{number}">{line}</seg>' for number, line in enumerate(lines, 1)]


def sgml(kind, lines, order=1):
    """Two documents, in each of which the ids start at 1."""
    documents = [
        "\n".join([f"<doc sysid=x docid={name}>", "<p>", *segments(part), "</p>", "</doc>"])
        for name, part in [("a", lines[:2]), ("b", lines[2:])]
    ]
    return "\n".join([f'<{kind} setid="toy" trglang="de">', *documents[::order], f"</{kind}>"])


def part(tag, lines, attributes='lang="de"'):
    return f"<{tag} {attributes}><p>{''.join(segments(lines))}</p></{tag}>"


def xml(*parts, more=""):
    return f'<?xml version="1.0"?>\n<dataset><doc id="a">{"".join(parts)}</doc>{more}</dataset>'


SOURCE = part("src", SOURCES, 'lang="en"')
REFERENCE = part("ref", REFERENCES)


@pytest.mark.parametrize(
    ("hypothesis", "reference"),
    [
        (sgml("tstset", TRANSLATIONS), sgml("refset", REFERENCES)),
        (sgml("tstset", TRANSLATIONS, order=-1), sgml("refset", REFERENCES)),
        (TRANSLATIONS, sgml("REFSET", REFERENCES).replace("seg", "SEG").replace("\n", "\r\n")),
        (sgml("tstset", TRANSLATIONS), REFERENCES),
        (TRANSLATIONS, f"<mteval><!-- <seg>no</seg> -->{sgml('refset', REFERENCES)}</mteval>"),
        (xml(SOURCE, part("hyp", TRANSLATIONS)), xml(SOURCE, REFERENCE)),
        (TRANSLATIONS, xml(SOURCE, REFERENCE, part("ref", SOURCES, 'lang="fr"'))),
        (TRANSLATIONS * 2, xml(SOURCE, REFERENCE, more=f'<doc id="b">{SOURCE}</doc>')),
        (TRANSLATIONS, xml(REFERENCE, more=f'<doc id="b" testsuite="x">{REFERENCE}</doc>')),
    ],
    ids=lambda text: len(text),
)
def test_only_the_segments_text_is_scored(score, hypothesis, reference):
    found = score({"out": hypothesis, "ref.gz": reference}, hypothesis="out", reference="ref.gz")
    assert (found.segments, found.bleu) == (3, BLEU)


def test_one_file_may_hold_everything(score):
    other = part("ref", OTHER_REFERENCES, 'lang="de" translator="B"')
    files = {"all.xml": xml(SOURCE, REFERENCE, other, part("hyp", TRANSLATIONS))}
    found = score(files, hypothesis="all.xml", reference="all.xml")
    assert found.bleu == BLEU_WITH_BOTH and found.warnings.segments == 0 and not found.notes


def test_entities_are_characters_and_bare_signs_are_text(score):
    written = ["AT&T &amp; Co &#228;ndern 1 < 2", "<![CDATA[a &amp; <b>]]>", "zwei\n  Zeilen"]
    files = {
        "ref": sgml("refset", written),
        "out": "AT&T & Co ändern 1 < 2\na &amp; <b>\nzwei Zeilen",
    }
    assert score(files, hypothesis="out", reference="ref").scores["chrf"].score == 100


@pytest.mark.parametrize(
    ("hypothesis", "reference", "message"),
    [
        (TRANSLATIONS[:2], sgml("refset", REFERENCES), r"SGML\) has 3 segments but out has 2"),
        (sgml("tstset", TRANSLATIONS[:2]), sgml("refset", REFERENCES), "no text for segment 1"),
        (TRANSLATIONS, sgml("refset", REFERENCES)[:-9], "ends before </refset>"),
        (TRANSLATIONS, sgml("refset", REFERENCES).replace("</seg>", "", 1), "line 4: not valid"),
        (TRANSLATIONS, xml(SOURCE), "is in en, not de"),
        (xml(SOURCE, REFERENCE), xml(SOURCE, REFERENCE), "has no <hyp> segment"),
        (
            xml(part("hyp", TRANSLATIONS, "system=a"), part("hyp", REFERENCES, "system=b")),
            xml(REFERENCE),
            "Give each system its own file",
        ),
    ],
    ids=lambda text: len(text),
)
def test_a_wrong_or_damaged_file_is_refused(score, hypothesis, reference, message):
    with pytest.raises(InputError, match=message):
        score({"out": hypothesis, "ref": reference}, hypothesis="out", reference="ref")
