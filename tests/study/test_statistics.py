import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.datasets import make_classification
from sklearn.metrics import f1_score
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from lsalib.study.claims import claim, verdicts
from lsalib.study.intervals import Interval, mean_interval, paired_interval
from lsalib.study.linear import LinearSVM
from lsalib.study.scores import score, tune_svm


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("C", [0.01, 1, 30])
def test_the_svm_is_liblinears(classes, form, C):
    X, y = make_classification(300, 20, n_informative=6, n_classes=classes, random_state=0)
    X = form(normalize(X))
    ours, theirs = LinearSVM(C).fit(X, y), LinearSVC(C=C, tol=1e-9, dual=False).fit(X, y)
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=5e-3)


def test_the_svm_converges_on_short_rows_sorted_by_label():
    labels = np.arange(20_000) >= 10_000
    X = 1e-3 * np.random.default_rng(0).normal(labels[:, None], size=(20_000, 5))
    assert LinearSVM(0.01).fit(X, labels).score(X, labels) > 0.85


def test_tuning_returns_the_best_validation_score():
    X, y = make_classification(200, 50, random_state=0)
    fit, held = (X[:99] / 9, y[:99]), (X[99:] / 9, y[99:])
    _, best = tune_svm(fit, held, "accuracy", [0.001, 1])
    assert best == max(LinearSVC(C=C).fit(*fit).score(*held) for C in (0.001, 1))


def test_macro_f1_is_scikit_learns():
    truth, predicted = np.random.default_rng(0).choice(list("abc"), (2, 99))
    assert score(truth, predicted) == pytest.approx(f1_score(truth, predicted, average="macro"))


def test_the_mean_interval_is_students_and_widens_for_folds():
    values = np.random.default_rng(0).normal(size=10)
    plain, folds = mean_interval(values), mean_interval(values, 1 / 4)
    assert plain[1:] == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))
    assert (folds.high - folds.low) / (plain.high - plain.low) == pytest.approx(3.5**0.5)


def test_the_paired_interval_agrees_with_the_normal_one():
    rng = np.random.default_rng(0)
    first, second = rng.random(2000) < 0.8, rng.random(2000) < 0.7
    found = paired_interval(np.ones(2000, bool), first, [second, second])
    assert found == pytest.approx(mean_interval(1.0 * first - second), abs=0.004)


@pytest.mark.parametrize(
    ("ends", "side", "expected"),
    [((0.1, 0.3), "above", "holds"), ((0.1, 0.3), "below", "does not hold"),
     ((-0.1, 0.3), "above", "undecided"), ((None, None), "below", "undecided")],
)  # fmt: skip
def test_verdicts(ends, side, expected):
    words = {"dataset": "d", "published": "p", "quantity": "q"}
    rows = claim("key", "A claim", measured=Interval(0.2, *ends), side=side, **words)
    assert verdicts(rows)["Verdict"].tolist() == [expected]


def test_a_model_does_not_differ_from_itself():
    truth, *runs = np.random.default_rng(0).integers(2, size=(4, 50))
    assert paired_interval(truth, runs, runs) == (0, 0, 0)
