"""The benchmark's arithmetic and reports. The peers themselves are too slow to install here."""

from argparse import Namespace
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from mtrain.model.packing import pack
from mtrain.training import schedule
from scripts.benchmark import ceiling, clocked, tables
from scripts.benchmark.__main__ import plan_runs
from scripts.benchmark.jobs import Shape
from scripts.benchmark.plot import plot
from scripts.benchmark.results import Quality, Results, Speed


@pytest.fixture
def results(tmp_path):
    written = Results(tmp_path / "results.jsonl")
    for number, (own, peer) in enumerate([(300, 100), (200, 400), (900, 600)], 1):
        written.add(Speed("mtrain", "float32", number, own, 1000, 50, 700 + number))
        written.add(Speed("Eole", "float32", number, peer, 1000, 50, 900))
        written.add(Speed("mtrain", "bfloat16", number, 5000, 10_000, 500, 800))
    for trainer, minutes, scores in [
        ("mtrain", 2, [30, 33]),
        ("mtrain", 10, [40]),
        ("Eole", 10, [21]),
    ]:
        for seed, bleu in enumerate(scores, 1):
            written.add(Quality(trainer, "float32", minutes, seed, bleu, 1.5, 200))
    return Results(tmp_path / "results.jsonl")


def test_the_cost_of_a_token_is_what_torch_counts_in_the_matrix_products(random_model):
    model, cpu = random_model(encoder_layers=3), torch.device("cpu")
    with FlopCounterMode(display=False) as counter:
        states = model(pack([[3] * 6], cpu), pack([[4] * 4], cpu))
        model.logits(states).sum().backward()
    counts = counter.get_flop_counts()["Global"]
    counted = counts[torch.ops.aten.mm] + counts[torch.ops.aten.addmm]
    assert 4 * ceiling.flops_a_target_token(Shape(3, 2, 16, 24), 23, 6 / 4) == counted


def test_the_lead_is_the_median_of_ratios_within_a_round_and_a_precision(results):
    assert tables.speed_table(results).splitlines()[2:] == [
        "| mtrain | float32 | 300 | 300, 200, 900 |  | 30% | 703 MB |",
        "| Eole | float32 | 400 | 100, 400, 600 | 1.50 | 40% | 900 MB |",
        "| mtrain | bfloat16 | 5,000 | 5,000, 5,000, 5,000 |  | 50% | 800 MB |",
    ]


def test_the_page_gives_every_seed_and_each_ceiling(results):
    page = tables.page(results, "val", threads=2)
    assert "| mtrain | float32 | 2 | 31.5 | 30.00, 33.00 | 1.5 | 200 |" in page
    assert "50 GFLOPS in float32 and 500 GFLOPS in bfloat16" in page


def test_the_plot_has_a_point_for_each_mean_at_its_height(results):
    circles = ElementTree.fromstring(plot(results)).findall("{*}circle")
    at_31_5, at_40, at_21 = (float(each.get("cy")) for each in circles)
    assert at_40 < at_21
    assert (at_21 - at_31_5) / (at_21 - at_40) == pytest.approx(10.5 / 19, abs=0.01)


def test_a_stopped_benchmark_knows_what_is_done(results):
    assert results.has_speed("Eole", "float32", 3) and not results.has_speed("Eole", "bfloat16", 3)
    assert results.has_quality("mtrain", 2, 2) and not results.has_quality("mtrain", 10, 2)


def test_the_peers_get_mtrains_own_schedule():
    for share in ("WARMUP_SHARE", "DECAY_SHARE"):
        assert getattr(clocked, share) == getattr(schedule, share)


def test_the_seeds_of_mtrain_alternate_with_the_peers_and_an_earlier_one_gets_twice_the_time():
    trainers = [SimpleNamespace(name=name) for name in ("mtrain", "A", "earlier mtrain")]
    options = Namespace(minutes=[5], seeds=2, peer_seeds=1)
    runs = [f"{who.name} {minutes} {seed}" for who, minutes, seed in plan_runs(trainers, options)]
    assert runs == [
        "mtrain 5 1",
        "A 5 1",
        "earlier mtrain 10 1",
        "mtrain 5 2",
        "earlier mtrain 10 2",
    ]


def test_each_corpus_has_a_table_of_its_own(results):
    results.add(Quality("mtrain", "float32", 2, 1, 12, 0.5, 90, "sorbian", 1))
    captions, sorbian = tables.page(results, "test", 2).split(
        "Upper Sorbian to German, on 1 thread"
    )
    assert "| 30.00, 33.00 |" in captions and "| 2 | 12.0 | 12.00 |" in sorbian
