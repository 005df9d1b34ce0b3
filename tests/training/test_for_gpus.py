"""What keeps a GPU busy. Most of it can be checked without one."""

import copy
import inspect
import multiprocessing
import subprocess
import sys
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array
from torch.nn import functional
from torch.nn.attention import varlen
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

import mtrain
from mtrain.config.schema import ModelConfig, TrainConfig
from mtrain.corpus.encoded import EncodedPairs
from mtrain.devices import Workers, torch_threads
from mtrain.model import sparse
from mtrain.storage.checkpoints import Checkpoints
from mtrain.training import hardware
from mtrain.training.gradients import micro_tokens_for
from mtrain.training.guided_alignment import Guide, learn_subword_table
from mtrain.training.hardware import Runtime, has_varlen_attention
from mtrain.training.letter_ngrams import NgramOptimizer
from mtrain.training.loader import MicroBatch
from mtrain.training.loss import Loss
from mtrain.training.prefetch import map_in_processes
from mtrain.training.sampled_softmax import CandidateSampler
from mtrain.training.trainer import Trainer

CPU = torch.device("cpu")
DRAW = np.random.default_rng(0)
PAIRS = EncodedPairs.of(
    [[DRAW.integers(2, 23, DRAW.integers(1, 20)).tolist() for _ in range(2)] for _ in range(15)]
)
PATTERN = {"band": 1, "global": 1, "random": 2}

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only there are loaders forked")
pytestmark = pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")


class CopiesToTheHost(TorchFunctionMode):
    """On a CPU, these methods run no operator."""

    def __init__(self, waits):
        super().__init__()
        self.waits = waits

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function.__name__ in ("tolist", "numpy", "cpu", "__array__"):
            self.waits[function.__name__] += 1
        return function(*args, **kwargs or {})


class OperatorsThatWait(TorchDispatchMode):
    """Those whose result is a number for Python, or has a shape that depends on the values."""

    def __init__(self, waits):
        super().__init__()
        self.waits = waits

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        waits = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & {*operator.tags}
        if operator is torch.ops.aten.index.Tensor:
            waits = any(each is not None and each.dtype == torch.bool for each in args[1])
        if waits:
            self.waits[str(operator)] += 1
        return operator(*args, **kwargs or {})


def count_waits(work):
    waits = Counter()
    with CopiesToTheHost(waits), OperatorsThatWait(waits):
        work()
    return waits


def test_each_kind_of_wait_is_counted():
    x = torch.arange(3)
    kinds = [x.tolist, x.nonzero, x.unique, lambda: x[x > 0], lambda: bool(x[0]), lambda: int(x[0])]
    assert [count_waits(lambda each=each: each()).total() for each in kinds[1:]] == [1] * 5
    assert count_waits(lambda: x.tolist()).total() == 1
    assert not count_waits(lambda: x[x] + x.sum())


@pytest.mark.parametrize(
    ("shape", "settings"),
    [
        ({}, {"optimizer": "adamw"}),
        ({"positions": "rotary"}, {"consistency": 2, "average_decay": 0.9}),
        ({"positions": "relative"}, {}),
        ({"encoder_attention": PATTERN, "decoder_attention": PATTERN}, {}),
    ],
)
def test_a_training_step_waits_for_the_device_once(random_model, monkeypatch, shape, settings):
    monkeypatch.setattr(sparse, "TILES_FROM", 15)  # some micro-batches get tiles, and some masks
    model, config = (
        random_model(200, **shape).train(),
        TrainConfig(micro_batch_tokens=80, **settings),
    )
    runtime, sampler = Runtime(CPU, Workers(CPU, 1)), CandidateSampler([PAIRS], 200, 10)
    pairs = EncodedPairs.of([([*source, 0], [*target, 0]) for source, target in PAIRS.lists()])
    guide = Guide(learn_subword_table(pairs, seed=0), pairs, end=0, weight=0.3)
    ngrams = NgramOptimizer(model.embedding, csr_array(np.eye(200, 30)))
    trainer = Trainer(model, [1, 3], config, 0, runtime, torch.tensor([5]), sampler, guide, ngrams)
    with torch_threads(1):  # so that this thread does the work
        waits = count_waits(lambda: trainer.train_step(trainer.accumulator.pack(pairs), 1, 0.01, 1))
    assert waits == {"tolist": 1}


@pytest.mark.parametrize(("pattern", "times"), [({"band": 2}, 1), (PATTERN, 3)])
@pytest.mark.parametrize("tiles_from", [1, 512])
def test_layers_share_their_tiles_and_masks_unless_they_draw_keys(
    random_model, monkeypatch, pattern, times, tiles_from
):
    calls, spans = [], sparse.Pattern.spans
    monkeypatch.setattr(sparse.Pattern, "spans", lambda *args: calls.append(1) or spans(*args))
    monkeypatch.setattr(sparse, "TILES_FROM", tiles_from)
    model = random_model(encoder_layers=3, encoder_attention=pattern)
    batch = MicroBatch.pack(PAIRS, Runtime(CPU, Workers(CPU, 1)))
    Loss(model, [1], 0.1, torch.float32)(batch, consistency=2)
    assert len(calls) == times


def loss_and_gradients(model, device, precision, in_one_row):
    runtime = Runtime(device, Workers(device, 1), has_varlen_attention=in_one_row)
    loss = Loss(model, [1], 0.1, precision)(MicroBatch.pack(PAIRS, runtime))
    gradients = torch.autograd.grad(loss, list(model.parameters()))
    return loss, torch.cat([each.flatten() for each in gradients])


