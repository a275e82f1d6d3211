"""95% intervals for means and for paired differences."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from lsalib.study.scores import weighted_scores


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float

    def in_points(self) -> str:
        """A difference of two fractions, in percentage points."""
        estimate, low, high = (f"{100 * value:+.1f}".replace("-", "−") for value in self)
        return f"{estimate} points (95% interval {low} to {high})"

    def rows(self, metric: str, **columns: object) -> pd.DataFrame:
        """Tidy rows, with the metrics `metric`, `metric_low` and `metric_high`."""
        names = [metric, f"{metric}_low", f"{metric}_high"]
        return pd.DataFrame({"metric": names, "value": list(self)}).assign(**columns)


def mean_interval(values: ArrayLike, test_to_train: float = 0.0) -> Interval:
    """Student's interval for a mean over seeds or folds. One value gives no bounds.

    Folds share training rows, so their scores vary less than independent ones would. Passing
    the ratio of test to training rows corrects for that (Nadeau and Bengio, 2003).
    """
    values = np.asarray(values, float)
    mean, n = float(values.mean()), len(values)
    if n < 2:
        return Interval(mean, -np.inf, np.inf)
    half = float(stats.t.ppf(0.975, n - 1) * np.sqrt(values.var(ddof=1) * (1 / n + test_to_train)))
    return Interval(mean, mean - half, mean + half)


def paired_interval(
    truth: np.ndarray, first: ArrayLike, second: ArrayLike, metric: str = "accuracy"
) -> Interval:
    """The score of `first` minus that of `second`, two sets of predictions for one test set.

    Each is one prediction a document, or a row of them for each seed. The bootstrap draws the
    documents and the seeds again, so the interval allows for both.
    """
    rng, draws = np.random.default_rng(0), 1000
    runs = [np.atleast_2d(np.asarray(each)) for each in (first, second)]
    if np.array_equal(runs[0], runs[1]):  # one model, whose seeds must not be drawn apart
        return Interval(0.0, 0.0, 0.0)
    # Integer codes make the comparisons quick.
    _, codes = np.unique(np.concatenate([truth, *runs[0], *runs[1]]), return_inverse=True)
    truth, *rows = codes.reshape(-1, len(truth))

    def scores(weights: np.ndarray) -> np.ndarray:
        return np.array([weighted_scores(truth, row, weights, metric) for row in rows])

    def resampled(n: int, times: int) -> np.ndarray:
        counts = [np.bincount(rng.integers(n, size=n), None, n) for _ in range(times)]
        return np.array(counts, float, order="F")

    n_first, n_second = map(len, runs)
    signs = np.r_[np.full(n_first, 1 / n_first), np.full(n_second, -1 / n_second)]
    by_run = np.hstack([scores(resampled(len(truth), 100)) for _ in range(draws // 100)])
    seeds = np.hstack([resampled(n_first, draws), resampled(n_second, draws)])
    low, high = np.quantile((seeds * by_run.T) @ signs, [0.025, 0.975])
    return Interval(float(signs @ scores(np.ones((1, len(truth))))[:, 0]), float(low), float(high))


def mean_and_spread(values: pd.Series) -> str:
    """Fractions as percentages: the mean ± the standard deviation over seeds or folds."""
    spread = f" ± {100 * values.std():.1f}" if len(values) > 1 else ""
    return f"{100 * values.mean():.1f}{spread}"
