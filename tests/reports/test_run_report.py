import random
from pathlib import Path

import pytest

from mtrain.batches.prepare import prepare_data
from mtrain.config.parsing import load_config
from mtrain.reports.charts import HEIGHT, MAX_POINTS, WIDTH, make_chart
from mtrain.reports.run_summary import describe_data, describe_run
from tests.reports.readability import faults_of

HOSTILE = "<script>alert(1)</script><img src=http://localhost/x> one."


def test_the_reports_show_pairs_counts_lengths_and_what_is_dropped(project):
    sources = ["one", "one two", "a b c", "one two three", "one", "one two one two", "long " * 300]
    targets = ["eins", "eins zwei", "a b c", "drei", "eins", "vier", "lang " * 300]
    for language, lines in [("en", sources), ("de", targets)]:
        Path(f"few.{language}").write_text("\n".join(lines))
    corpus = {"source": "few.en", "target": "few.de", "weight": 2}
    valid = {"source": "few.de", "target": "few.en"}
    overrides = {"data.train": corpus, "data.valid": valid, "data.test": None, "data.clean": True}
    config = load_config(project, overrides)
    data = prepare_data(config, Path("cache"), lambda event: None)

    lines = [" ".join(line.split()) for line in describe_data(config, data).splitlines()]
    assert lines[:4] == ["First pairs, as read", "few.en, line 1", "en one", "de eins"]
    assert {"train valid", "read 7 7", "duplicate 1 0", "too_long 1 0", "kept 4 7"} <= set(lines)
    assert {"shortest median 90% 99% longest", "en 1 3 4 4 4", "de 1 1 2 2 2"} <= set(lines)
    assert lines[lines.index("Dropped as duplicate (1 of 1)") + 1] == "few.en, line 5"
    assert f"en {'long ' * 40}…" in lines

    summary = describe_run(config, data, "a model")
    assert "4 pairs of 7 (1 untranslated, 1 duplicate, 1 too long)" in summary
    assert "4 pairs × 2" in summary


def test_the_page_shows_the_run_and_text_stays_text(cli, project, browser):
    Path("valid.en").write_text(HOSTILE + "\n")
    Path("valid.de").write_text("eins.\n")
    cli("train", project, "--set", "train.validate_every=4", "--set", "output_dir=<b>run")
    seen = browser(Path("<b>run/report.html"))
    assert not (seen.requests or seen.dialogs or seen.errors)
    text = seen.page.inner_text("body")
    assert all(part in text for part in (HOSTILE, "<b>run: en to de", "1,500", "Test set of 30"))
    assert "valid.en (data.valid) has characters that training lacks" in text
    assert "train.de" in seen.page.inner_text("table.spelling")
    drawn = seen.page.eval_on_selector_all("polyline", "all => all.map(l => l.points.length)")
    assert drawn == [2, 2, 2, 2, 3, 3, 3]  # three log steps, of which two were validations
    assert not faults_of(seen.page)


@pytest.mark.parametrize("seed", range(20))
def test_any_curve_stays_inside_its_chart(seed):
    draw = random.Random(seed)
    scale = draw.choice([0, 10 ** draw.uniform(-9, 7)])
    steps = range(1, draw.choice([2, 30, 5000]))
    records = [{"step": step, "value": scale * draw.random()} for step in steps]
    chart = make_chart("", {"some": "value", "none": "absent"}, records)
    assert 0 < len(chart.curves["some"]) <= MAX_POINTS and not chart.curves["none"]
    assert all(0 <= x <= WIDTH and 0 <= y <= HEIGHT for x, y in chart.curves["some"])
    assert all(2 <= len(ticks) <= 7 for ticks in (chart.x_ticks, chart.y_ticks))


def test_each_row_is_labelled_with_its_own_languages(project):
    Path("other.es").write_text("La noche es fría.\nSolo.\n")
    Path("other.de").write_text("Die Nacht ist kalt.\n\n")
    train = ["train", {"path": "other", "source_lang": "es"}]
    config = load_config(project, {"data.train": train, "data.clean": True})
    report = describe_data(config, prepare_data(config, Path("cache"), lambda event: None))
    assert "es  La noche es fría." in report and "es  Solo." in report
    assert "other.es (es, train): . í" in report
