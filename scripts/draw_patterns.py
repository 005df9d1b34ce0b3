"""Draw docs/patterns.png from the masks that the model really uses.

python scripts/draw_patterns.py
"""

from pathlib import Path

import torch
from matplotlib.figure import Figure

from mtrain.config.schema import PatternConfig
from mtrain.model.packing import Layout
from mtrain.model.sparse import Pattern, grid_mask

LENGTH = 24
SIZES = {"global": 2, "band": 2, "block": 6, "random": 2}


def main() -> None:
    panels = {f"{name}: {size}": {name: size} for name, size in SIZES.items()} | {"union": SIZES}
    figure = Figure((10, 4.9), dpi=100, layout="constrained")
    rows = figure.subplots(2, len(panels), sharex=True, sharey=True, squeeze=False)
    for row, stack in zip(rows, ["encoder", "decoder"], strict=True):
        row[0].set_ylabel(f"{stack}: query i")
        for axes, (title, sizes) in zip(row, panels.items(), strict=True):
            config = PatternConfig.model_validate(sizes)
            pattern = Pattern(config, causal=stack == "decoder", seed=1, layer=0)
            mask = grid_mask(pattern, Layout.full(1, LENGTH), torch.device("cpu"))[0, 0]
            axes.imshow(mask, cmap="Blues", vmin=0, vmax=1.3)
            axes.set(title=title, xlabel="key j")
    figure.savefig(Path(__file__).parents[1] / "docs/patterns.png", metadata={"Software": None})


if __name__ == "__main__":
    main()
