import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import f1_score

from lsalib.study.claims import claim, verdicts
from lsalib.study.intervals import Interval, difference, mean_interval, paired_interval
from lsalib.study.scores import score, score_and_influence, tidy


def test_macro_f1_is_scikit_learns_over_the_true_classes():
    rng = np.random.default_rng(0)
    truth, predicted = rng.choice(list("bcd"), 99), rng.choice(list("abc"), 99)
    expected = f1_score(truth, predicted, labels=list("bcd"), average="macro")
    assert score(truth, predicted) == pytest.approx(expected)


def test_the_influence_is_the_derivative_by_a_documents_weight():
    truth, predicted = np.random.default_rng(0).integers(3, size=(2, 20))
    value, influence = score_and_influence(truth, predicted, "macro_f1")
    moved = [f1_score(truth, predicted, average="macro", sample_weight=1 + 1e-6 * one)
             for one in np.eye(20)]  # fmt: skip
    np.testing.assert_allclose(influence, (np.array(moved) - value) / 1e-6, atol=1e-6)


def test_the_mean_interval_is_students_and_widens_for_folds():
    values = np.random.default_rng(0).normal(size=10)
    plain, folds = mean_interval(values), mean_interval(values, 1 / 4)
    assert plain[1:] == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))
    assert (folds.high - folds.low) / (plain.high - plain.low) == pytest.approx(3.5**0.5)


def test_the_paired_interval_agrees_with_the_normal_one():
    rng = np.random.default_rng(0)
    first, second = rng.random(2000) < 0.8, rng.random(2000) < 0.7
    found = paired_interval(np.ones(2000, bool), first, [second, second])
    assert found == pytest.approx(mean_interval(1.0 * first - second), abs=1e-4)


@pytest.mark.parametrize("metric", ["accuracy", "macro_f1"])
@pytest.mark.parametrize(("seeds", "spread"), [(1, 0), (3, 0), (3, 0.02), (3, 0.1), (5, 0.05)])
def test_paired_intervals_cover_95_percent(metric, seeds, spread):
    """Two models of equal skill, which varies by `spread` from seed to seed."""
    rng, trials, covered = np.random.default_rng(0), 400, 0
    for _ in range(trials):
        truth, runs = rng.integers(3, size=600), []
        for luck in rng.random((2, 600)):
            skill = rng.normal(0.7, spread, (seeds, 1))
            runs.append(np.where(luck < skill, truth, (truth + 1) % 3))
        _, low, high = paired_interval(truth, *runs, metric)
        covered += low <= 0 <= high
    assert stats.binomtest(covered, trials, 0.95, "less").pvalue > 0.05
    assert covered < trials


def test_a_model_does_not_differ_from_itself():
    truth, *runs = np.random.default_rng(0).integers(2, size=(4, 50))
    assert paired_interval(truth, runs, runs) == (0, 0, 0)


def test_a_difference_over_folds_is_paired_and_corrected():
    first, second = np.random.default_rng(0).random((2, 5))
    rows = pd.DataFrame({"seed": 0, "fold": range(5)})
    found = difference(rows.assign(macro_f1=first), rows.assign(macro_f1=second)[::-1])
    assert found == pytest.approx(mean_interval(first - second, 1 / 4))


def test_a_single_run_is_written_without_infinite_ends():
    single = mean_interval([-0.0001])
    assert (single.format(), single.in_points()) == ("0.0", "0.0 points (from a single run)")


def test_tidy_rows():
    rows = pd.DataFrame({"k": [2, None], "seed": 0, "C": 1, "accuracy": [0.5, 0.75]})
    assert tidy(rows, ["k"], ["accuracy"], dataset="d").to_csv(index=False).split() == [
        "k,seed,metric,value,dataset", "2,0,accuracy,0.5,d", ",0,accuracy,0.75,d"
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("ends", "side", "expected"),
    [((0.1, 0.3), "above", "holds"), ((0.1, 0.3), "below", "does not hold"),
     ((-0.1, 0.3), "above", "undecided"), ((None, None), "below", "undecided")],
)  # fmt: skip
def test_verdicts(ends, side, expected):
    words = {"dataset": "d", "published": "p", "quantity": "q", "primary": True, "ours": True}
    rows = claim("key", "A claim", measured=Interval(0.2, *ends), side=side, **words)
    line = verdicts(rows).loc["key"]
    assert (line["Verdict"], line["Test"]) == (expected, f"q: {side} 0 (our threshold)")
