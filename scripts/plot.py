"""BLEU against minutes of training, as an SVG."""

import math

WIDTH, HEIGHT, MARGIN, LABELS = 480, 260, 50, 150
COLOURS = {
    "mtrain": "#0072b2",
    "Eole": "#d55e00",
    "Sockeye": "#007a59",
    "JoeyNMT": "#a3508b",
    "Marian": "#8a6d00",
}
LINE_HEIGHT = 15


def plot(curves: dict[str, list[tuple[float, float]]]) -> str:
    """Each trainer's points are minutes and BLEU."""
    curves = {trainer: sorted(points) for trainer, points in curves.items()}
    scores = [bleu for points in curves.values() for _, bleu in points]
    low, high = 5 * math.floor(min(scores) / 5), 5 * math.floor(max(scores) / 5) + 5
    budgets = sorted({minutes for points in curves.values() for minutes, _ in points})

    def x(minutes: float) -> float:
        return round(MARGIN + WIDTH * minutes / budgets[-1], 1)

    def y(bleu: float) -> float:
        return round(MARGIN + HEIGHT * (high - bleu) / (high - low), 1)

    parts = ['<rect width="100%" height="100%" fill="white"/>']
    for tick in range(low, high + 1, 5):
        parts.append(f'<path d="M{MARGIN} {y(tick)}h{WIDTH}" stroke="#ddd"/>')
        parts.append(_text(MARGIN - 8, y(tick) + 4, str(tick), "end"))
    parts += [_text(x(minutes), y(low) + 18, f"{minutes:g}", "middle") for minutes in [0, *budgets]]
    parts.append(_text(MARGIN + WIDTH / 2, y(low) + 38, "minutes of training", "middle"))
    parts.append(_text(MARGIN - 24, MARGIN - 22, "BLEU on Multi30k, English to German"))
    label_y = 0.0
    for trainer, points in sorted(curves.items(), key=lambda curve: -curve[1][-1][1]):
        colour, (minutes, bleu) = COLOURS.get(trainer, "#777"), points[-1]
        line = " ".join(f"{x(m)},{y(b)}" for m, b in points)
        parts.append(f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += [f'<circle cx="{x(m)}" cy="{y(b)}" r="4" fill="{colour}"/>' for m, b in points]
        label_y = max(y(bleu) + 4, label_y + LINE_HEIGHT)
        parts.append(_text(x(minutes) + 10, label_y, f"{trainer} {bleu:.1f}", colour=colour))
    size = f'width="{MARGIN + WIDTH + LABELS}" height="{HEIGHT + 2 * MARGIN}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    return "\n".join([head, *parts, "</svg>\n"])


def _text(x: float, y: float, text: str, anchor: str = "start", colour: str = "#333") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{text}</text>'
