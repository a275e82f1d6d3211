"""The book's one plotting style, and the curve that most figures are made of."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib import font_manager, pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

# Okabe and Ito's colours, which colour-blind readers can tell apart.
PALETTE = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555", "#B8A900"]
LATENT, HYBRID, BASELINE, RAW = PALETTE[:4]
PUBLISHED = "#000000"


def panels(columns: int = 1, rows: int = 1, **options: Any) -> tuple[Figure, Any]:
    """A figure as wide as the page. `$` in a label is plain text: use Unicode for symbols."""
    sns.set_theme("paper", "whitegrid", PALETTE, font_scale=1.1, rc={"text.parse_math": False})
    options.setdefault("figsize", (7.6 if columns > 1 else 6.2, 0.5 + 3 * rows))
    return pyplot.subplots(rows, columns, layout="constrained", **options)


def curve(axes: Axes, rows: pd.DataFrame, x: str, label: str, **style: Any) -> None:
    """The mean of `value` against `x`, ± one standard deviation over seeds or folds."""
    values = rows.groupby(x)["value"]
    mean, spread = values.mean(), values.std().fillna(0)
    style = {"marker": "o", "markersize": 3, **style}
    (line,) = axes.plot(mean.index, mean, label=label, **style)
    axes.fill_between(
        mean.index, mean - spread, mean + spread, color=line.get_color(), alpha=0.18, lw=0
    )


def level(axes: Axes, values: Any, label: str, color: str) -> None:
    """A method that does not depend on x: a dashed line at its mean, with its spread."""
    mean = float(np.mean(values))
    spread = float(np.std(values, ddof=1)) if np.size(values) > 1 else 0
    axes.axhline(mean, color=color, linestyle="--", label=label)
    axes.axhspan(mean - spread, mean + spread, color=color, alpha=0.12, lw=0)


def log_axis(axes: Axes, which: str = "x", marks: tuple[int, ...] = ()) -> None:
    """A logarithmic axis with plain numbers, at the `marks` of every power of ten if given."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    if marks:
        axis.set_major_locator(LogLocator(subs=marks, numticks=20))
    axis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    axis.set_minor_formatter(NullFormatter())


def percent_axis(axes: Axes) -> None:
    axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")


def drawable(labels: Iterable[str]) -> list[str]:
    """Class names for a figure: shortened, or numbered where the font lacks their script."""
    font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    glyphs = font.get_charmap()
    return [
        label[:24] if all(ord(letter) in glyphs for letter in label) else f"class {number}"
        for number, label in enumerate(labels, 1)
    ]
