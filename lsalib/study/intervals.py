"""95% intervals for means and for paired differences."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from lsalib.study.scores import score_and_influence


class Interval(NamedTuple):
    """An estimate with its 95% interval, whose ends are infinite where one run gives none."""

    estimate: float
    low: float
    high: float

    def format(self, spec: str = "{:+.1f}", scale: float = 100) -> str:
        """For a table: by default a difference of two fractions, in percentage points.

        >>> Interval(0.012, -0.0001, 0.024).format()
        '+1.2 (0.0 to +2.4)'
        """
        estimate, low, high = (_written(spec, scale * value) for value in self)
        has_ends = np.isfinite(self.low) and self.low < self.high
        return f"{estimate} ({low} to {high})" if has_ends else estimate

    def in_points(self) -> str:
        """For a sentence: a difference of two fractions, in percentage points."""
        estimate, low, high = (_written("{:+.1f}", 100 * value) for value in self)
        ends = f"95% interval {low} to {high}" if np.isfinite(self.low) else "from a single run"
        return f"{estimate} points ({ends})"

    def rows(self, metric: str, **columns: object) -> pd.DataFrame:
        """Tidy rows, with the metrics `metric`, `metric_low` and `metric_high`."""
        names = [metric, f"{metric}_low", f"{metric}_high"]
        return pd.DataFrame({"metric": names, "value": list(self)}).assign(**columns)


def mean_interval(values: ArrayLike, test_to_train: float = 0.0) -> Interval:
    """Student's interval for a mean over seeds or folds.

    Folds share training rows, so their scores vary less than independent ones would. Passing
    the ratio of test to training rows corrects for that (Nadeau and Bengio, 2003).
    """
    values = np.asarray(values, float)
    mean, n = float(values.mean()), len(values)
    if n < 2:
        return Interval(mean, -np.inf, np.inf)
    error = np.sqrt(values.var(ddof=1) * (1 / n + test_to_train))
    half = float(special.stdtrit(n - 1, 0.975) * error)
    return Interval(mean, mean - half, mean + half)


def paired_interval(
    truth: ArrayLike, first: ArrayLike, second: ArrayLike, metric: str = "accuracy"
) -> Interval:
    """The score of `first` minus that of `second`, two sets of predictions for one test set.

    Each is one prediction a document, or a row of them for each seed.
    """
    return contrast(truth, [(1, first), (-1, second)], metric)


def contrast(
    truth: ArrayLike, terms: list[tuple[float, ArrayLike]], metric: str = "accuracy"
) -> Interval:
    """A weighted sum of scores on one test set, from pairs of a weight and predictions.

    Another test set would give another answer, and so would other seeds. The first gives a normal
    interval and the second Student's, and their half-widths add in squares.
    """
    by_seed, influence = np.zeros(1), np.zeros(1)
    for weight, predictions in terms:
        scored = [score_and_influence(truth, row, metric) for row in np.atleast_2d(predictions)]
        by_seed = by_seed + weight * np.array([value for value, _ in scored])
        influence = influence + weight * np.mean([each for _, each in scored], axis=0)
    estimate, _, high = mean_interval(by_seed)
    from_seeds = high - estimate if len(by_seed) > 1 else 0
    half = float(np.hypot(special.ndtri(0.975) * np.linalg.norm(influence), from_seeds))
    return Interval(estimate, estimate - half, estimate + half)


def difference(first: pd.DataFrame, second: pd.DataFrame, metric: str = "macro_f1") -> Interval:
    """The test score of one method minus another's, each a row for each split, as `tune` gives."""
    first, second = (rows.sort_values(["fold", "seed"]) for rows in (first, second))
    folds = first["fold"].nunique()
    if folds > 1:
        means = [rows.groupby("fold")[metric].mean() for rows in (first, second)]
        return mean_interval(means[0] - means[1], 1 / (folds - 1))
    predictions = [np.stack(rows["predicted"].to_list()) for rows in (first, second)]
    return paired_interval(first["truth"].iloc[0], predictions[0], predictions[1], metric)


def _written(spec: str, value: float) -> str:
    """With a true minus sign, and no sign on a number that rounds to zero."""
    is_zero = spec.format(abs(value)) == spec.format(0.0)
    return spec.format(0.0).lstrip("+") if is_zero else spec.format(value).replace("-", "−")
