"""The arithmetic of the comparison with the peers. They themselves are too slow to install here."""

import math

import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from mtrain.model.packing import pack
from mtrain.training import schedule
from scripts import processes
from scripts.peers import ceiling, clocked, comparison, race
from scripts.peers.comparison import bleu_figures, plan_runs, speed_figures
from scripts.peers.peer_marian import marks_in
from scripts.peers.trials import Shape


def test_the_cost_of_a_token_is_what_torch_counts_in_the_matrix_products(random_model):
    model, cpu = random_model(encoder_layers=3), torch.device("cpu")
    with FlopCounterMode(display=False) as counter:
        states = model(pack([[3] * 6], cpu), pack([[4] * 4], cpu))
        model.logits(states).sum().backward()
    counts = counter.get_flop_counts()["Global"]
    counted = counts[torch.ops.aten.mm] + counts[torch.ops.aten.addmm]
    assert 4 * ceiling.flops_a_target_token(Shape(3, 2, 16, 24), 23, 6 / 4) == counted


def test_the_lead_is_the_median_of_ratios_within_a_round_and_a_precision():
    def rounds(speeds, top=1000):
        return [{"tokens_per_second": x, "ceiling": top, "megabytes": x + 1} for x in speeds]

    runs = {
        ("mtrain", "float32"): rounds([300, 200, 900]),
        ("Eole", "float32"): rounds([100, 400, 600]),
        ("mtrain", "bfloat16"): rounds([5000] * 3, top=10_000),
    }
    assert [list(each.values.values()) for each in speed_figures(runs)] == [
        ["300", "300, 200, 900", "", "30%", "901 MB"],
        ["400", "100, 400, 600", "1.50", "40%", "601 MB"],
        ["5,000", "5,000, 5,000, 5,000", "", "50%", "5,001 MB"],
    ]


def test_a_row_gives_the_mean_and_every_seed():
    runs = [{"bleu": bleu, "epochs": 1.5, "speed": 200} for bleu in (30, 33)]
    values = bleu_figures({}, "float32", runs).values
    assert list(values.values()) == ["float32", "31.5", "30.00, 33.00", "1.5", "200"]


def test_a_stopped_benchmark_does_not_repeat_what_is_done(tmp_path, monkeypatch):
    for module in (comparison, processes):
        monkeypatch.setattr(module, "WORK", tmp_path)
    assert comparison.remembered("first", lambda folder: {"bleu": 1}) == {"bleu": 1}
    assert comparison.remembered("first", lambda folder: {"bleu": 2}) == {"bleu": 1}
    assert comparison.remembered("second", lambda folder: {"bleu": 3}) == {"bleu": 3}


def test_the_peers_get_mtrains_own_schedule():
    for share in ("WARMUP_SHARE", "DECAY_SHARE"):
        assert getattr(clocked, share) == getattr(schedule, share)


def test_the_seeds_of_mtrain_alternate_with_the_peers():
    runs = plan_runs(["mtrain", "A", "B"], seeds=2, peer_seeds=1)
    assert runs == [("mtrain", 1), ("A", 1), ("mtrain", 2), ("B", 1)]


@pytest.mark.parametrize(
    ("goal", "runs", "minutes"),
    [
        (25, [2, 5], "2.8"),
        (15, [1, 2, 5], "1.4"),
        (40, [2, 5, 10], "8.0"),
        (50, [2, 5, 10], "over 10"),
        (-5, [0.5, 1, 2, 5], "at most 0.5"),
    ],
)
def test_runs_are_added_until_two_enclose_the_goal(goal, runs, minutes):
    def bleu_after(minutes):
        return 10 + 10 * math.log2(minutes)

    curve = race.around(goal, {2: bleu_after(2), 5: bleu_after(5)}, bleu_after, 0.5, 15)
    assert list(curve) == runs
    assert race.minutes_to(goal, curve) == minutes


def test_marians_clock_starts_after_its_first_update():
    log = """
Ep. 1 : Up. 1 : Sen. 40 : Cost 8.80112553 : Time 4.48s : 214.35 words/s : gNorm 1.8767
Ep. 1 : Up. 2 : Sen. 140 : Cost 8.67447662 : Time 1.00s : 981.69 words/s : gNorm 2.4283
Ep. 1 : Up. 3 : Sen. 217 : Cost 8.77411461 : Time 0.50s : 1518.56 words/s : gNorm 2.2780
"""
    assert marks_in(log) == [(1, 982), (1.5, 982 + 759)]
