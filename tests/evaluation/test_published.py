import csv

import pytest

import mtrain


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
