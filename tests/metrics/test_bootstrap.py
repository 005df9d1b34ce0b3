import random
import tracemalloc

import numpy as np
import pytest
from sacrebleu import BLEU, CHRF, TER
from sacrebleu.significance import PairedTest

import mtrain
from mtrain.files import stream_lines, write_lines
from mtrain.metrics import bootstrap


def compare(folder, baseline, system, reference, **options):
    files = {"baseline": baseline, "hypothesis": system, "reference": reference}
    for name, lines in files.items():
        write_lines(folder / name, lines)
    paths = {name: folder / name for name in files}
    return mtrain.evaluate(**paths, target_lang="de", confidence=True, **options).results[0].scores


def noisy_copies(count, seed):
    """A reference and two systems that each get a fifth of its words wrong."""
    generator = random.Random(seed)
    rows = [generator.choices("abcdefgh", k=generator.randint(3, 12)) for _ in range(count)]
    return [
        [" ".join("x" if generator.random() < noise else word for word in row) for row in rows]
        for noise in (0.2, 0.2, 0)
    ]


def assert_agrees_with_sacrebleu(folder, baseline, system, reference, ter):
    metrics = {"bleu": BLEU(), "chrf": CHRF(), "chrf++": CHRF(word_order=2)}
    metrics |= {"ter": TER()} if ter else {}
    test = PairedTest([("a", baseline), ("b", system)], metrics, [reference], test_type="bs")
    signatures, wanted = test()
    found = compare(folder, baseline, system, reference, metric=list(metrics))
    for ours, name in zip(found.values(), signatures, strict=True):
        before, after = wanted[name]
        assert ours.p_value == pytest.approx(after.p_value, abs=0.003)
        assert ours.delta == pytest.approx(after.score - before.score)
        assert (ours.interval[1] - ours.interval[0]) / 2 == pytest.approx(after.ci, abs=0.001)
        assert ours.signature == str(signatures[name])
    return found


def test_made_up_systems_agree_with_sacrebleu(tmp_path):
    assert_agrees_with_sacrebleu(tmp_path, *noisy_copies(60, seed=0), ter=True)


def test_real_systems_agree_with_sacrebleu(tmp_path, real_data):
    folder = real_data / "wmt22/en-de"
    if not folder.is_dir():
        pytest.skip("MTRAIN_DATA has no wmt22/")
    names = ["hyp.Online-B", "hyp.JDExploreAcademy", "ref.A"]
    texts = [list(stream_lines(folder / f"{name}.de"))[:300] for name in names]
    found = assert_agrees_with_sacrebleu(tmp_path, *texts, ter=False)  # TER is slow
    assert 0.01 < found["bleu"].p_value < 0.5  # far from the ends, where agreeing is easy


@pytest.mark.parametrize("count", [1, 30])
def test_identical_systems_are_never_different(tmp_path, count):
    system, _, reference = noisy_copies(count, seed=1)
    scores = compare(tmp_path, system, system, reference, metric=["chrf++", "ter"])
    assert [(each.delta, each.p_value) for each in scores.values()] == [(0, 1)] * 4


def test_only_the_seed_decides_the_resamples(tmp_path, monkeypatch):
    texts = noisy_copies(30, seed=2)
    first = compare(tmp_path, *texts, seed=0)["bleu"]
    monkeypatch.setenv("SACREBLEU_SEED", "none")
    assert compare(tmp_path, *texts, seed=0)["bleu"] == first and "|seed:0|" in first.signature
    other = compare(tmp_path, *texts, seed=1)["bleu"]
    assert other.score == first.score and other.interval != first.interval


def test_resamples_are_not_kept(monkeypatch):
    monkeypatch.setattr(bootstrap, "RESAMPLES", 100)
    counts = np.ones((20_000, 10))
    tracemalloc.start()
    bootstrap.resample([{"bleu": counts}], seed=0)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < counts.nbytes  # the indices of all resamples would be ten times that
