import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from mtrain import Translator
from mtrain.devices import Workers, choose_device
from mtrain.errors import InputError, is_out_of_memory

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


def test_threads_can_share_a_translator_and_torchs_settings_stay(numbers_model, monkeypatch):
    translator, changes = Translator.load(numbers_model, device="cpu", threads=2), []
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


@pytest.fixture
def gpus(monkeypatch):
    def install(built, *capabilities):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(capabilities))
        monkeypatch.setattr(torch.cuda, "get_arch_list", built.split)
        monkeypatch.setattr(torch.cuda, "get_device_capability", capabilities.__getitem__)

    return install


@pytest.mark.parametrize(
    ("built", "capability", "expected"),
    [
        ("sm_75 sm_80 sm_90 sm_120 compute_120", (6, 1), "cpu"),  # a GTX 1080
        ("sm_75 sm_80 sm_90 sm_120 compute_120", (7, 0), "cpu"),
        ("sm_75 sm_80 sm_90 sm_120 compute_120", (8, 9), "cuda"),
        ("sm_75 sm_80 sm_90 sm_120 compute_120", (13, 0), "cuda"),
        ("sm_50 sm_80 sm_90", (12, 0), "cpu"),
        ("sm_90a compute_90a", (9, 0), "cuda"),
        ("sm_100a compute_100a", (10, 3), "cpu"),
        ("sm_100f", (10, 3), "cuda"),
        ("gfx90a gfx1100", (11, 0), "cuda"),
    ],
)
def test_auto_takes_only_a_gpu_that_torch_has_kernels_for(gpus, built, capability, expected):
    gpus(built, capability)
    assert choose_device("auto") == torch.device(expected)


def test_a_gpu_without_kernels_is_passed_over_or_refused(gpus, caplog):
    gpus("sm_80", (5, 2), (8, 6))
    assert choose_device("auto") == choose_device("cuda:1") == torch.device("cuda:1")
    assert "compute capability 5.2" in caplog.text
    with pytest.raises(InputError, match="no kernels for the GPU"):
        choose_device("cuda")


@pytest.mark.parametrize(
    "message",
    [
        "DefaultCPUAllocator: can't allocate memory: you tried to allocate 8 bytes.",
        "DefaultCPUAllocator: not enough memory: you tried to allocate 8 bytes.",  # Windows
        "bad allocation",  # Microsoft's C++ library
        "std::bad_alloc",
        "CUDA failed with error out of memory",
        "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`",
    ],
)
def test_each_way_to_say_that_memory_ran_out_is_known(message):
    assert is_out_of_memory(RuntimeError(message))
    assert not is_out_of_memory(RuntimeError("an illegal memory access was encountered"))
