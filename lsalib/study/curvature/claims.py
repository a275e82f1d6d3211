"""What the first study says about convergence, as tests on the measured curvature."""

import numpy as np
import pandas as pd

from lsalib.study.claims import claim
from lsalib.study.curvature.landscape import pick
from lsalib.study.intervals import Interval, mean_interval


def size_interval(values: pd.Series) -> Interval:
    """The geometric mean and its interval, for sizes that differ between seeds by factors."""
    return Interval(*np.exp(mean_interval(np.log(values.clip(lower=1e-300)))))


def convergence_claims(results: pd.DataFrame, dataset: str, epochs: int) -> pd.DataFrame:
    """`results` holds the rows of one weighting and rank, trained for `epochs` and untrained."""

    def values(method: str, metric: str, epochs: int = epochs) -> pd.Series:
        rows = pick(results, method=method, metric=metric, epochs=epochs)
        return rows.groupby("seed")["value"].min()

    tests = [
        (
            "top-eigenvalues-positive",
            "The top eigenvalues of the trained network's Hessian are positive",
            "all positive",
            "lowest of those plotted",
            (mean_interval(values("last-layer", "eigenvalue")), "above", 0.0),
        ),
        (
            "top-eigenvalues-show-minimum",
            "Positive top eigenvalues indicate convergence",
            "no control",
            "lowest of those plotted, before any training",
            (mean_interval(values("last-layer", "eigenvalue", 0)), "below", 0.0),
        ),
        (
            "zero-gradient",
            "The trained network's gradient is zero",
            "zero",
            "gradient norm",
            (size_interval(values("full", "gradient_norm")), "below", 1e-3),
        ),
        (
            "positive-definite",
            "The trained network's Hessian is positive definite",
            "inferred from the top",
            "smallest eigenvalue",
            (mean_interval(values("full", "smallest")), "above", 0.0),
        ),
        (
            "local-minimum",
            "The trained network is at a local minimum",
            "inferred from the top",
            "fall in the loss from one gradient step",
            (size_interval(values("descent", "fall")), "below", 1e-6),
        ),
    ]
    return pd.concat(
        claim(
            key,
            statement,
            dataset=dataset,
            published=published,
            quantity=quantity,
            measured=measured,
            side=side,
            threshold=threshold,
            unit="",
        )
        for key, statement, published, quantity, (measured, side, threshold) in tests
    )
