"""Heat maps of attention, as PNG files."""

import logging
import math
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mtrain.engines.pytorch import MAX_LABELS, AttentionMap, TorchEngine
from mtrain.errors import InputError, missing_extra
from mtrain.files import atomic_writer
from mtrain.filesystem import Access
from mtrain.reports.terminal import printable
from mtrain.storage.outputs import check_output
from mtrain.translation.options import PipelineOptions
from mtrain.translation.pipeline import Pipeline
from mtrain.translation.segments import Unit
from mtrain.translation.translations import Translation

try:
    from matplotlib import font_manager, get_cachedir, rc_context
    from matplotlib.figure import Figure
except ImportError:
    raise missing_extra("--plot-attention needs matplotlib.", "plot") from None

log = logging.getLogger(__name__)

TITLES = {
    "encoder": "Encoder self-attention",
    "decoder": "Decoder self-attention",
    "cross": "Cross-attention",
}
# matplotlib's own font, then those that systems have for Chinese, Japanese and Korean.
FONTS = [
    "DejaVu Sans",
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Noto Sans SC",
    "WenQuanYi Zen Hei",
    "WenQuanYi Micro Hei",
    "PingFang SC",
    "Hiragino Sans GB",
    "Microsoft YaHei",
    "Malgun Gothic",
    "Arial Unicode MS",
]
INCHES_A_SUBWORD = 0.16
MAX_PIXELS_A_SIDE = 6000


def translate_and_plot(
    pipeline: Pipeline,
    units: Sequence[Unit],
    options: PipelineOptions,
    folder: Path,
    access: Access,
) -> list[Translation]:
    assert isinstance(pipeline.engine, TorchEngine), "the command has checked this"
    _prepare(pipeline.engine, units, folder)
    translations = pipeline.translate(units, options)
    _plot(pipeline.engine, translations, folder, access)
    return translations


def _prepare(engine: TorchEngine, units: Sequence[Unit], folder: Path) -> None:
    """Refuse what can't be drawn, before anything is translated."""
    for unit in units:
        if (length := len(engine.tokenizer.encode(unit.text))) > MAX_LABELS:
            raise InputError(
                f"--plot-attention: line {unit.line} has {length:,} subwords, and a picture has "
                f"room for {MAX_LABELS}. Give a shorter line."
            )
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"--plot-attention: cannot make the folder {folder}: {error.strerror}. Name another."
        ) from None


def _plot(
    engine: TorchEngine, translations: Sequence[Translation], folder: Path, access: Access
) -> None:
    """Three pictures for each line, or for each part of a line that was split."""
    installed = set(font_manager.get_font_names())
    style: dict[Any, object] = {
        "font.family": [name for name in FONTS if name in installed],
        "font.size": 8,
        "text.parse_math": False,  # a `$` is a dollar
        "text.usetex": False,
    }
    with rc_context(style), warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("always")
        for number, translation in enumerate(translations, 1):
            for index, part in enumerate(translation.parts, 1):
                name = f"line-{number:02}" + (
                    f"-part-{index}" if len(translation.parts) > 1 else ""
                )
                for kind, found in engine.attention_maps(part.source, part.output.ids).items():
                    check_output(path := folder / f"{name}-{kind}.png")
                    with atomic_writer(path, access) as stream:
                        draw(found, TITLES[kind]).savefig(stream, format="png", dpi="figure")
    if any("missing from" in str(each.message) for each in complaints):
        log.warning(
            "Some characters are drawn as boxes, as no font has them. For Chinese, Japanese and "
            "Korean install Noto Sans CJK (on Debian: apt install fonts-noto-cjk), then delete "
            f"fontlist-*.json in {get_cachedir()}."
        )


def draw(found: AttentionMap, title: str) -> Figure:
    layers, queries, keys = found.weights.shape
    columns = layers if layers <= 3 else math.ceil(math.sqrt(layers))
    rows = math.ceil(layers / columns)
    width = max(4.5, 0.8 + columns * (1 + keys * INCHES_A_SUBWORD))
    height = 0.6 + rows * (1.2 + queries * INCHES_A_SUBWORD)
    dpi = min(120, MAX_PIXELS_A_SIDE / max(width, height))
    figure = Figure((width, height), dpi=dpi, layout="compressed")
    figure.suptitle(f"{title}\nA row attends to the columns; mean over the heads")
    for layer, weights in enumerate(found.weights, 1):
        axes = figure.add_subplot(rows, columns, layer, title=f"layer {layer}")
        image = axes.imshow(weights, vmin=0, vmax=found.weights.max(), cmap="Blues")
        axes.set_xticks(range(keys), map(printable, found.keys), rotation=90)
        axes.set_yticks(range(queries), map(printable, found.queries))
    figure.colorbar(image, ax=figure.axes, shrink=0.6)
    return figure
