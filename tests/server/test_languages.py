"""The language codes that a server lists and accepts."""

import json
import shutil

import pytest
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES as NLLB

import mtrain
from mtrain import InputError
from mtrain.engines.loading import find_models
from mtrain.server.detection import Detector
from mtrain.server.offers import choose_directions, load_directions
from tests.families import renamed


def served(*folders, source=None, target=None):
    models = [find_models([each], device="cpu", threads=1) for each in folders]
    given = {"glossary": None, "memory": None, "beam": 1, "max_length": 3}
    return load_directions(choose_directions(models, source, target), given)


def own_codes(directions, source, target):
    return directions.find(source, target).pipeline.engine.card.languages


def offered_by_weblate(code, listed):
    """It tries its own code with hyphens, and then ever shorter forms of it."""
    parts = code.split("_")
    forms = ("-".join(parts[:count]) for count in range(len(parts), 0, -1))
    return next((each for each in forms if each in listed), None)


@pytest.fixture(scope="module")
def nllb(saved):
    return served(saved("nllb"), source="en")


@pytest.fixture
def marian(saved, tmp_path):
    def named(source, target="en", family="marian"):
        folder = tmp_path / f"{source}-{target}"
        return renamed(saved(family), folder, source_lang=source, target_lang=target)

    return named


def test_weblate_finds_nllbs_languages(nllb):
    pairs = """ar=arb_Arab ko=kor_Hang ja=jpn_Jpan zh_Hans=zho_Hans zh_Hant=zho_Hant nb_NO=nob_Latn
    nn=nno_Latn pt_BR=por_Latn fa=pes_Arab sr=srp_Cyrl ms=zsm_Latn sw=swh_Latn ps=pbt_Arab"""
    for code, own in (each.split("=") for each in pairs.split()):
        assert own_codes(nllb, "en", offered_by_weblate(code, nllb.codes)).target == own


def test_each_of_nllbs_languages_is_reached_by_its_listed_code_and_by_its_own(nllb):
    others = [each for each in NLLB if each != "eng_Latn"]
    assert [own_codes(nllb, "en", each).target for each in nllb.targets_of("en")] == others
    assert [own_codes(nllb, "eng_Latn", each).target for each in others] == others


def test_libretranslates_own_codes(nllb):
    found = [own_codes(nllb, "en", each).target for each in ("zh", "zt", "ZT", "pb", "nb", "tl")]
    assert found == ["zho_Hans", "zho_Hant", "zho_Hant", "por_Latn", "nob_Latn", "tgl_Latn"]
    assert nllb.sources_for("zt") == ["en"]


def test_a_short_listed_code_does_not_pass_off_another_script(nllb):
    with pytest.raises(InputError, match="does not translate en to sr-Latn"):
        nllb.find("en", "sr-Latn")


@pytest.mark.parametrize(("own", "code"), [("no", "nb_NO"), ("zh_CN", "zh_Hans"), ("eng", "en")])
def test_weblate_finds_a_language_under_its_own_name(marian, own, code):
    directions = served(marian("de", own))
    assert own_codes(directions, "de", offered_by_weblate(code, directions.codes)).target == own


@pytest.mark.parametrize(
    ("group", "listed", "rare", "foreign"),
    [
        ("ROMANCE", ["fr", "es", "ro"], "lld", "ja"),
        ("gem", ["de", "nb", "is"], "nds", "fr"),
        ("da+fo+is", ["da", "is"], "da-DK", "fr"),
        ("nor", ["nb", "nn"], "no", "sv"),
        ("hbs", ["hr", "sr", "bs"], "sr-Latn", "hsb"),
        ("mul", ["fr", "ja", "zh"], "ceb", "nonsense"),
    ],
)
def test_a_model_that_reads_a_group(marian, group, listed, rare, foreign):
    directions = served(marian(group))
    assert set(listed) < set(directions.codes) and not {group, "und"} & set(directions.codes)
    assert [own_codes(directions, each, "en").source for each in listed] == listed
    assert directions.find(rare, "en") and directions.find("en", "en") is None
    with pytest.raises(InputError, match=f"does not translate {foreign} to en"):
        directions.find(foreign, "en")


def test_auto_names_a_member_of_the_group(marian):
    detector = Detector(served(marian("ROMANCE")))
    texts = {
        "fr": "Les enfants français jouent le dimanche.",
        "it": "I bambini giocano nella piazza.",
    }
    assert {detector.source_of(text, "en").language: text for text in texts.values()} == texts


def test_a_model_for_the_language_itself_comes_before_one_for_its_group(marian):
    directions = served(marian("ROMANCE"), marian("fr"))
    names = [directions.find(x, "en").pipeline.engine.card.origin.name for x in ("fr-CA", "es")]
    assert names == ["fr-en", "ROMANCE-en"]


def test_a_model_from_scratch_under_other_codes(trained_run, tmp_path):
    def with_source(code):
        card = shutil.copytree(trained_run / "model", tmp_path / code) / "model.json"
        card.write_text(json.dumps(json.loads(card.read_bytes()) | {"source_lang": code}))
        return card.parent

    assert find_models([group := with_source("nor")]).towards("nn", "de")
    assert served(group).codes == ["nb", "de", "nn"]
    detectors = [Detector(served(with_source(code))) for code in ("no", "nb")]
    listed, plain = (each.detect("three eight seven", ["de", "nb"]) for each in detectors)
    assert listed == plain


def test_one_source_of_a_group_is_served_alone(marian):
    directions = served(marian("ROMANCE", "gem", "marian-multi"), source="fr")
    assert directions.codes == ["fr", "de", "nl", "sv"]
    with pytest.raises(InputError):
        directions.find("es", "de")


@pytest.mark.parametrize("format", ["ctranslate2", "transformers"])
def test_an_export_still_knows_its_group(marian, tmp_path, format):
    folder = marian("ROMANCE")
    exported = mtrain.export(folder, tmp_path / "out", format=format)
    assert served(exported).codes == served(folder).codes


def test_a_model_with_too_many_directions_serves_the_one_it_was_exported_for(saved, tmp_path):
    with pytest.raises(InputError, match="at most 500 are served"):
        served(saved("madlad"))
    export = mtrain.export(saved("madlad"), tmp_path / "out", source_lang="en", target_lang="de")
    assert list(served(export).all) == [("en", "de")]
