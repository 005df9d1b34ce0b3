import pickle
import random

import numpy as np
import torch

import mtrain


def random_states():
    return torch.get_rng_state().tolist(), pickle.dumps(np.random.get_state()), random.getstate()


def test_training_and_its_caller_do_not_affect_each_other(project):
    def train():
        brief = {"train.max_steps": 2, "data.train": "test", "data.test": None, "threads": 1}
        model = mtrain.train(project, overrides=brief | {"decode.max_length": 2}, overwrite=True)
        return (model / "model.safetensors").read_bytes()

    before, weights = random_states(), train()
    assert random_states() == before
    torch.rand(1)
    with torch.no_grad(), torch.inference_mode(), torch.autocast("cpu"):
        assert train() == weights
        assert torch.is_inference_mode_enabled() and not torch.is_grad_enabled()