def test_one_row_gives_the_same_if_the_kernel_does_what_torch_documents(random_model, monkeypatch):
    signature = inspect.signature(varlen.varlen_attn)

    def by_sentence(*args, **kwargs):
        given = SimpleNamespace(**signature.bind(*args, **kwargs).arguments)
        assert given.cu_seq_q.dtype == given.cu_seq_k.dtype == torch.int32
        assert (given.max_q, given.max_k) == (
            given.cu_seq_q.diff().max(),
            given.cu_seq_k.diff().max(),
        )
        is_causal = {(-1, -1): False, (-1, 0): True}[given.window_size]
        sides = [
            (given.query, given.cu_seq_q),
            (given.key, given.cu_seq_k),
            (given.value, given.cu_seq_k),
        ]
        parts = [x.transpose(0, 1).split(ends.diff().tolist(), dim=1) for x, ends in sides]
        attend = functional.scaled_dot_product_attention
        results = [attend(*each, is_causal=is_causal) for each in zip(*parts, strict=True)]
        return torch.cat(results, dim=1).transpose(0, 1)

    monkeypatch.setattr(varlen, "varlen_attn", by_sentence)
    model = random_model(positions="rotary")
    both = (loss_and_gradients(model, CPU, torch.float32, each) for each in (True, False))
    torch.testing.assert_close(*both)


@pytest.mark.gpu
def test_flash_attention_agrees_with_the_masked_grid(random_model):
    device = torch.device("cuda:0")
    model = random_model(positions="rotary", norm="pre").float()
    if not has_varlen_attention(model.config, device, torch.bfloat16):
        pytest.skip("this GPU has no FlashAttention")
    loss, gradient = loss_and_gradients(
        copy.deepcopy(model).to(device), device, torch.bfloat16, True
    )
    expected_loss, expected = loss_and_gradients(model, CPU, torch.float32, False)
    assert loss.item() == pytest.approx(expected_loss.item(), rel=0.02)
    assert functional.cosine_similarity(gradient.cpu(), expected, dim=0) > 0.99


def test_a_larger_gpu_gets_larger_micro_batches(monkeypatch):
    def tokens(gigabytes):
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (gigabytes * 2**30, 2**40))
        return micro_tokens_for(ModelConfig(), torch.device("cuda:0"))

    assert 10_000 < tokens(8) < 20_000 < 100_000 < tokens(80)


@on_linux
def test_a_run_is_the_same_with_loading_processes_and_background_saves(project, monkeypatch):
    def train(name):
        keys = {"max_steps": 12, "save_every": 2, "validate_every": 3, "keep_checkpoints": 9}
        overrides = {f"train.{key}": value for key, value in keys.items()} | {"output_dir": name}
        run = mtrain.train(project, overrides=overrides).parent
        return {x.relative_to(run): x.read_bytes() for x in run.rglob("*.safetensors")}

    expected = train("plain")
    monkeypatch.setattr(hardware, "count_loaders", lambda *_: 2)
    monkeypatch.setattr(Runtime, "saves_in_background", True)
    assert train("busy") == expected and len(expected) > 12
    assert not multiprocessing.active_children()


def test_a_failed_background_save_ends_the_run_and_leaves_no_newer_model(project, monkeypatch):
    def no_room(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Runtime, "saves_in_background", True)
    monkeypatch.setattr(Checkpoints, "write", no_room)
    with pytest.raises((OSError, mtrain.RunError), match="No space left"):
        mtrain.train(project, overrides={"train.max_steps": 2, "output_dir": "run"})
    assert not list(project.parent.glob("run/model/*"))


@on_linux
def test_loading_goes_on_in_order_if_its_processes_are_ended():
    def large(number):  # too large for a pipe's buffer, so a process can die in the middle of it
        return bytes([number]) * 2**22

    with map_in_processes(large, iter(range(30)), 2) as results:
        for number in range(30):
            assert next(results) == large(number)
            for each in multiprocessing.active_children()[: number in (5, 12)]:
                each.terminate()
        assert not list(results)


@on_linux
def test_an_error_in_a_loading_process_reaches_the_run():
    with map_in_processes(lambda x: 6 // x, iter([2, 1, 0]), 2) as results:
        assert [next(results), next(results)] == [3, 6]
        with pytest.raises(ZeroDivisionError):
            next(results)


@on_linux
def test_loaders_keep_to_the_cores_and_are_not_started_from_a_pool(monkeypatch):
    gpu = torch.device("cuda:0")
    assert [hardware.count_loaders(gpu, cores) for cores in (1, 2, 64)] == [0, 2, 6]
    assert hardware.count_loaders(CPU, 64) == 0
    monkeypatch.setattr(multiprocessing, "current_process", lambda: SimpleNamespace(daemon=True))
    assert hardware.count_loaders(gpu, 64) == 0


@on_linux
def test_loading_processes_end_with_a_run_that_is_killed():
    program = """if True:
        import itertools, os
        from mtrain.training.prefetch import map_in_processes
        with map_in_processes(abs, itertools.count(-7), 2) as results:
            print(next(results), flush=True)
            os.kill(os.getpid(), 9)
    """
    # The output ends only when every process that shares it has ended.
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert (done.returncode, done.stdout) == (-9, b"7\n")
