import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from mtrain import Translator
from mtrain.devices import Workers, choose_device

CPU = torch.device("cpu")


@pytest.mark.parametrize(
    ("cores", "workers", "cores_each"),
    [(1, 1, 1), (2, 2, 1), (3, 3, 1), (5, 4, 1), (6, 3, 2), (7, 3, 2), (8, 4, 2), (11, 2, 5)],
)
def test_the_cores_are_shared_equally(cores, workers, cores_each):
    team, together = Workers(CPU, cores), threading.Barrier(workers, timeout=30)

    def count_own_threads(_):
        together.wait()
        return torch.get_num_threads()

    assert team.count == workers
    assert team.map(count_own_threads, range(workers)) == [cores_each] * workers


def test_a_mac_uses_mps_only_when_it_is_asked_to(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert (choose_device("auto"), choose_device("mps")) == (CPU, torch.device("mps"))


def test_one_worker_gets_all_the_cores():
    assert Workers(CPU, 7, at_most=1).map(lambda _: torch.get_num_threads(), [0]) == [7]


def test_threads_can_share_a_translator_and_torchs_settings_stay(aligned_model, monkeypatch):
    translator, changes = Translator.load(aligned_model, device="cpu", threads=2), []
    monkeypatch.setattr(torch, "set_num_threads", changes.append)
    jobs = [["one two."] * count for count in range(1, 9)]
    with ThreadPoolExecutor(4) as callers:
        found = list(callers.map(lambda lines: translator.translate(lines, batch_size=2), jobs))
    assert found == [["eins zwei."] * len(lines) for lines in jobs]
    assert not changes


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="it forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_workers_go_on_in_a_forked_process():
    workers = Workers(CPU, 2)
    child = multiprocessing.get_context("fork").Process(target=workers.map, args=(abs, [1, 2]))
    child.start()
    child.join(timeout=30)
    exit_code = child.exitcode
    child.kill()
    assert exit_code == 0
