"""The figures of the curvature notebook."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from lsalib.network.density import Density
from lsalib.study.curvature.landscape import pick
from lsalib.study.curvature.minimum import STATIONARY
from lsalib.study.plots import PALETTE, curve, log_axis, panels

ACTIVATIONS = {"relu": "ReLU", "softplus": "softplus"}
MEASURES = {
    "largest": "Largest eigenvalue",
    "smallest": "Smallest eigenvalue",
    "gradient_norm": "Gradient norm",
}


def _spectrum_axes(axes: Axes, title: str) -> None:
    axes.set(title=title, xlabel="Place in the spectrum")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    log_axis(axes, "y")


def top_eigenvalues(rows: pd.DataFrame) -> Figure:
    """A panel for each weighting, and a line for each rank."""
    groups = rows.groupby("weighting", sort=False)
    figure, grid = panels(len(groups), squeeze=False, sharey=True)
    for axes, (weighting, group) in zip(grid[0], groups, strict=True):
        for k, each in group.groupby("k"):
            curve(axes, each, "place", f"k = {k}")
        _spectrum_axes(axes, str(weighting))
    grid[0, 0].set_ylabel("Eigenvalue of the last layer's block")
    grid[0, 0].legend()
    return figure


def before_and_after(rows: pd.DataFrame) -> Figure:
    figure, grid = panels(2, sharey=True)
    titles = {"last-layer": "last layer, one batch", "full": "all weights, all rows"}
    for axes, (method, title) in zip(grid, titles.items(), strict=True):
        by_epochs = pick(rows, method=method, metric="eigenvalue").groupby("epochs")
        for epochs, each in reversed(list(by_epochs)):
            curve(axes, each, "place", f"{epochs} epochs" if epochs else "untrained")
        _spectrum_axes(axes, title)
    grid[0].set_ylabel("Eigenvalue")
    grid[0].legend()
    return figure


def tails(density: Density, near: float) -> Figure:
    """How many eigenvalues lie beyond each distance from zero, on either side."""
    figure, axes = panels()
    distances = np.geomspace(near / 2, 1.05 * np.abs(density.nodes).max(), 200)
    sides = {
        "above +t": [density.counts([t, np.inf]) for t in distances],
        "below −t": [density.counts([-np.inf, -t]) for t in distances],
    }
    for label, estimates in sides.items():
        count, error = np.array(estimates)[:, :, 0].T
        axes.plot(distances, count, label=label)
        axes.fill_between(distances, count - 2 * error, count + 2 * error, alpha=0.18, lw=0)
    axes.axhline(density.size, color=PALETTE[6], linestyle="--", label="all eigenvalues")
    axes.set(xlabel="Distance from zero, t", ylabel="Number of eigenvalues")
    log_axis(axes, "x")
    log_axis(axes, "y")
    axes.set_ylim(0.7, 2 * density.size)
    axes.legend(loc="center right")
    return figure


def ends_against(rows: pd.DataFrame, x: str) -> Figure:
    """Both ends of the spectrum and the gradient, against `epochs` or `k`."""
    figure, grid = panels(3, figsize=(7.6, 2.9))
    for axes, (metric, label) in zip(grid, MEASURES.items(), strict=True):
        for weighting, each in pick(rows, metric=metric).groupby("weighting", sort=False):
            # Seeds differ by factors, so a band would cross zero where no network does.
            (line,) = axes.plot(each.groupby(x)["value"].median(), label=weighting)
            axes.scatter(each[x], each["value"], s=8, color=line.get_color())
        axes.set(xlabel="Rank k" if x == "k" else x.title(), ylabel=label)
        if metric == "largest":
            axes.set_ylim(bottom=0)
        else:
            axes.set_yscale("symlog", linthresh=1e-3, linscale=0.5)
            axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
            axes.axhline(0, color="black", lw=0.8)
            axes.autoscale(axis="y")
        if x == "k":
            log_axis(axes)
    grid[0].legend()
    return figure


def lines(rows: pd.DataFrame) -> Figure:
    figure, grid = panels(2)
    for axes, (activation, title) in zip(grid, ACTIVATIONS.items(), strict=True):
        each = pick(rows, activation=activation)
        curve(axes, pick(each, metric="change"), "step", "measured")
        curve(axes, pick(each, metric="predicted"), "step", "predicted by H", marker="", ls="--")
        axes.set(title=title, xlabel="Step along the lowest eigenvector")
    grid[0].set_ylabel("Change in the loss")
    grid[0].legend()
    return figure


def descents(norms: dict[str, list[np.ndarray]]) -> Figure:
    """The lowest gradient norm so far, with a line for each activation and seed."""
    figure, axes = panels()
    for color, (activation, runs) in zip(PALETTE, norms.items(), strict=False):
        for seed, run in enumerate(runs):
            label = None if seed else ACTIVATIONS[activation]
            axes.plot(np.minimum.accumulate(run), color=color, lw=1, label=label)
    axes.axhline(STATIONARY, color=PALETTE[6], linestyle="--", label="counts as zero")
    axes.set(xlabel="Evaluations of the loss", ylabel="Lowest gradient norm so far")
    log_axis(axes, "y")
    axes.legend()
    return figure
