import copy

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array
from torch.nn import functional

from mtrain.config.schema import TrainConfig
from mtrain.corpus.encoded import EncodedPairs, Sentences
from mtrain.devices import Workers
from mtrain.model.dropout import dropout_noise
from mtrain.model.packing import pack
from mtrain.training.hardware import Runtime
from mtrain.training.letter_ngrams import NgramOptimizer
from mtrain.training.loss import Loss
from mtrain.training.trainer import Trainer
from mtrain.training.validation import mean_loss

CPU = torch.device("cpu")
START = 1


def sentences(seed):
    generator = np.random.default_rng(seed)
    lengths = generator.integers(1, 12, 15)
    ids = generator.integers(2, 23, lengths.sum(), dtype=np.int32)
    return Sentences(ids, lengths.cumsum() - lengths, lengths)


PAIRS = EncodedPairs(sentences(0), sentences(1))


def plain_logits(model, pairs):
    inputs = [[START, *ids[:-1]] for ids in pairs.target.arrays()]
    return model.logits(model(pack(pairs.source.arrays(), CPU), pack(inputs, CPU)))


def plain_loss(model, smoothing):
    labels = torch.from_numpy(np.concatenate(PAIRS.target.arrays())).long()
    return functional.cross_entropy(plain_logits(model, PAIRS), labels, label_smoothing=smoothing)


@pytest.mark.parametrize("micro_batch_tokens", [1, 40, 10_000])
@pytest.mark.parametrize("threads", [1, 2, 3])
def test_updates_equal_a_plain_loop_however_they_are_shared(
    random_model, threads, micro_batch_tokens
):
    model = random_model(dropout=0, bias=False).train()
    plain = copy.deepcopy(model)
    groups = [
        {"params": [p for p in plain.parameters() if p.dim() == rank], "weight_decay": decay}
        for rank, decay in [(2, 0.2), (1, 0)]
    ]
    optimizer = torch.optim.AdamW(groups, lr=0.01, betas=(0.9, 0.98), eps=1e-9)
    config = TrainConfig(
        optimizer="adamw", weight_decay=0.2, clip_norm=0.3, micro_batch_tokens=micro_batch_tokens
    )
    trainer = Trainer(model, [START], config, 0, Runtime(CPU, Workers(CPU, threads)))
    for step in (1, 2, 3):
        optimizer.zero_grad()
        expected = plain_loss(plain, smoothing=0.1)
        expected.backward()
        assert torch.nn.utils.clip_grad_norm_(plain.parameters(), 0.3) > 0.3
        optimizer.step()
        summed = trainer.train_step(trainer.accumulator.pack(PAIRS), step, rate=0.01, dropout=1)
        assert summed / PAIRS.target_tokens == pytest.approx(expected.item())
    torch.testing.assert_close(model.state_dict(), plain.state_dict(), atol=1e-6, rtol=0)


@pytest.mark.parametrize("threads", [1, 3])
def test_ngrams_move_the_embedding_once_after_adam_and_at_its_rate(random_model, threads):
    ngrams = csr_array(np.random.default_rng(0).integers(2, size=(23, 9)).astype(float))
    model, plain = (random_model(dropout=0).train() for _ in range(2))
    plain_loss(plain, smoothing=0.1).backward()
    torch.optim.AdamW([plain.embedding], 0.05, (0.9, 0.98), 1e-9, weight_decay=0.5).step()
    NgramOptimizer(plain.embedding, ngrams).step(1, 0.05)

    config = TrainConfig(weight_decay=0.5, clip_norm=None)
    runtime, shared = Runtime(CPU, Workers(CPU, threads)), NgramOptimizer(model.embedding, ngrams)
    trainer = Trainer(model, [START], config, 0, runtime, ngrams=shared)
    trainer.train_step(trainer.accumulator.pack(PAIRS), 1, rate=0.1, dropout=1)
    torch.testing.assert_close(model.embedding, plain.embedding)


