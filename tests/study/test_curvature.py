import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.datasets import make_classification

from lsalib import MLPClassifier, hessian_spectrum
from lsalib.study.claims import verdicts
from lsalib.study.curvature import landscape
from lsalib.study.curvature.claims import convergence_claims, size_interval
from lsalib.study.curvature.landscape import pick
from lsalib.study.curvature.minimum import second_order_check, train_to_rest

X, y = make_classification(200, 6, n_informative=4, n_classes=3, flip_y=0.2, random_state=0)


def fits(seeds=1, hidden=6, **options):
    net = MLPClassifier(hidden, **{"epochs": 5} | options)
    return list(landscape.fits(net, X, y, [5], seeds))


def spectrum_of(fit):
    return hessian_spectrum(fit.net, fit.X, y, top=3)


def values(rows):
    return rows.groupby("metric")["value"].mean()


def test_the_symmetries_keep_the_loss_and_random_moves_do_not():
    (fit,) = fits()
    rows = landscape.symmetries(fit, spectrum_of(fit).loss)
    assert pick(rows, metric="change")["value"].abs().max() < 1e-12
    assert pick(rows, metric="random_change")["value"].abs().min() > 1e-3
    assert pick(rows, metric="distance")["value"].min() > 1


def test_a_smooth_loss_follows_the_predicted_parabola():
    (fit,) = fits(activation="softplus")
    rows = landscape.most_negative_line(fit, spectrum_of(fit), reach=0.01)
    measured, predicted = (pick(rows, metric=name)["value"] for name in ("change", "predicted"))
    np.testing.assert_allclose(measured, predicted, atol=1e-6)
    assert values(rows)["bend"] == pytest.approx(values(rows)["smallest"], rel=1e-3)
    assert measured.iloc[-1] < 0


def test_a_smooth_network_comes_to_rest_at_a_minimum():
    (fit,) = fits(hidden=3, activation="softplus", weight_decay=0.01)
    rested, norms = train_to_rest(fit, 3000)
    assert norms[-1] < 1e-6 < 1e-2 < norms[0]
    assert values(second_order_check(rested))["passes"] == 1
    assert values(second_order_check(fit))["stationary"] == 0


def test_a_saddle_is_stationary_but_does_not_pass():
    # With no weights the gradient is zero for balanced classes, yet small weights would help.
    rows, labels = np.array([[1.0], [-1.0]] * 10), np.array([0, 1] * 10)
    net = MLPClassifier(2, epochs=0, activation="softplus", weight_decay=0.01).fit(rows, labels)
    for part in net.module_.parameters():
        torch.nn.init.zeros_(part)
    found = values(second_order_check(landscape.Fit(net, rows, labels, {})))
    assert found[["stationary", "definite", "passes"]].tolist() == [1, 0, 0]


def test_barely_trained_networks_pass_only_the_published_test():
    parts = [landscape.published_test(fit, 3) for fit in fits(6) + fits(6, epochs=0)]
    for fit in fits(6):
        spectrum = spectrum_of(fit)
        parts += [landscape.both_ends(fit, spectrum), landscape.gradient_step(fit, spectrum)]
    table = verdicts(convergence_claims(pd.concat(parts), "synthetic", epochs=5))
    assert table["Verdict"].tolist() == ["holds"] + ["does not hold"] * 4


def test_sizes_get_a_geometric_interval():
    estimate, low, high = size_interval(pd.Series([0.01, 0.1, 1]))
    assert estimate == pytest.approx(0.1) and low * high == pytest.approx(0.01)


def test_the_shares_of_the_density_add_up():
    (fit,) = fits()
    found = values(landscape.density_rows(fit, spectrum_of(fit).density(), near=0.01))
    assert found[["negative_share", "flat_share", "positive_share"]].sum() == pytest.approx(1)


def test_a_sample_keeps_a_rare_class():
    labels = np.array(["common"] * 999 + ["rare"])
    assert set(labels[landscape.some_rows(labels, 10)]) == {"common", "rare"}
