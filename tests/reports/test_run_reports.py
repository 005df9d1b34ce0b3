import json
import random
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from mtrain.reports import training as curves

HOSTILE = "<script>alert(1)</script><img src=http://localhost/x> one."


def test_the_page_shows_the_run_and_text_stays_text(cli, project, browser):
    Path("valid.en").write_text(HOSTILE + "\n")
    Path("valid.de").write_text("eins.\n")
    cli("train", project, "--set", "train.validate_every=4", "--set", "output_dir=<b>run")
    seen = browser(Path("<b>run/report.html"))
    assert not (seen.requests or seen.dialogs or seen.errors)
    text = seen.page.inner_text("body")
    assert all(part in text for part in (HOSTILE, "<b>run: en to de", "1,500", "Test set of 30"))
    drawn = seen.page.eval_on_selector_all("polyline", "all => all.map(l => l.points.length)")
    assert drawn == [3, 2, 2, 2, 3, 3]  # three log steps, of which two were validations


def test_tensorboard_reads_each_step_once(cli, project):
    for steps in (4, 8):
        cli(
            "train", project, "--set", "train.tensorboard=true", "--set", f"train.max_steps={steps}"
        )
    logged = EventAccumulator("run/tensorboard").Reload()
    records = list(map(json.loads, Path("run/metrics.jsonl").read_text().splitlines()))
    assert [each.step for each in logged.Scalars("train/loss")] == [2, 4, 6, 8]
    assert [each.value for each in logged.Scalars("valid/chrf")] == pytest.approx(
        [each["valid_chrf"] for each in records if "valid_chrf" in each]
    )


def test_a_missing_extra_is_named_before_training(refused, project, monkeypatch):
    monkeypatch.setattr("mtrain.reports.metrics_log.find_spec", lambda name: None)
    assert '".[tensorboard]"' in refused("train", project, "--set", "train.tensorboard=true")


@pytest.mark.parametrize("seed", range(20))
def test_any_curve_stays_inside_its_chart(seed):
    draw = random.Random(seed)
    scale = draw.choice([0, 10 ** draw.uniform(-9, 7)])
    steps = range(1, draw.choice([2, 30, 5000]))
    records = [{"step": step, "value": scale * draw.random()} for step in steps]
    chart = curves.chart("", {"some": "value", "none": "absent"}, records)
    assert 0 < len(chart.curves["some"]) <= curves.MAX_POINTS and not chart.curves["none"]
    assert all(0 <= x <= curves.WIDTH and 0 <= y <= curves.HEIGHT for x, y in chart.curves["some"])
    assert all(2 <= len(ticks) <= 7 for ticks in (chart.x_ticks, chart.y_ticks))