def test_consistency_pulls_two_passes_together_once_dropout_is_full(random_model):
    model = random_model(dropout=0.3).train()
    pairs = PAIRS.select(PAIRS.widths.argsort(kind="stable"))  # the order of a micro-batch
    labels = torch.from_numpy(np.concatenate(pairs.target.arrays())).long()

    def expected(strength, passes, weight):
        with dropout_noise((0, 1, 0, 0), strength, CPU):
            logs = [plain_logits(model, pairs).log_softmax(dim=1) for _ in range(passes)]
        losses = [
            functional.cross_entropy(own, labels, label_smoothing=0.1)
            + weight * functional.kl_div(own, other.detach().exp(), reduction="batchmean")
            for own, other in zip(logs, reversed(logs), strict=True)
        ]
        return torch.autograd.grad(sum(losses) / passes, list(model.parameters()))

    trainer = Trainer(model, [START], TrainConfig(consistency=2), 0, Runtime(CPU, Workers(CPU, 1)))
    for strength, passes, weight in [(0.5, 1, 0), (1, 2, 2)]:
        trainer.accumulator.accumulate_gradients(trainer.accumulator.pack(pairs), 1, strength)
        found = tuple(each.grad for each in model.parameters())
        torch.testing.assert_close(found, expected(strength, passes, weight))


def test_the_validation_loss_has_no_smoothing_and_no_dropout(random_model):
    model = random_model(dropout=0.5)
    expected = plain_loss(model, smoothing=0).item()
    runtime = Runtime(CPU, Workers(CPU, 2))
    trainer = Trainer(model.train(), [START], TrainConfig(), 0, runtime)
    assert mean_loss(trainer.averaged, [START], PAIRS, 40, runtime) == pytest.approx(expected)


def test_the_result_is_a_running_average_of_the_weights(random_model):
    model = random_model().train()
    expected = model.embedding.detach().clone()
    trainer = Trainer(
        model, [START], TrainConfig(average_decay=0.75), 0, Runtime(CPU, Workers(CPU, 1))
    )
    for step in (100, 101, 102):
        trainer.train_step(trainer.accumulator.pack(PAIRS), step, rate=0.01, dropout=1)
        expected = 0.75 * expected + 0.25 * model.embedding.detach()
    torch.testing.assert_close(trainer.averaged.embedding, expected)


def test_a_step_that_is_not_finite_changes_nothing(random_model):
    model = random_model().train()
    model.embedding.data[5, 0] = torch.inf
    before = copy.deepcopy(model.state_dict())
    trainer = Trainer(model, [START], TrainConfig(), 0, Runtime(CPU, Workers(CPU, 1)))
    assert trainer.train_step(trainer.accumulator.pack(PAIRS), 1, 0.01, 1) is None
    torch.testing.assert_close(model.state_dict(), before)


def failing_above(monkeypatch, most_tokens, message="CUDA out of memory."):
    """Let a pass run out of memory, half-way through its gradients, if it has too many tokens."""
    forward = Loss.forward

    def limited(loss_of, batch, *more):
        loss = forward(loss_of, batch, *more)
        if batch.tokens > most_tokens:
            loss.backward()
            raise torch.OutOfMemoryError(message)
        return loss

    monkeypatch.setattr(Loss, "forward", limited)


@pytest.mark.parametrize("threads", [1, 2])
def test_running_out_of_memory_halves_the_micro_batch_and_keeps_the_update(
    random_model, monkeypatch, caplog, threads
):
    model = random_model(dropout=0).train()
    expected = torch.autograd.grad(plain_loss(model, 0.1), list(model.parameters()))
    failing_above(monkeypatch, 30)
    accumulator = Trainer(
        model, [START], TrainConfig(), 0, Runtime(CPU, Workers(CPU, threads))
    ).accumulator
    prepared_ahead = accumulator.pack(PAIRS)
    for _ in range(2):
        caplog.clear()
        accumulator.accumulate_gradients(prepared_ahead, 1, dropout=1)
        torch.testing.assert_close(tuple(each.grad for each in model.parameters()), expected)
    assert 15 <= accumulator.micro_tokens < 60 and not caplog.records


