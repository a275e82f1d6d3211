"""Measurements of the loss around trained networks, as tidy rows."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from sklearn.base import clone
from torch import Tensor

from lsalib.network.density import Density
from lsalib.network.hessian import Loss
from lsalib.network.mlp import MLPClassifier
from lsalib.network.spectrum import Spectrum, hessian_spectrum
from lsalib.text.splitting import draw


class Fit(NamedTuple):
    """A network, the rows that it was trained on, and the columns that name it in the results."""

    net: MLPClassifier
    X: np.ndarray
    y: np.ndarray
    columns: dict[str, Any]

    def rows(self, method: str, **metrics: float) -> pd.DataFrame:
        table = pd.DataFrame({"metric": list(metrics), "value": list(metrics.values())})
        return table.astype({"value": float}).assign(method=method, **self.columns)

    def series(self, method: str, metric: str, values: ArrayLike, **axis: Any) -> pd.DataFrame:
        table = pd.DataFrame({"value": values, **axis})
        return table.assign(method=method, metric=metric, **self.columns)


def fits(
    net: MLPClassifier, X: np.ndarray, y: np.ndarray, ranks: Sequence[int], seeds: int, **names: Any
) -> Iterator[Fit]:
    """A copy of `net` for each seed, on the first k columns of X for each of the `ranks`."""
    settings = {"epochs": net.epochs, "activation": net.activation} | names
    for seed in range(seeds):
        nets = clone(net).set_params(random_state=seed).fit_sweep([X], [ranks], y)
        for k, each in zip(ranks, nets, strict=True):
            yield Fit(each, X[:, :k], y, settings | {"k": k, "seed": seed})


def some_rows(y: np.ndarray, most: int) -> np.ndarray:
    """The indices of `most` rows with the classes in proportion, and one of any class left out."""
    classes, firsts, strata = np.unique(y, return_index=True, return_inverse=True)
    drawn = draw(strata, most, seed=0)
    return np.r_[drawn, firsts[~np.isin(classes, y[drawn])]]


def published_test(fit: Fit, top: int) -> pd.DataFrame:
    """The paper's Figure 6: the Hessian of the last layer's weights, on one batch."""
    batch = some_rows(fit.y, fit.net.batch_size)
    spectrum = hessian_spectrum(fit.net, fit.X[batch], fit.y[batch], top=1)
    values = spectrum.last_layer(min(top, fit.net.hidden))
    return fit.series("last-layer", "eigenvalue", values, place=np.arange(len(values)) + 1)


def both_ends(fit: Fit, spectrum: Spectrum) -> pd.DataFrame:
    """What a test for a minimum needs, from the full Hessian."""
    return fit.rows(
        "full",
        weights=spectrum.n_weights,
        loss=spectrum.loss.value(),
        gradient_norm=spectrum.gradient_norm,
        largest=spectrum.largest[0],
        largest_residual=spectrum.residuals[0],
        smallest=spectrum.smallest,
        smallest_residual=spectrum.smallest_residual,
    )


def top_of_full(fit: Fit, spectrum: Spectrum) -> pd.DataFrame:
    places = np.arange(len(spectrum.largest)) + 1
    series = {"eigenvalue": spectrum.largest, "residual": spectrum.residuals}
    return pd.concat(fit.series("full", name, each, place=places) for name, each in series.items())


def change_along(loss: Loss, direction: Tensor, steps: Sequence[float]) -> np.ndarray:
    """L(θ + t·direction) − L(θ) for each step t."""
    return np.array([loss.at(loss.weights + t * direction).value() for t in steps]) - loss.value()


def most_negative_line(fit: Fit, spectrum: Spectrum, reach: float) -> pd.DataFrame:
    """The loss along the lowest eigenvector, beside the parabola that H predicts.

    `bend` is the curvature that the loss really has there: its second difference.
    """
    loss, v, t = spectrum.loss, spectrum.smallest_vector, np.linspace(-reach, reach, 13)
    slope = float(loss.gradient() @ v)
    # An eigenvector has no sign of its own, so positive steps are made to go downhill.
    measured = change_along(loss, v if slope < 0 else -v, t.tolist())
    predicted = -abs(slope) * t + spectrum.smallest * t**2 / 2
    lines = {"change": measured, "predicted": predicted}
    bend = (measured[4] + measured[8]) / t[8] ** 2
    parts = [fit.series("line", name, values, step=t) for name, values in lines.items()]
    return pd.concat([*parts, fit.rows("line", bend=bend, smallest=spectrum.smallest)])


def gradient_step(fit: Fit, spectrum: Spectrum) -> pd.DataFrame:
    """The fall in the loss from one step of gradient descent, of the safe size 1/λ₁."""
    (change,) = change_along(spectrum.loss, -spectrum.loss.gradient(), [1 / spectrum.largest[0]])
    return fit.rows("descent", fall=-change)


def symmetries(fit: Fit, loss: Loss) -> pd.DataFrame:
    """The change in the loss under two moves that keep every prediction, and under random ones."""
    shifted, rescaled = loss.weights.clone(), loss.weights.clone()
    loss.split(shifted)[2].add_(1)
    W1, b1, W2, _ = loss.split(rescaled)
    for layer, factor in ((W1, 2), (b1, 2), (W2, 0.5)):
        layer.mul_(factor)

    generator = torch.Generator().manual_seed(0)
    random = torch.randn(len(loss.weights), generator=generator).to(loss.weights)
    found = []
    for name, moved in {"shift": shifted, "rescale": rescaled}.items():
        distance = float((moved - loss.weights).norm())
        change = loss.at(moved).value() - loss.value()
        (control,) = change_along(loss, random / random.norm(), [distance])
        found.append(fit.rows(name, distance=distance, change=change, random_change=control))
    return pd.concat(found)


def density_rows(fit: Fit, density: Density, near: float) -> pd.DataFrame:
    """The trace, and the eigenvalues below, within and above ±`near`, with standard errors."""
    counts, errors = density.counts([-np.inf, -near, near, np.inf])
    estimates = {"trace": density.trace}
    for name, count, error in zip(("negative", "flat", "positive"), counts, errors, strict=True):
        estimates[f"{name}_share"] = count / density.size, error / density.size
    values = {name: value for name, (value, _) in estimates.items()}
    return fit.rows("density", **values, **{f"{n}_error": e for n, (_, e) in estimates.items()})


def pick(results: pd.DataFrame, **wanted: Any) -> pd.DataFrame:
    """The rows that have these values in these columns."""
    return results[(results[list(wanted)] == pd.Series(wanted)).all(axis=1)]


def overview(results: pd.DataFrame, by: list[str], metrics: dict[str, str]) -> pd.DataFrame:
    """A table of the mean ± standard deviation over seeds. `metrics` gives each its heading."""

    def cell(values: pd.Series) -> str:
        spread = f" ± {values.std():.2g}" if values.nunique() > 1 else ""
        return f"{values.mean():.3g}{spread}".replace("-", "−")

    cells = results[results["metric"].isin(metrics)].groupby([*by, "metric"])["value"].agg(cell)
    return cells.unstack()[list(metrics)].rename(columns=metrics).rename_axis(columns=None)
