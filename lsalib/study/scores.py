"""Scores of predictions, and the choice of a linear SVM's C on validation data."""

from collections.abc import Sequence

import numpy as np

from lsalib.errors import InputError
from lsalib.latent.matrices import Matrix
from lsalib.study.linear import C_GRID, LinearSVM

TITLES = {"accuracy": "accuracy", "macro_f1": "macro-F1"}


def metric_title(metric: str) -> str:
    if metric not in TITLES:
        raise InputError(f"metric is {' or '.join(TITLES)}, not {metric!r}.")
    return TITLES[metric]


def score(truth: np.ndarray, predicted: np.ndarray, metric: str = "macro_f1") -> float:
    """ "accuracy", or "macro_f1" over the classes that occur in `truth`."""
    return float(weighted_scores(truth, predicted, np.ones((1, len(truth))), metric)[0])


def all_scores(truth: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    return {metric: score(truth, predicted, metric) for metric in TITLES}


def weighted_scores(
    truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray, metric: str
) -> np.ndarray:
    """The score under each row of `weights`, which says how often each document counts."""
    is_right = truth == predicted
    if metric == "accuracy":
        return weights @ is_right / weights.sum(axis=1)
    classes, codes = np.unique(np.r_[truth, predicted], return_inverse=True)
    actual, guessed = np.split(codes, 2)
    f1 = []
    for row in weights:
        hits, members, guesses = (
            np.bincount(which, counted, len(classes))
            for which, counted in ((actual, row * is_right), (actual, row), (guessed, row))
        )
        f1.append(np.mean(2 * hits[members > 0] / (members + guesses)[members > 0]))
    return np.array(f1)


def tune_svm(
    fit: tuple[Matrix, np.ndarray],
    validation: tuple[Matrix, np.ndarray],
    metric: str = "macro_f1",
    Cs: Sequence[float] = C_GRID,
) -> tuple[LinearSVM, float]:
    """The SVM whose C scores best on `validation`, and that score. Ties go to the smaller C."""
    X, truth = validation
    scored = ((svm, score(truth, svm.predict(X), metric)) for svm in LinearSVM().path(*fit, Cs))
    return max(scored, key=lambda pair: pair[1])
