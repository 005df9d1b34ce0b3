import pytest

from mtrain.config.loading import load_config
from mtrain.training import hardware as outlook
from mtrain.training.distributed import ProcessGroup

BASE_SHAPE = ["dim=512", "heads=8", "ffn_dim=2048", "encoder_layers=6", "decoder_layers=6"]
BASE_PARAMETERS = 48_000_000


def warn(project, parameters, overrides=None, processes=None, is_new=True):
    config = load_config(project, {"threads": 1} | (overrides or {}))
    outlook.warn_of_waste(config, parameters, processes or ProcessGroup(), is_new)


def test_a_warmup_longer_than_the_run_is_pointed_out(project, caplog):
    warn(project, 1000, {"train.warmup_steps": 4000})
    assert "never reaches its peak" in caplog.text


def test_the_default_model_on_a_cpu_is_pointed_to_a_recipe(cli, arguments):
    keys = [f"model.{key}" for key in BASE_SHAPE]
    result = cli(*arguments("run", "threads=1", *keys), "--dry-run")
    assert result.code == 0
    assert "hours on this CPU" in result.err and "mtrain init multi30k" in result.err


@pytest.mark.parametrize(
    ("parameters", "overrides", "is_new"),
    [
        (1_600_000, {}, True),  # the recipe that the warning points to
        (BASE_PARAMETERS, {"train.max_minutes": 10_000}, True),
        (BASE_PARAMETERS, {}, False),  # resuming or fine-tuning
    ],
)
def test_a_run_with_a_chance_gets_no_warning(project, caplog, parameters, overrides, is_new):
    warn(project, parameters, overrides, is_new=is_new)
    assert not caplog.text
