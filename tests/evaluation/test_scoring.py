import csv
import shutil
from pathlib import Path

import pytest

import mtrain


@pytest.fixture
def run(texts, trained_run):
    shutil.copytree(trained_run, "run")


def test_a_model_is_its_own_baseline_under_another_name(run, loads):
    evaluation = mtrain.evaluate(ckpt="run", baseline="run/model", max_drop=0, max_length=3)
    score = evaluation.results[0].scores["bleu"]
    assert evaluation.passed and (score.delta, score.p_value) == (0, 1) and len(loads) == 1


def test_kept_translations_are_translates_and_serve_as_a_baseline(cli, run):
    shutil.copytree("run", "runs/b")
    arguments = "--ckpt run --ckpt runs/b --max-length 3 --output {test_set}.{system}.de"
    assert cli("evaluate", *arguments.split(), "--min-bleu", 99).code == 1
    wanted = cli("translate", "--ckpt", "run", "--max-length", 3, "--input", "run/data/test.en").out
    kept = [Path(name).read_text("utf-8") for name in ("test.run.de", "test.runs-b.de")]
    assert kept == [wanted] * 2
    (result,) = mtrain.evaluate(ckpt="run", baseline="test.run.de").results
    assert result.scores["bleu"].delta > 10 and result.scores["bleu"].p_value < 0.01


def test_a_file_against_a_model_which_gives_the_language(run):
    files = {"source": "src", "reference": "ref", "beam": 1}
    (alone,) = mtrain.evaluate(ckpt="run", **files).results
    (result,) = mtrain.evaluate(hypothesis="bad", baseline="run", **files).results
    found = result.scores["chrf"]
    assert found.delta == pytest.approx(found.score - alone.scores["chrf"].score)


@pytest.mark.parametrize("language", ["de", "zh"])
@pytest.mark.parametrize(("kind", "references"), [("A", "A"), ("all", "AB")])
def test_the_published_wmt22_scores(real_data, language, kind, references):
    folder = real_data / "wmt22" / f"en-{language}"
    if not folder.is_dir():
        pytest.skip("MTRAIN_DATA has no wmt22/")
    with (folder.parent / "published.tsv").open() as table:
        published = {
            (row["system"], row["metric"]): float(row["published"])
            for row in csv.DictReader(table, delimiter="\t")
            if row["pair"] == folder.name and row["metric"].endswith(f"-{kind}")
        }
    systems = sorted({system for system, _ in published})
    evaluation = mtrain.evaluate(
        hypothesis=[folder / f"hyp.{system}.{language}" for system in systems],
        reference=[folder / f"ref.{name}.{language}" for name in references],
        target_lang=language,
    )
    found = {
        (system, f"{metric}-{kind}"): each.score
        for system, result in zip(systems, evaluation.results, strict=True)
        for metric, each in result.scores.items()
    }
    assert len(found) == 8 and found == pytest.approx(published, abs=0.01)
