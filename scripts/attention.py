"""Sparse against full attention: in one layer, in training, and as a picture."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import accumulate
from pathlib import Path
from statistics import median
from typing import Annotated

import torch
import typer

from mtrain.config.schema import ModelConfig, PatternConfig
from mtrain.model.attention import SelfAttention, SelfContext
from mtrain.model.packing import Layout
from mtrain.model.sparse import Pattern, grid_mask
from mtrain.system import keep_freed_memory
from scripts.corpora import MULTI30K, Bitext, Data, save_lines
from scripts.driving import NO_DECODING, train
from scripts.peers.subwords import learn_subwords
from scripts.processes import empty_folder, in_turns, timed
from scripts.results import DOCS, Figures

FOR_SENTENCES = {"band": 3, "block": 8, "global": 2, "random": 2}
FOR_DOCUMENTS = {"band": 64, "global": 3, "random": 2}
FOR_THE_PICTURE = {"global": 2, "band": 2, "block": 6, "random": 2}
FIXED_SHAPE = {  # in place of the preset's choices, which depend on the machine
    "model.dim": 128,
    "model.heads": 4,
    "model.dropout": 0.1,
    "model.encoder_layers": 4,
    "model.decoder_layers": 2,
    "tokenizer.vocab_size": 4000,
    "train.max_minutes": None,
    "train.batch_tokens": 2400,
    "train.short_first": None,
}

Sizes = dict[str, int] | None  # of a pattern, or None for full attention


def make_pass(sizes: Sizes, length: int, device: torch.device) -> Callable[[], object]:
    config = ModelConfig.model_validate({"dim": 256, "heads": 4, "encoder_attention": sizes})
    layer = SelfAttention(config, seed=1, layer=0, causal=False).to(device)
    x = torch.randn(length, config.dim, device=device, requires_grad=True)

    def forward_and_backward() -> object:
        result = layer(x, SelfContext(Layout.full(1, length), rotation=None))
        gradients = torch.autograd.grad(result, [x, *layer.parameters()], result.detach())
        return gradients[0][0, 0].item()  # which waits for a GPU

    return forward_and_backward


def tensor_megabytes(run: Callable[[], object], device: torch.device) -> float:
    """The most that torch allocates at once. A process's peak would hide so few megabytes."""
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats(device)
        before = torch.cuda.memory_allocated(device)
        run()
        return (torch.cuda.max_memory_allocated(device) - before) / 1e6
    with torch.autograd.profiler.profile(profile_memory=True) as profile:
        run()
    assert profile.kineto_results
    events = [each for each in profile.kineto_results.events() if each.name() == "[memory]"]
    events.sort(key=lambda each: each.start_ns())
    return max(accumulate(each.nbytes() for each in events)) / 1e6


