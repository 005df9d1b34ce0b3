import pytest

from mtrain import files
from mtrain.config.corpora import PathCorpus
from mtrain.formats import xml_units


def xliff(body, languages='source-language="en" target-language="de"'):
    return f"<xliff><file {languages}><body>{body}</body></file></xliff>"


def unit(source, target, attributes="", state=""):
    return (
        f"<trans-unit {attributes}><source>{source}</source>"
        f"<target {state}>{target}</target></trans-unit>"
    )


def test_xliff_1(pairs):
    first, second = '<mrk mtype="seg" mid="1">', '<mrk mtype="seg" mid="2">'
    units = [
        unit('A <g id="1">big</g> dog<x id="2"/>', "Ein <bx/>großer<ex/> <ph>&lt;i></ph>Hund"),
        "<trans-unit><source>cat</source><alt-trans><target>Kater</target></alt-trans></trans-unit>",
        unit("copy", "copy", state='state="needs-translation"'),
        unit("none", "", state='state="new"'),
        unit("seen", "gesehen", state='state="needs-review-translation"'),
        '<group translate="no">' + unit("a", "b") + unit("c", "d", 'translate="yes"') + "</group>",
        f"<trans-unit><source>Go. Stop.</source><seg-source>{first}Go.</mrk> {second}Stop.</mrk>"
        f"</seg-source><target>{second}Halt.</mrk> {first}Geh.</mrk></target></trans-unit>",
        f"<trans-unit><source>Go. Stop.</source><seg-source>{first}Go.</mrk> {second}Stop.</mrk>"
        "</seg-source><target>Geh und halt.</target></trans-unit>",
    ]
    assert pairs("a.xlf", xliff("".join(units))) == [
        ("A big dog", "Ein großer Hund"),
        ("cat", ""),
        ("copy", "copy", "fuzzy"),
        ("none", ""),
        ("seen", "gesehen"),
        ("a", "b", "untranslatable"),
        ("c", "d"),
        ("Go.", "Geh."),
        ("Stop.", "Halt."),
        ("Go. Stop.", "Geh und halt."),
    ]


def test_xliff_2(pairs):
    text = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="de"
      xmlns:mtc="urn:oasis:names:tc:xliff:matches:2.0"><file><group><unit>
      <mtc:matches><mtc:match><source>no</source><target>nein</target></mtc:match></mtc:matches>
      <originalData><data id="d">[code]</data></originalData>
      <segment><source><pc>Go</pc><ph dataRef="d"/>.</source>
        <target><sm/>Geh<em/>.</target></segment>
      <ignorable><source> </source></ignorable>
      <segment state="initial"><source>Stop.</source><target>Stop.</target></segment>
      <segment><source>Wait.</source></segment>
    </unit></group></file></xliff>"""
    assert pairs("a.xlf", text) == [("Go.", "Geh."), ("Stop.", "Stop.", "fuzzy"), ("Wait.", "")]


def test_each_file_of_an_xliff_has_its_own_direction(pairs, refusal):
    parts = [
        f'<file source-language="{one}" target-language="{other}">{unit(one, other)}</file>'
        for one, other in [("en", "fr"), ("de-DE", "EN"), ("en", "de")]
    ]
    found = pairs("a.xlf", f"<xliff>{''.join(parts)}</xliff>")
    assert found == [("en", "fr", "other_language"), ("EN", "de-DE"), ("en", "de")]
    message = refusal("a.xlf", f"<xliff>{parts[0]}</xliff>", "de en")
    assert "translates en into fr" in message and "columns: [target, source]" in message
    assert pairs("a.xlf", languages="de en", columns=["target", "source"]) == [("fr", "en")]


def test_an_xliff_in_another_language_or_under_another_extension_is_refused(refusal):
    french = xliff(unit("a", "b"), 'source-language="fr"')
    assert "translates fr into an unnamed" in refusal("a.xlf", french)
    assert "is not TMX: it starts with <xliff>" in refusal("a.tmx", french)


def test_units_that_were_read_are_forgotten(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "CHUNK_BYTES", 500)
    path = tmp_path / "a.xlf"
    path.write_text(xliff(f"<group>{unit('a', 'b')}</group>" * 500))
    units = xml_units.stream_units(PathCorpus(path=path), "xliff", ["trans-unit"])
    held = [len(list(each.getroottree().iter())) for each in units]
    assert len(held) == 500 and max(held) < 50


@pytest.mark.parametrize(
    ("attributes", "state", "problem"),
    [
        ('mq:status="ManuallyConfirmed"', "", None),
        ('mq:status="Proofread"', "", None),
        ('mq:status="Rejected"', "", "rejected"),
        ('mq:status="PreTranslated"', "", "unconfirmed"),
        ('mq:status="MachineTranslated"', "", "unconfirmed"),
        ('mq:status="PartiallyEdited"', "", "unconfirmed"),
        ("", 'state="needs-review-translation" state-qualifier="exact-match"', None),
        ("", 'state="needs-review-translation" state-qualifier="fuzzy-match"', "unconfirmed"),
        ("", 'state="translated" state-qualifier="leveraged-mt"', "unconfirmed"),
        ("", 'state-qualifier="mt-suggestion"', "unconfirmed"),
        ("", 'state="signed-off" state-qualifier="mt-suggestion"', None),
        ('approved="yes"', 'state-qualifier="fuzzy-match"', None),
        ("", 'state="translated" state-qualifier="rejected-grammar"', "rejected"),
    ],
)
def test_the_status_of_a_unit(rows, attributes, state, problem):
    text = xliff(unit("a", "b", f'xmlns:mq="MQXliff" {attributes}', state))
    assert [row.problem for row in rows("a.mqxliff", text)] == [problem]


def test_each_segment_of_trados_has_its_own_status(rows):
    statuses = {
        'conf="Translated" origin="mt"': None,
        'conf="ApprovedSignOff"': None,
        'conf="RejectedSignOff"': "rejected",
        'conf="Draft" origin="tm" percent="78"': "unconfirmed",
        'origin="nmt"': "unconfirmed",
        "": None,
    }
    marks = "".join(f'<mrk mtype="seg" mid="{n}_x0020_a">text</mrk>' for n in range(len(statuses)))
    segments = [f'<sdl:seg id="{n} a" {status}/>' for n, status in enumerate(statuses)]
    body = (
        f'<trans-unit xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0"><seg-source>{marks}'
        f"</seg-source><target>{marks}</target><sdl:seg-defs>{''.join(segments[::-1])}"
        "</sdl:seg-defs></trans-unit>"
    )
    assert [row.problem for row in rows("a.sdlxliff", xliff(body))] == list(statuses.values())


def test_the_substates_of_xliff_2(rows):
    states = ["translated x:mt", "final x:mt", "reviewed x:Rejected", "translated x:edited"]
    segment = (
        '<segment state="{}" subState="{}"><source>a</source><target>b&#xB;</target></segment>'
    )
    body = "".join(segment.format(*state.split()) for state in states)
    found = rows("a.xlf", f'<xliff srcLang="en" trgLang="de"><unit>{body}</unit></xliff>')
    assert [row.problem for row in found] == ["unconfirmed", None, "rejected", None]


def test_phrase_files_give_their_confirmed_units(pairs):
    units = [unit("dog", "Hund", f'xmlns:m="a" m:confirmed="{level}"') for level in (0, 1, 2)]
    found = pairs("a.mxliff", xliff("".join(units)))
    assert found == [("dog", "Hund", "unconfirmed"), ("dog", "Hund"), ("dog", "Hund")]
