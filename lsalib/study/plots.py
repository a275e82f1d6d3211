"""The book's one plotting style, its names and colours of methods, and its two common figures."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib import font_manager, pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from lsalib.study.intervals import Interval

# Okabe and Ito's colours, which colour-blind readers can tell apart.
PALETTE = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555", "#B8A900"]
BLUE, RED, GREEN, PINK, ORANGE, SKY, GREY, OLIVE = PALETTE
METHODS = {
    "tfidf": ("TF-IDF", GREEN),
    "svd": ("SVD", BLUE),
    "hybrid": ("Hybrid SVD", RED),
    "latent": ("Latent network", BLUE),
    "raw": ("Raw network", PINK),
    "logistic": ("Logistic regression, latent", SKY),
    "logistic-raw": ("Logistic regression, raw", GREEN),
    "complement-nb": ("Complement naive Bayes", ORANGE),
    "encoder": ("Sentence encoder", PINK),
    "distilled": ("Distilled space", RED),
    "bm25": ("BM25", ORANGE),
    "majority": ("Most common class", GREY),
    "published": ("Published", "#000000"),
}
NAMES = {method: name for method, (name, _) in METHODS.items()}
COLOURS = {method: colour for method, (_, colour) in METHODS.items()}
LONGEST_LABEL = 24


def panels(columns: int = 1, rows: int = 1, **options: Any) -> tuple[Figure, Any]:
    """A figure as wide as the page. `$` in a label is plain text: use Unicode for symbols."""
    sns.set_theme("paper", "whitegrid", PALETTE, font_scale=1.1, rc={"text.parse_math": False})
    options.setdefault("figsize", (7.6 if columns > 1 else 6.2, 0.5 + 3 * rows))
    return pyplot.subplots(rows, columns, layout="constrained", **options)


def colours(methods: Iterable[str]) -> dict[str, str]:
    """Each method's colour in the book or, if it has none, one that the others leave free."""
    methods = list(dict.fromkeys(methods))
    taken = {method: COLOURS[method] for method in methods if method in COLOURS}
    free = [colour for colour in PALETTE if colour not in taken.values()] or PALETTE
    others = [method for method in methods if method not in taken]
    return taken | {method: free[i % len(free)] for i, method in enumerate(others)}


def curves(axes: Axes, rows: pd.DataFrame, x: str, y: str = "value", hue: str = "method") -> None:
    """The mean of `y` against `x` for each method, ± one standard deviation over seeds or folds.

    A method that has no `x` is a dashed level.
    """
    palette = colours(rows[hue])
    for method, own in rows.groupby(hue, sort=False):
        style: dict[str, Any] = {"label": NAMES.get(method, str(method)), "color": palette[method]}
        if own[x].notna().any():
            own = own.astype({x: float})
            sns.lineplot(own, x=x, y=y, errorbar="sd", marker="o", ms=4, ax=axes, **style)
        else:
            mean, spread = own[y].mean(), np.nan_to_num(own[y].std())
            axes.axhline(mean, linestyle="--", **style)
            axes.axhspan(mean - spread, mean + spread, color=palette[method], alpha=0.12, lw=0)
    axes.legend()


def intervals(
    axes: Axes,
    found: Mapping[str, Interval],
    colour: str = BLUE,
    shift: float = 0.0,
    label: str | None = None,
    zero: bool = True,
) -> None:
    """A dot and its interval on each named line, in points. `shift` makes room for a second set."""
    estimate, low, high = 100 * np.array(list(found.values()), float).T
    lines = np.arange(len(found))
    axes.hlines(lines + shift, low, high, colour)
    axes.plot(estimate, lines + shift, "o", color=colour, label=label)
    axes.set_yticks(lines, [NAMES.get(name, name) for name in found])
    axes.set_ylim(len(found) - 0.5, -0.5)
    if zero:
        axes.axvline(0, color=GREY, linewidth=1)


def log_axis(axes: Axes, which: str = "x", marks: tuple[int, ...] = ()) -> None:
    """A logarithmic axis with plain numbers, at the `marks` of every power of ten if given."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    if marks:
        axis.set_major_locator(LogLocator(subs=marks, numticks=20))
    axis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    axis.set_minor_formatter(NullFormatter())


def percent_axis(axes: Axes) -> None:
    """Show the fractions on the vertical axis as percentages."""
    axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")


def drawable(labels: Iterable[str]) -> list[str]:
    """Distinct class names for a figure: shortened, or numbered where the font lacks their script.

    >>> drawable(["card_payment_wrong_exchange_rate", "体育"])
    ['card_payment…change_rate', 'class 2']
    """
    glyphs = font_manager.get_font(font_manager.findfont("DejaVu Sans")).get_charmap()
    names = []
    for number, label in enumerate(labels, 1):
        name = label if len(label) <= LONGEST_LABEL else f"{label[:12]}…{label[-11:]}"
        names.append(name if all(ord(letter) in glyphs for letter in name) else f"class {number}")
    return [name if names.count(name) == 1 else f"{name} ({i})" for i, name in enumerate(names, 1)]
