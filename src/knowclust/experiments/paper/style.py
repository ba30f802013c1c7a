"""The look that all figures share, and how they are saved."""

import textwrap
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib import RcParams, rcParams, rcParamsDefault
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.rcsetup import cycler
from PIL import Image

from knowclust.atomic import atomic_path
from knowclust.experiments.configuration import ConfigError, not_among
from knowclust.experiments.paper.frames import natural_order

# Okabe and Ito's colour-blind safe palette, less its yellow, which is faint on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
MUTED = "#555555"

# These keep their colour and marker from figure to figure.
_RECURRING = {"IDEC-LK-A": 0, "IDEC-LK-B": 1, "DCC": 2, "PCK-means": 3, "MPCK-means": 4}
_RECURRING |= {"GraphLK": 0, "GraphLK, chosen pairs": 1, "IDEC-LK": 3, "SCAN-LK (PCA)": 4, "SDAE+Kmeans": 5}
_SETTINGS = {
    "figure.dpi": 130,
    "font.size": 9,
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "figure.titlesize": "large",
    "axes.titlesize": "medium",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.prop_cycle": cycler(color=COLOURS),
    "grid.color": "#E4E4E4",
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 5,
    "errorbar.capsize": 2.5,
}


def plot_style(rc: Mapping[str, Any] | None = None) -> AbstractContextManager[None]:
    """`rc` over our settings, over matplotlib's defaults, so that a user's matplotlibrc changes no tracked figure."""
    own: Any = RcParams()
    for key, value in (rc or {}).items():
        if key not in rcParamsDefault:
            raise not_among(key, "settings of matplotlib, for style.rc", rcParamsDefault)
        try:
            own[key] = value
        except (ValueError, TypeError) as error:
            raise ConfigError(f"style.rc: {error}") from None
    settings = _SETTINGS | dict(own)
    if any(key.startswith("font.") for key in own):
        with matplotlib.style.context(settings, after_reset=True):
            families = rcParams["font.family"]
            try:
                findfont(FontProperties(family=families), fallback_to_default=False)
            except ValueError:
                raise ConfigError(f"style.rc: no font of the family {', '.join(families)} is installed") from None
        settings["font.family"] = [*families, "DejaVu Sans"]  # for the signs that their font lacks
        settings.setdefault("mathtext.fontset", "dejavuserif" if families[0] == "serif" else "dejavusans")
    return matplotlib.style.context(settings, after_reset=True)


def series_styles(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """A colour and a marker for each distinct name, in the order of the legend."""
    present = set(names)
    owners = {slot: name for name, slot in reversed(_RECURRING.items()) if name in present}
    slots = {owners[slot]: slot for slot in sorted(owners)}
    free = [slot for slot in range(len(COLOURS) * len(MARKERS)) if slot not in slots.values()]
    slots.update(zip(sorted(present - set(slots), key=natural_order), cycle(free)))
    return {
        name: {"color": COLOURS[slot % len(COLOURS)], "marker": MARKERS[slot % len(MARKERS)]}
        for name, slot in slots.items()
    }


def panels(rows: int, columns: int, height: float = 2.3) -> tuple[Figure, np.ndarray]:
    """A figure with a rows x columns array of axes, and room on the right for a legend."""
    figure = Figure(figsize=(max(3.3 * columns + 1.6, 6.5), height * rows + 0.6))
    return figure, figure.subplots(rows, columns, squeeze=False)


def show_missing(axes: Axes, reason: str) -> None:
    axes.set(xticks=[], yticks=[], facecolor="#F4F4F4")
    axes.spines[:].set_visible(False)
    axes.text(0.5, 0.5, reason, transform=axes.transAxes, ha="center", va="center", color=MUTED, style="italic")


def note_not_run(axes: Axes, methods: Iterable[str]) -> None:
    """Name the methods that the legend has and this panel lacks."""
    if names := ", ".join(sorted(methods, key=natural_order)):
        axes.set_xlabel(f"{axes.get_xlabel()}\nNot run: {names}".strip(), parse_math=False)


def shared_legend(figure: Figure, title: str) -> None:
    """One legend, on the right, for all the panels; none if they are empty."""
    handles = {
        label: handle for axes in figure.axes for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    for axes in figure.axes:
        axes.legend_ = None  # seaborn gives each panel one
    if handles:
        figure.set_figheight(max(figure.get_figheight(), 0.21 * len(handles) + 1.2))
        longest = max(map(len, handles))
        figure.set_figwidth(figure.get_figwidth() + 0.07 * max(longest - 24, 0))
        figure.legend(handles.values(), handles.keys(), loc="outside right center", title=title, alignment="left")


def save_figure(figure: Figure, heading: str, scale_line: str, *, pdf: Path, png: Path) -> dict[str, Any]:
    """Add the heading and the line about the scale, either of which may be empty, lay the figure out, and write it.

    Returns its `width`, and the `margins` that the line and the heading take, in points.
    """
    canvas = FigureCanvasAgg(figure)
    if rcParams["savefig.dpi"] != "figure":
        figure.set_dpi(rcParams["savefig.dpi"])
    is_fixed = list(rcParams["figure.figsize"]) != list(rcParamsDefault["figure.figsize"])
    if is_fixed:
        figure.set_size_inches(rcParams["figure.figsize"])
    title = figure.suptitle(heading, parse_math=False) if heading else None
    line = figure.text(0.1, 0.07, scale_line, size="small", color=MUTED, parse_math=False, va="bottom")
    line.set_transform(figure.dpi_scale_trans)
    for text in filter(None, (title, line)):
        # Matplotlib's own wrapping would read a dollar sign as mathematics.
        if (room := (figure.bbox.width - 0.2 * figure.dpi) / max(text.get_window_extent().width, 1)) < 1:
            text.set_text(textwrap.fill(text.get_text(), max(int(0.92 * room * len(text.get_text())), 1)))
    below = line.get_window_extent().y1 / figure.dpi + 0.05 if scale_line else 0
    if not is_fixed:
        figure.set_figheight(figure.get_figheight() + below)
    width, height = figure.get_size_inches()

    # Laid out once by hand: an engine left on the figure would run again for each format.
    above_footnote = (0, below / height, 1, 1 - below / height)
    ConstrainedLayoutEngine(rect=above_footnote, h_pad=0.08, w_pad=0.08).execute(figure)
    canvas.draw()
    above = height - title.get_window_extent().y0 / figure.dpi + 0.03 if title else 0
    picture = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    with atomic_path(png) as scratch:
        picture.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(scratch)
    with atomic_path(pdf) as scratch:
        figure.savefig(scratch, metadata={"CreationDate": None, "Creator": None, "Producer": None})
    return {"width": round(72 * width), "margins": [round(72 * below), round(72 * above)]}
