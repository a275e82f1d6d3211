import numpy as np
import pytest
from scipy import sparse

from lsalib import SVD, MLPClassifier
from lsalib.study.directions import centred_energy, label_energy, rank_for
from lsalib.study.latent_network.noise import scramble_labels, scramble_words
from lsalib.study.latent_network.ranks import fair_column, parameter_count
from lsalib.study.linear import fit_temperature
from lsalib.study.published import TABLE_1

rng = np.random.default_rng(0)
X = sparse.csr_matrix(rng.poisson(0.6, (300, 20)), dtype=np.float32)
y = np.where(X[:, :4].sum(axis=1).A1 + rng.normal(size=300) > 2, "yes", "no")


def test_the_parameter_count_is_the_modules_and_the_papers_less_its_normalisation():
    net = MLPClassifier(epochs=0).fit(X, y)
    assert parameter_count(20, 2) == sum(part.numel() for part in net.module_.parameters())
    for k, published in TABLE_1["parameters"].drop("raw").items():
        assert parameter_count(k, 2) + 1024 == published


def test_the_fair_protocol_chooses_nothing_from_the_test_labels():
    parts = [(X[:200], y[:200]), (X[200:250], y[200:250])]
    first, second = (
        fair_column([*parts, (X[250:], labels)], [2, 10, 99], [0]) for labels in (y[250:], y[:50])
    )
    assert list(first.nets) == [2, 10, 20, None]
    assert first.best_rank() == second.best_rank()
    for k in first.nets:
        np.testing.assert_array_equal(first.predictions[k], second.predictions[k])


def test_centred_energy_equals_the_dense_svd():
    centred = X.toarray().astype(float) - X.toarray().mean(axis=0)
    expected = np.linalg.svd(centred, compute_uv=False) ** 2
    np.testing.assert_allclose(centred_energy(SVD(1.0).fit(X), X), expected, rtol=1e-4)


@pytest.mark.parametrize("k", [8, 20])
def test_label_energy_is_cross_validated_least_squares(k):
    svd = SVD(1.0).fit(X)
    target = (y == "yes") - np.mean(y == "yes")
    residual = np.linalg.lstsq(svd.transform(X)[:, :k].astype(float), target)[1][0]
    expected = 1 - residual / (target @ target) / (1 - k / 300) ** 2
    assert label_energy(svd, X, y)[k - 1] == pytest.approx(max(expected, 0), abs=1e-5)


def test_rank_for():
    assert [rank_for(np.array([0.5, 0.9, 0.95]), share) for share in (0.5, 0.6, 1)] == [1, 2, 3]


def test_noise_moves_words_and_labels_but_keeps_the_totals():
    noisy = scramble_words(X, 0.5, rng)
    assert (noisy != X).nnz and all((noisy.sum(axis) == X.sum(axis)).all() for axis in (0, 1))
    assert (scramble_words(X, 0, rng) != X).nnz == 0
    labels = scramble_labels(y, 0.5, rng)
    assert sorted(labels) == sorted(y) and 0.15 < np.mean(labels != y) < 0.35


def test_the_temperature_recovers_the_true_probabilities():
    scores = rng.normal(size=(5000, 3))
    truth = (4 * scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    assert fit_temperature(scores, truth[:, None] == range(3)) == pytest.approx(0.25, rel=0.1)
