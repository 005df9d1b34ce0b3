import pytest
import torch

from mtrain.config.loading import load_config
from mtrain.training.distributed import ProcessGroup
from mtrain.training.hardware import assemble_team, describe_precision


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
def test_a_cpu_takes_bfloat16_only_where_it_pays(
    project, monkeypatch, capabilities, dim, setting, expected
):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: capabilities)
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    config = load_config(project, {"model.dim": dim, "train.precision": setting})
    with assemble_team(config, ProcessGroup(), pairs_an_update=10) as team:
        assert team.precision == expected
    said = ", in bfloat16" if expected == torch.bfloat16 else ""
    assert describe_precision(config, ProcessGroup()) == said
