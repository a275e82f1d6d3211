"""Study 2's figures."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lsalib.study import plots
from lsalib.study.hybrid.tables import NAMES, Gains
from lsalib.study.intervals import Interval

COLOURS = {
    "tfidf": plots.BASELINE,
    "svd": plots.LATENT,
    "hybrid": plots.HYBRID,
    "hybrid-sparse": plots.PALETTE[3],
    "hybrid-terms": plots.PALETTE[4],
    "hybrid-documents": plots.PALETTE[6],
}


def draw_scores(axes: Axes, rows: pd.DataFrame, x: str, label: str) -> None:
    """Test macro-F1 against `x`. A method to which `x` does not apply is a level line."""
    for method, own in rows.assign(value=rows["macro_f1"]).groupby("method", sort=False):
        if (own[x] > 0).any():
            plots.curve(axes, own, x, NAMES[method], color=COLOURS[method])
        else:
            plots.level(axes, own["value"], NAMES[method], COLOURS[method])
    plots.log_axis(axes)
    plots.percent_axis(axes)
    axes.set(xlabel=label, ylabel="Test macro-F1", xticks=rows.loc[rows[x] > 0, x].unique())


def scores_figure(panels: Mapping[str, pd.DataFrame], x: str, label: str) -> Figure:
    """A panel of scores for each title."""
    figure, row = plots.panels(len(panels), squeeze=False, sharey=True)
    for axes, (title, rows) in zip(row[0], panels.items(), strict=True):
        draw_scores(axes, rows, x, label)
        axes.set_title(title)
        axes.label_outer()
    handles, labels = row[0, 0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=4, frameon=False)
    return figure


def sweep_figure(rows: pd.DataFrame, gains: Gains, x: str, label: str) -> Figure:
    """The scores, and beside them the hybrid's paired gain over the SVD."""
    figure, (left, right) = plots.panels(2)
    draw_scores(left, rows, x, label)
    left.legend()
    over_svd = {case: gain for (case, rival), gain in gains.items() if rival == "svd"}
    estimate, low, high = 100 * np.array(list(over_svd.values())).T
    right.vlines(list(over_svd), low, high, color=plots.HYBRID)
    right.plot(list(over_svd), estimate, "o", color=plots.HYBRID)
    right.axhline(0, color="black", lw=0.8)
    plots.log_axis(right)
    right.set(xlabel=label, ylabel="Hybrid − SVD, in points (95% interval)", xticks=list(over_svd))
    return figure


def gains_figure(gains: Mapping[str, Mapping[str, Interval]]) -> Figure:
    """For each case, each method's paired gain over the SVD."""
    figure, axes = plots.panels(figsize=(6.8, 1.4 + 0.5 * len(gains)))
    methods = list(next(iter(gains.values())))
    for place, method in enumerate(methods):
        estimate, low, high = 100 * np.array([case[method] for case in gains.values()]).T
        heights = np.arange(len(gains)) + 0.18 * (place - (len(methods) - 1) / 2)
        axes.hlines(heights, low, high, color=COLOURS[method])
        axes.plot(estimate, heights, "o", ms=4, color=COLOURS[method], label=NAMES[method])
    axes.axvline(0, color="black", lw=0.8)
    axes.set_yticks(range(len(gains)), list(gains))
    axes.set(xlabel="Macro-F1 minus the SVD's, in points (95% interval)")
    axes.set_ylim(len(gains) - 0.5, -0.5)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure
