"""Figures as SVG and PDF, with the same bytes every time."""

import io
import re
import textwrap
import warnings
from itertools import cycle
from math import ceil
from typing import Any, Literal

import matplotlib as mpl
import matplotlib.figure
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import LogLocator, MaxNLocator
from matplotlib.transforms import Bbox

from robench.reports.document import Figure, HeatMap, Plot
from robench.text import printable

INK = "#1b2430"  # becomes the page's colour of text
COLOURS = (
    *("#2f7ed8", "#e8710a", "#18a070", "#d6407a", "#8b62d9", "#c39a00", "#12a5bd"),
    *("#a9623c", "#7d8896", "#7fae24", "#e08bd0", "#d92b2b", "#5a5fb5"),
)
MARKERS = "osD^v<>P"
LOOKS: dict[str, dict[str, Any]] = {
    "line": {},
    "ceiling": {"linestyle": "--", "drawstyle": "steps-pre"},  # between two points, only the later bound holds
    "points": {"linestyle": "", "markersize": 6},
}
HEAT = LinearSegmentedColormap.from_list(  # blue below 0
    "heat", ["#173f7a", "#3f7fc7", "#a3c6ec", "#fdf6ea", "#f6b66b", "#dd5a35", "#7d1630"]
)
STYLE: dict[Any, Any] = {
    **dict.fromkeys(
        ["text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color", "grid.color"], INK
    ),
    "font.size": 9,
    "text.parse_math": False,
    "axes.facecolor": "none",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.alpha": 0.12,
    "lines.linewidth": 1.5,
    "lines.markersize": 4,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
}
# In inches. Margins are worked out from the lengths of the labels, which spares matplotlib a second layout pass.
WIDTH, AXES_HEIGHT, LETTER, LINE = 4.8, 2.3, 0.072, 0.19
HEAT_CELL = 0.4, 0.27
LONGEST_LABEL = 44
MOST_MARKERS = 15
LARGE = 1.9  # times the usual width and height


def draw(figure: Figure, format: Literal["svg", "pdf"]) -> bytes:
    file = io.BytesIO()
    with mpl.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        mpl.rcdefaults()
        mpl.rcParams.update(STYLE | {"svg.hashsalt": repr(figure)})
        canvas = _plot(figure) if isinstance(figure, Plot) else _heat_map(figure)
        dateless = {"Date": None, "Format": None, "Type": None} if format == "svg" else {"CreationDate": None}
        canvas.savefig(file, format=format, metadata=dateless | {"Creator": None})
    return file.getvalue()


def inline_svg(figure: Figure) -> str:
    """For a web page: lighter, in the page's colour and font, and without the ids that every figure would repeat."""
    svg = draw(figure, "svg").decode()
    svg = re.sub(r'<g id="patch_1">.*?</g>|<style.*?</style>', "", svg[svg.index("<svg") :], flags=re.S)

    def lighten(match: re.Match[str]) -> str:
        tag = re.sub(r'(?<=<g) id="[^"]*"| xmlns[:\w]*="[^"]*"|font-family: [^;"]*;?', "", match[0].strip())
        tag = re.sub(r"(?<=\d\.\d\d)\d+", "", tag.replace(INK, "currentColor"))
        return " ".join(tag.split())

    return re.sub(r"\s*<[^>]*>\s*", lighten, svg)


def _plot(plot: Plot) -> matplotlib.figure.Figure:
    labels = [_label(series.label) for series in plot.series]
    columns = max(1, min(4, int(WIDTH / (0.45 + LETTER * max(map(len, labels), default=0)))))
    legend_height = LINE * ceil(len(labels) / columns) + 0.1
    width, height = (size * (LARGE if plot.large else 1) for size in (WIDTH, AXES_HEIGHT))
    y_label = textwrap.wrap(printable(plot.y_label), int(height / LETTER) - 2)
    canvas, axes = _canvas(width, height, left=0.55 + 0.16 * len(y_label), bottom=0.45 + legend_height)
    handles = []
    for series, colour, marker in zip(plot.series, cycle(COLOURS), cycle(MARKERS), strict=False):
        look: dict[str, Any] = {
            "color": colour,
            "marker": marker if series.style == "points" or len(series.x) <= MOST_MARKERS else "",
        }
        handles += axes.plot(series.x, series.y, **look | LOOKS[series.style])
        if series.margins:
            y, margins = np.array(series.y), np.array(series.margins)
            axes.vlines(series.x, y - margins, y + margins, color=colour, linewidth=1, alpha=0.45)
    whole = all(isinstance(x, int) for series in plot.series for x in series.x)
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=whole))
    if plot.log_x:
        axes.set_xscale("log")
        low, high = axes.get_xlim()
        axes.xaxis.set_major_locator(LogLocator(subs=[1, 2, 5] if high < 1000 * low else [1]))
        axes.xaxis.set_major_formatter("{x:,g}")
        axes.xaxis.set_minor_formatter("")
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 2.5, 5, 10]))
    if all(y >= 0 for series in plot.series for y in series.y):
        axes.set_ylim(bottom=max(axes.get_ylim()[0], -0.02 * axes.get_ylim()[1]))
    axes.set(xlabel=printable(plot.x_label), ylabel="\n".join(y_label))
    _name_points(axes, plot)
    axes.grid(axis="y")
    canvas.legend(handles, labels, loc="lower center", ncols=columns, frameon=False, columnspacing=1, handlelength=1.6)
    return canvas