def attention(longest: int = 16_384, rounds: int = 7, device: str = "cpu") -> Iterator[Figures]:
    """One self-attention layer, forward and backward, with its projections and its tiles."""
    keep_freed_memory()  # as in training
    for length in (longest // 16, longest // 4, longest):
        kinds = {"full": None, "sparse": FOR_DOCUMENTS}
        passes = {kind: make_pass(kinds[kind], length, torch.device(device)) for kind in kinds}
        memory = {  # this warms up too
            f"memory, {kind}": f"{tensor_megabytes(run, torch.device(device)):,.0f} MB"
            for kind, run in passes.items()
        }
        runs = in_turns({kind: partial(timed, run) for kind, run in passes.items()}, rounds)
        seconds = {kind: median(each.seconds for each in runs[kind]) for kind in kinds}
        values = {kind: f"{1000 * seconds[kind]:,.0f} ms" for kind in kinds}
        values["speed-up"] = f"{seconds['full'] / seconds['sparse']:.1f}"
        yield Figures("attention", {"tokens": f"{length:,}"}, values | memory)


def in_both_stacks(sizes: Sizes) -> dict[str, object]:
    return {"model.encoder_attention": sizes, "model.decoder_attention": sizes}


def speed_ups(settings: dict[str, object], pattern: Mapping[str, object], rounds: int) -> str:
    def speed(changes: Mapping[str, object]) -> float:
        run = train(empty_folder("pattern"), "multi30k", {**settings, **NO_DECODING, **changes})
        return run.tokens_per_second()

    runs = in_turns({"full": partial(speed, {}), "sparse": partial(speed, pattern)}, rounds)
    return ", ".join(f"{b / a:.2f}" for a, b in zip(runs["full"], runs["sparse"], strict=True))


def write_long_corpus(captions: Bitext, length: int, folder: Path) -> dict[str, object]:
    """Its sources are captions, joined to so many subwords. Each target is one caption."""
    tokenizer = learn_subwords(captions, 4000)
    (folder / "tokenizer.model").write_bytes(tokenizer.serialised)
    ids = tokenizer.encode(" ".join(captions.sources))
    documents = [tokenizer.decode(ids[n * length :][:length]) for n in range(12)]
    save_lines(folder / "long.en", documents)
    save_lines(folder / "long.de", captions.references[:1] * len(documents))
    return {
        "data.train": folder / "long",
        "data.valid": 1,
        "data.max_length": 2 * length,
        "tokenizer.model": folder / "tokenizer.model",
        "train.batch_tokens": 1,  # so one document an update
        "train.max_steps": 4,
        "train.log_every": 1,
    }


def patterns(
    data: Data,
    rounds: int = 3,
    length: Annotated[int, typer.Option(help="Of the long sources, in subwords.")] = 8192,
    steps: Annotated[int, typer.Option(help="Of each run for BLEU. 0 leaves these out.")] = 600,
) -> Iterator[Figures]:
    """Training with patterns: the speed on long and on short sources, and BLEU at equal steps."""
    common = MULTI30K.settings(data) | FIXED_SHAPE
    captions = Bitext.from_files(data / MULTI30K.train)
    long = common | write_long_corpus(captions, length, empty_folder("long-corpus"))
    short = common | {"train.max_steps": 110, "train.log_every": 10}
    values = {
        "long sources": speed_ups(long, {"model.encoder_attention": FOR_DOCUMENTS}, rounds),
        "captions": speed_ups(short, in_both_stacks(FOR_SENTENCES), rounds),
    }
    yield Figures("pattern-speed", {}, values)
    if not steps:
        return

    alone = {f"`{name}: {size}`": {name: size} for name, size in FOR_SENTENCES.items()}
    values = {}
    for name, sizes in {"full": None, **alone, "their union": FOR_SENTENCES}.items():
        settings = common | in_both_stacks(sizes) | {"train.max_steps": steps}
        values[name] = train(empty_folder("pattern"), "multi30k", settings).scores()["test BLEU"]
    yield Figures("pattern-bleu", {}, values)


def draw_patterns(output: Path = DOCS / "patterns.png") -> None:
    """Draw the masks that the model really uses."""
    from matplotlib.figure import Figure

    panels = {f"{name}: {size}": {name: size} for name, size in FOR_THE_PICTURE.items()}
    panels["union"] = FOR_THE_PICTURE
    figure = Figure((10, 4.9), dpi=100, layout="constrained")
    rows = figure.subplots(2, len(panels), sharex=True, sharey=True, squeeze=False)
    for row, stack in zip(rows, ["encoder", "decoder"], strict=True):
        row[0].set_ylabel(f"{stack}: query i")
        for axes, (title, sizes) in zip(row, panels.items(), strict=True):
            config = PatternConfig.model_validate(sizes)
            pattern = Pattern(config, causal=stack == "decoder", seed=1, layer=0)
            mask = grid_mask(pattern, Layout.full(1, 24), torch.device("cpu"))[0, 0]
            axes.imshow(mask, cmap="Blues", vmin=0, vmax=1.3)
            axes.set(title=title, xlabel="key j")
    figure.savefig(output, metadata={"Software": None})
