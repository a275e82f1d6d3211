"""Each method on a GPU, against a dense float64 answer or the same fit on the CPU."""

import numpy as np
import pytest
import torch
from scipy import sparse
from sklearn.base import clone
from sklearn.preprocessing import normalize

from lsalib import LSA, SVD, HybridSVD, MLPClassifier
from lsalib.latent.similarity import cosine, nearest_neighbours
from lsalib.network import inputs
from lsalib.study.ranks import fit_ranks

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="There is no GPU.")


def counts(rows, terms):
    """Rows of three classes, with terms that grow rarer as words do."""
    rng, labels = np.random.default_rng(0), np.arange(rows) % 3
    rates = 20 / np.arange(1, terms + 1) * rng.gamma(2, 0.5, (3, terms))
    return sparse.csr_matrix(rng.poisson(rates[labels]), dtype=np.float32), labels


def unit_rows(*shape):
    return normalize(np.random.default_rng(1).normal(size=shape)).astype(np.float32)


@pytest.mark.parametrize("shape", [(60, 40), (1500, 3000), (3000, 1500)])
@pytest.mark.parametrize("amount", [5, 30, 0.9])
@pytest.mark.parametrize("tol", [1e-4, 1e-8])
@pytest.mark.parametrize("is_dense", [False, True])
def test_the_svd_is_the_dense_one(shape, amount, tol, is_dense):
    X, _ = counts(*shape)
    svd = SVD(amount, tol=tol, device="cuda").fit(X.toarray() if is_dense else X)
    exact = np.linalg.svd(X.toarray().astype(float), compute_uv=False)[: svd.n_components_]
    np.testing.assert_allclose(svd.singular_values_, exact, rtol=tol)
    np.testing.assert_allclose(np.linalg.norm(svd.transform(X), axis=0), exact, rtol=1e-3)


@pytest.mark.parametrize("shape", [(900, 1500), (1500, 900)])
@pytest.mark.parametrize("terms", ["factored", "sparse", "dense", None])
@pytest.mark.parametrize("documents", ["groups", "sparse", None])
def test_hybrid_svd_is_that_of_the_cpu(shape, terms, documents):
    X, labels = counts(*shape)
    E, D = unit_rows(shape[1], 30), unit_rows(shape[0], 30)
    similarity = {"factored": cosine(E), "sparse": nearest_neighbours(E, 5), "dense": E @ E.T}
    np.fill_diagonal(similarity["dense"], 0)
    given = {"groups": {"groups": labels}, "sparse": {"doc_similarity": nearest_neighbours(D, 5)}}
    model = HybridSVD(10, term_similarity=similarity.get(terms), alpha=0.05, beta=0.05)
    here, there = (
        clone(model).set_params(device=device).fit(X, **given.get(documents, {}))
        for device in ("cpu", "cuda")
    )
    np.testing.assert_allclose(there.singular_values_, here.singular_values_, rtol=2e-4)
    np.testing.assert_allclose(there.components_[:3], here.components_[:3], atol=1e-3)


@pytest.mark.parametrize("shape", [(300, 1500), (4000, 5000), (4000, 300)])
def test_the_distilled_space_is_that_of_the_cpu(shape):
    X, E = normalize(counts(*shape)[0]), unit_rows(shape[0], 24)
    here, there = (HybridSVD(10, device=d).fit(X, embeddings=E) for d in ("cpu", "cuda"))
    np.testing.assert_allclose(there.singular_values_, here.singular_values_, rtol=1e-3)


def test_lsa_is_that_of_the_cpu():
    texts = [" ".join(f"w{term}" for term in row.indices) for row in counts(300, 500)[0]]
    model = LSA(3, term_similarity="cooccurrence")
    here, there = (clone(model).set_params(device=d).fit_transform(texts) for d in ("cpu", "cuda"))
    np.testing.assert_allclose(there, here, atol=1e-2)


@pytest.mark.parametrize("epochs", [3, None])
@pytest.mark.parametrize("held", [0, inputs.MAX_HELD])
def test_a_sweep_of_networks_is_that_of_the_cpu(epochs, held, monkeypatch):
    monkeypatch.setattr(inputs, "MAX_HELD", held)
    X, labels = counts(600, 20_000)
    svd, training, validation = SVD(20).fit(X), (X[:500], labels[:500]), (X[500:], labels[500:])
    net = MLPClassifier(16, epochs=epochs, activation="softplus", random_state=0)
    here, there = (
        fit_ranks(clone(net).set_params(device=device), svd, [2, 20], training, validation)
        for device in ("cpu", "cuda")
    )
    for ours, theirs in zip(there["model"], here["model"], strict=True):
        assert all(part.is_cpu for part in ours.module_.parameters())
        losses = (each.history_["validation_loss"][:3] for each in (ours, theirs))
        np.testing.assert_allclose(*losses, rtol=1e-2)
