import pytest
import torch

from mtrain.config.schema import Hardware, ModelConfig
from mtrain.devices import torch_threads
from mtrain.engines.pytorch import TorchEngine
from mtrain.system import allowed_cores
from mtrain.training.distributed import ProcessGroup
from mtrain.training.hardware import choose_runtime, warn_if_too_slow


@pytest.mark.parametrize(
    ("capabilities", "dim", "setting", "expected"),
    [
        ({"avx512_bf16": True}, 128, "auto", torch.bfloat16),
        ({"avx512_bf16": True}, 64, "auto", torch.float32),
        ({"avx512_bf16": True}, 128, "float32", torch.float32),
        ({"avx512_bf16": False}, 128, "auto", torch.float32),
        ({"neon": True, "bf16": True}, 128, "auto", torch.float32),
        ({}, 64, "bfloat16", torch.bfloat16),
    ],
)
def test_a_cpu_takes_bfloat16_only_where_it_pays(monkeypatch, capabilities, dim, setting, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: capabilities)
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    runtime = choose_runtime(
        Hardware(device="cpu"), setting, ModelConfig(dim=dim), 10, ProcessGroup()
    )
    assert runtime.precision == expected
    assert runtime.describe().endswith(", in bfloat16") == (expected == torch.bfloat16)


@pytest.mark.skipif(allowed_cores() < 2, reason="it needs two cores")
@pytest.mark.parametrize(
    ("dim", "precision", "workers"),
    [(128, "bfloat16", 1), (128, "float32", 2), (256, "bfloat16", 2)],
)
def test_a_small_model_in_bfloat16_gets_two_cores_for_a_worker(dim, precision, workers):
    runtime = choose_runtime(
        Hardware(device="cpu", threads=2), precision, ModelConfig(dim=dim), 10, ProcessGroup()
    )
    assert (runtime.workers.count, runtime.workers.threads_each) == (workers, 2 // workers)


@pytest.mark.skipif(allowed_cores() < 2, reason="it needs two cores")
def test_validation_gets_all_the_cores_when_threads_is_not_set(cli, arguments, monkeypatch):
    given, make = [], TorchEngine.__init__

    def noting(engine, models, threads):
        given.append(threads)
        make(engine, models, threads)

    monkeypatch.setattr(TorchEngine, "__init__", noting)
    with torch_threads(2):
        assert cli(*arguments("run")).code == 0
        assert given == [2, 2]  # for validation, and for the safety net
        assert torch.get_num_threads() == 2


def test_a_warmup_longer_than_the_run_is_pointed_out(cli, arguments):
    result = cli(*arguments("run", "train.warmup_steps=4000"), "--dry-run")
    assert "never reaches its peak" in result.err


def test_the_default_model_on_a_cpu_is_pointed_to_a_recipe(cli, arguments):
    shape = ["dim=512", "heads=8", "ffn_dim=2048", "encoder_layers=6", "decoder_layers=6"]
    result = cli(*arguments("run", "threads=1", *(f"model.{key}" for key in shape)), "--dry-run")
    assert result.code == 0
    assert "hours on this CPU" in result.err and "mtrain init auto" in result.err


def test_fine_tuning_is_not_called_too_slow(cli, arguments, trained_run, monkeypatch):
    monkeypatch.setattr("mtrain.training.hardware.FLOPS_PER_CORE", 1)
    assert "hours on this CPU" in cli(*arguments("run"), "--dry-run").err
    tuning = arguments("run", f"train.init_from={trained_run}")
    assert cli(*tuning, "--dry-run").err == ""


@pytest.mark.parametrize(("parameters", "max_minutes"), [(1_600_000, None), (48_000_000, 10_000)])
def test_a_small_model_or_a_long_run_gets_no_warning(caplog, parameters, max_minutes):
    runtime = choose_runtime(
        Hardware(device="cpu", threads=1), "auto", ModelConfig(dim=64), 10, ProcessGroup()
    )
    warn_if_too_slow(parameters, max_minutes, runtime)
    assert not caplog.text


@pytest.mark.parametrize(
    "shape",
    [
        {},
        {"activation": "swiglu", "norm": "pre", "head_dim": 6, "decoder_layers": 1},
        {"positions": "relative", "norm_type": "rms", "bias": False, "tied_output": False},
    ],
)
def test_parameters_are_counted_without_building_the_model(random_model, shape):
    model = random_model(23, **shape)
    assert model.config.count_parameters(23) == sum(each.numel() for each in model.parameters())