def _name_points(axes: Axes, plot: Plot) -> None:
    """Each name takes the nearest free place beside its point."""
    named = [(name, at) for each in plot.series for name, *at in zip(each.names, each.x, each.y, strict=False)]
    inch = axes.figure.dpi
    spots = [axes.transData.transform(at) for _, at in named]
    taken = [Bbox.from_bounds(x - 4, y - 4, 8, 8) for x, y in spots]
    for (name, at), (x, y) in zip(named, spots, strict=True):
        width, height = 0.8 * LETTER * inch * len(label := _label(name)), 0.115 * inch
        offsets = [(side, row * height) for row in sorted(range(-9, 10), key=abs) for side in (7, -7 - width)]
        boxes = [Bbox.from_bounds(x + right, y + up - height / 2, width, height) for right, up in offsets]
        inside = [box for box in boxes if axes.bbox.contains(*box.p0) and axes.bbox.contains(*box.p1)] or boxes
        taken.append(box := min(inside, key=lambda box: box.count_overlaps(taken)))
        on_right = box.x0 > x
        edge = box.x0 if on_right else box.x1, (box.y0 + box.y1) / 2
        start, level = axes.transData.inverted().transform(edge)
        if abs(edge[1] - y) > height / 2:
            axes.plot([at[0], start], [at[1], level], color=INK, linewidth=0.3, scalex=False, scaley=False)
        axes.text(start, level, label, fontsize=7.5, va="center", ha="left" if on_right else "right")


def _heat_map(heat: HeatMap) -> matplotlib.figure.Figure:
    rows, columns = list(map(_label, heat.rows)), list(map(_label, heat.columns))
    slanted = 0.71 * LETTER * max(map(len, columns))
    left = max(LETTER * max(map(len, rows)), slanted) + 0.15
    width = max(WIDTH, left + HEAT_CELL[0] * len(columns) + 0.15)
    upright = LETTER * max(map(len, columns)) < (width - left - 0.15) / len(columns)
    height = max(HEAT_CELL[1] * len(rows), min(AXES_HEIGHT, 2 * HEAT_CELL[1] * len(rows)))
    canvas, axes = _canvas(width, height, left=left, bottom=0.25 if upright else slanted + 0.25)
    values = np.ma.masked_invalid(np.array(heat.values, dtype=float))
    most = np.abs(values.filled(0)).max() or 1
    axes.pcolor(values, cmap=HEAT, vmin=-most, vmax=most, edgecolors="#ffffff", linewidths=1)
    for y, row in enumerate(heat.values):
        for x, value in enumerate(row):
            colour = INK if value is None else "#ffffff" if abs(value) > 0.6 * most else "#111111"
            text = "n/a" if value is None else f"{value:z.3f}"
            axes.text(x + 0.5, y + 0.5, text, color=colour, fontsize=7.5, ha="center", va="center")
    slant: dict[str, Any] = {} if upright else {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(np.arange(len(columns)) + 0.5, columns, **slant)
    axes.set_yticks(np.arange(len(rows)) + 0.5, rows)
    axes.set(xlim=(0, len(columns)), ylim=(len(rows), 0), frame_on=False)
    axes.tick_params(length=0)
    return canvas


def _canvas(width: float, axes_height: float, *, left: float, bottom: float) -> tuple[matplotlib.figure.Figure, Axes]:
    height = bottom + axes_height + 0.1
    canvas = matplotlib.figure.Figure(figsize=(width, height))
    return canvas, canvas.add_axes((left / width, bottom / height, 1 - (left + 0.15) / width, axes_height / height))


def _label(text: str) -> str:
    """Variants differ at the end of their names, so a long one loses its middle."""
    text, half = printable(text), LONGEST_LABEL // 2
    return text if len(text) <= LONGEST_LABEL else f"{text[: half - 1]}…{text[-half:]}"
