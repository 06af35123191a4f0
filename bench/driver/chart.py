"""The ratios as an SVG dot plot: a line for each row, and a dot for each of its sizes."""

import math

from suite import LARGE, MEDIUM, ONEPASS, Result, by_group

WIDTH = 760
LEFT = 185
RIGHT = 30
TOP = 84
LINE = 16
SIZE_CLASSES = (
    (LARGE, "#0b4f9e", "a million elements or more"),
    (MEDIUM, "#2a9d8f", "about 100,000"),
    (0, "#e69f00", "small"),
)


def text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y + 4:.0f}" {attributes}>{content}</text>'


def line(start: tuple[float, float], end: tuple[float, float], colour: str) -> str:
    path = f"M{start[0]:.0f} {start[1]:.0f}L{end[0]:.0f} {end[1]:.0f}"
    return f'<path d="{path}" stroke="{colour}"/>'


def dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.0f}" r="4" fill="{colour}" fill-opacity="0.85"/>'


def render(results: list[Result]) -> str:
    powers = {r.case: math.log2(ratio) for r in results if (ratio := r.ratio(ONEPASS)) is not None}
    lowest = math.floor(min(-1, *powers.values()))
    highest = math.ceil(max(1, *powers.values()))

    def x_of(power: float) -> float:
        return LEFT + (power - lowest) / (highest - lowest) * (WIDTH - LEFT - RIGHT)

    parts = [text(10, 16, "Onepass's speed over the fastest peer's", 'font-size="15"')]
    for place, (_, colour, label) in enumerate(reversed(SIZE_CLASSES)):
        parts += [dot(LEFT + 140 * place, 44, colour), text(LEFT + 140 * place + 10, 44, label)]

    dots = []
    y = TOP - LINE
    for group, members in by_group(results):
        y += LINE + 6
        parts.append(text(10, y, group.title, 'font-weight="bold"'))
        for row in dict.fromkeys(member.case.row for member in members):
            y += LINE
            parts.append(text(LEFT - 12, y, row, 'text-anchor="end"'))
            parts.append(line((LEFT, y), (WIDTH - RIGHT, y), "#eee"))
            for case in (m.case for m in members if m.case.row == row and m.case in powers):
                colour = next(c for least, c, _ in SIZE_CLASSES if case.elements >= least)
                dots.append(dot(x_of(powers[case]), y, colour))

    for power in range(lowest, highest + 1):
        x = x_of(power)
        label = f"{2**power}x" if power >= 0 else f"1/{2**-power}"
        parts.append(text(x, TOP - 12, label, 'text-anchor="middle"'))
        parts.append(line((x, TOP), (x, y + LINE / 2), "#ccc" if power else "#000"))

    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + LINE}" '
            'font-family="sans-serif" font-size="12">',
            '<rect width="100%" height="100%" fill="#fff"/>',
            *parts,
            *dots,
            "</svg>\n",
        ]
    )