@pytest.mark.parametrize(("most_tokens", "message"), [(3, "out of memory"), (30, "another fault")])
def test_a_pair_that_never_fits_and_other_faults_are_not_retried(
    random_model, monkeypatch, most_tokens, message
):
    failing_above(monkeypatch, most_tokens, message)
    trainer = Trainer(
        random_model().train(), [START], TrainConfig(), 0, Runtime(CPU, Workers(CPU, 1))
    )
    with pytest.raises(RuntimeError, match=message):
        trainer.accumulator.fit_to_memory(PAIRS, 100)


@pytest.mark.parametrize("precision", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("positions", ["sinusoidal", "rotary"])
def test_sixteen_bits_give_nearly_the_update_of_thirty_two(
    random_model, device, precision, positions
):
    is_old = device.type == "cuda" and torch.cuda.get_device_capability() < (8, 0)
    if is_old and precision == torch.bfloat16:
        pytest.skip("this GPU has no bfloat16")
    found = {}
    for dtype in (torch.float32, precision):
        model = random_model(dropout=0, positions=positions, encoder_attention={"band": 2})
        config = TrainConfig(optimizer="adamw", clip_norm=None)
        runtime = Runtime(device, Workers(device, 1), dtype)
        trainer = Trainer(model.to(device, torch.float32).train(), [START], config, 0, runtime)
        loss = trainer.train_step(trainer.accumulator.pack(PAIRS), 1, rate=0.01, dropout=1)
        # After one step, Adam's first moment is a tenth of the gradient.
        moments = [
            value.flatten() for key, value in trainer.state_dict().items() if "exp_avg" in key
        ]
        found[dtype] = loss, torch.cat(moments)
    (loss, moments), (rough_loss, rough_moments) = found.values()
    assert rough_loss != loss and rough_loss == pytest.approx(loss, rel=0.01)
    assert (rough_moments - moments).norm() < 0.15 * moments.norm()


def test_a_float16_overflow_is_skipped_and_lowers_the_loss_scale(random_model, device, monkeypatch):
    monkeypatch.setattr("mtrain.training.trainer.FIRST_LOSS_SCALE", 2.0**24)
    model = random_model(dropout=0).to(device, torch.float32).train()
    trainer = Trainer(
        model, [START], TrainConfig(), 0, Runtime(device, Workers(device, 1), torch.float16)
    )
    batch = trainer.accumulator.pack(PAIRS)
    skipped = next(n for n in range(20) if trainer.train_step(batch, 1 + n, 0.01, 1) is not None)
    assert skipped > 0 and trainer.state_dict()["loss_scale"] == 2 ** (24 - skipped)
    assert all(each.isfinite().all() for each in model.parameters())


@pytest.mark.gpu
@pytest.mark.parametrize("optimizer", ["muon", "adamw"])
def test_an_update_waits_for_the_gpu_once(random_model, recwarn, optimizer):
    gpu = torch.device("cuda", 0)
    model = random_model(positions="rotary", encoder_attention={"band": 2})
    config = TrainConfig(optimizer=optimizer, micro_batch_tokens=40, average_decay=0.9)
    runtime = Runtime(gpu, Workers(gpu, 1), torch.float16)
    trainer = Trainer(model.to(gpu, torch.float32).train(), [START], config, 0, runtime)
    trainer.train_step(trainer.accumulator.pack(PAIRS), 1, 0.01, 1)
    torch.cuda.set_sync_debug_mode("warn")
    try:
        trainer.train_step(trainer.accumulator.pack(PAIRS), 2, 0.01, 1)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert sum("called a synchronizing" in str(each.message) for each in recwarn) == 1


@pytest.mark.parametrize("threads", [1, 2])
def test_frozen_weights_stay_and_all_others_are_trained(random_model, threads):
    model = random_model().train()
    model.encoder.requires_grad_(False)
    before = copy.deepcopy(model.state_dict())
    trainer = Trainer(model, [START], TrainConfig(), 0, Runtime(CPU, Workers(CPU, threads)))
    trainer.train_step(trainer.accumulator.pack(PAIRS), 1, rate=0.01, dropout=1)
    same = {name for name, each in model.state_dict().items() if torch.equal(each, before[name])}
    assert same == {name for name in before if name.startswith("encoder.")}
