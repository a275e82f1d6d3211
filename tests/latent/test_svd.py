import os
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks

from lsalib import SVD, HybridSVD
from lsalib.errors import ConvergenceError, InputError


def random_matrix(rows, columns, density=0.02, seed=0):
    X = sparse.random_array((rows, columns), density=density, rng=seed, format="csr")
    return X @ sparse.diags_array(1 / np.arange(1, columns + 1) ** 0.5)


def exact(X):
    return np.linalg.svd(X.toarray().astype(np.float64), compute_uv=False)


@parametrize_with_checks([SVD(), HybridSVD()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("shape", "k", "solver"),
    [((900, 60), 60, "gram"), ((80, 900), 50, "gram"), ((1100, 2000), 20, "lanczos"),
     ((2000, 1100), 20, "lanczos"), ((700, 3000), 400, "gram")],
)  # fmt: skip
def test_equals_the_dense_svd(shape, k, solver, dtype):
    X = random_matrix(*shape).astype(dtype)
    svd = SVD(k).fit(X)
    sigma = exact(X)
    assert svd.solver_ == solver
    np.testing.assert_allclose(svd.singular_values_, sigma[:k], rtol=1e-4)
    np.testing.assert_allclose(svd.energy_ratio_, sigma[:k] ** 2 / np.sum(sigma**2), rtol=2e-4)
    np.testing.assert_allclose(svd.components_ @ svd.components_.T, np.eye(k), atol=1e-3)
    np.testing.assert_allclose(np.linalg.norm(svd.transform(X), axis=0), sigma[:k], rtol=1e-4)


@pytest.mark.parametrize("copies", [3, 40])
@pytest.mark.parametrize("jitter", [0, 1e-5, 1e-3])
@pytest.mark.parametrize("tol", [1e-4, 1e-2])
def test_repeated_values(copies, jitter, tol):
    rng = np.random.default_rng(0)
    top = 9 + jitter * rng.normal(size=copies)
    sigma = np.sort(np.r_[top, [7] * copies, 5 / np.arange(1, 3000) ** 0.5])[::-1]
    svd = SVD(90, tol=tol).fit(sparse.diags_array(rng.permutation(sigma)))
    assert svd.solver_ == "lanczos"
    np.testing.assert_allclose(svd.singular_values_, sigma[:90], rtol=tol)


def test_the_identity_exhausts_every_block():
    svd = SVD(40).fit(sparse.eye_array(2000))
    np.testing.assert_allclose(svd.components_ @ svd.components_.T, np.eye(40), atol=1e-6)
    np.testing.assert_allclose(svd.singular_values_, 1)


@pytest.mark.parametrize("k", [10, 300])
def test_values_too_spread_for_float32(k):
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(800, 700)) + 300).astype(np.float32)
    sigma = np.linalg.svd(X.astype(np.float64), compute_uv=False)
    np.testing.assert_allclose(SVD(k).fit(X).singular_values_, sigma[:k], rtol=1e-4)


@pytest.mark.parametrize(("offset", "k"), [(1, 20), (1, 600), (8, 20), (8, 600)])
def test_a_dominant_direction_does_not_force_float64(offset, k):
    X = (np.random.default_rng(0).normal(size=(1500, 700)) + offset).astype(np.float32)
    svd = SVD(k).fit(X)
    sigma = np.linalg.svd(X.astype(np.float64), compute_uv=False)
    np.testing.assert_allclose(svd.singular_values_, sigma[:k], rtol=1e-4)
    assert offset > 1 or svd.components_.dtype == np.float32


@pytest.mark.parametrize("shape", [(60, 90), (1500, 1200)])
@pytest.mark.parametrize("share", [0.3, 0.95])
def test_share_of_energy_takes_the_smallest_rank_that_holds_it(shape, share):
    X = random_matrix(*shape, density=0.05)
    kept = np.cumsum(exact(X) ** 2)
    assert SVD(share).fit(X).n_components_ == np.searchsorted(kept, share * kept[-1]) + 1


def assert_keeps_its_promise(X, k, sigma):
    """The values are the true ones, and the directions carry them and are uncorrelated."""
    svd = SVD(k).fit(X)
    np.testing.assert_allclose(svd.singular_values_, sigma[:k], rtol=1e-4)
    U = X.astype(np.float64) @ svd.components_.T.astype(np.float64) / sigma[:k]
    np.testing.assert_allclose(U.T @ U, np.eye(k), atol=5e-4)


@pytest.mark.parametrize("kind", ["column", "row", "cell", "mean"])
@pytest.mark.parametrize("size", [1e2, 5e4, 1e6])
@pytest.mark.parametrize("seed", range(3))
def test_something_large_at_any_scale_and_position(kind, size, seed):
    rng = np.random.default_rng([seed, int(size)])
    shape = rng.permutation([500, 300])
    X = rng.poisson(0.3, shape).astype(float) if kind == "cell" else rng.normal(size=shape)
    row, column = (0, 0) if seed == 0 else rng.integers(shape)
    place = {"column": np.s_[:, column], "row": row, "cell": (row, column), "mean": ...}[kind]
    X[place] += size if kind == "cell" else size**0.5 if kind == "mean" else size / 2
    X = X.astype(rng.choice(["float32", "float64"]))
    sigma = np.linalg.svd(X.astype(np.float64), compute_uv=False)
    for k in (10, 100):
        assert_keeps_its_promise(sparse.csr_array(X) if kind == "cell" else X, k, sigma)


@pytest.mark.parametrize(("mean", "first_column"), [(0, 5e4), (100, 0)])
def test_a_dominant_column_or_mean_in_a_larger_matrix(mean, first_column):
    X = np.random.default_rng(0).normal(mean, 1, (1000, 600))
    X[:, 0] += first_column
    assert_keeps_its_promise(X, 10, np.linalg.svd(X, compute_uv=False))


@pytest.mark.parametrize(
    ("scale", "dtype"), [(1e-200, float), (1e200, float), (1e-30, np.float32), (1e30, np.float32)]
)
def test_the_unit_of_x_does_not_matter(scale, dtype):
    X = np.random.default_rng(0).normal(size=(200, 100))
    sigma = np.linalg.svd(X, compute_uv=False)
    svd = SVD(5).fit((X * scale).astype(dtype))
    np.testing.assert_allclose(svd.singular_values_, scale * sigma[:5], rtol=1e-4)
    np.testing.assert_allclose(svd.energy_ratio_, sigma[:5] ** 2 / sum(sigma**2), rtol=2e-4)


def test_a_long_sum_whose_rounding_all_goes_one_way():
    X = sparse.csr_array(np.full((400_000, 1), 0.1, np.float32))
    np.testing.assert_allclose(SVD(1).fit(X).singular_values_, 0.1 * 400_000**0.5, rtol=1e-4)


@pytest.mark.parametrize("kind", ["flat", "plateau", "copies", "under a spike"])
@pytest.mark.parametrize("spread", [1e-4, 1e-3, 1e-2])
@pytest.mark.parametrize("k", [3, 40])
def test_flat_spectra(kind, spread, k):
    rng = np.random.default_rng([k, int(1 / spread)])
    sigma = {
        "flat": 1 + spread * rng.random(700),
        "plateau": np.r_[1 + spread * rng.random(60), 0.9 * rng.random(640)],
        "copies": np.r_[np.repeat(1 + spread * np.arange(3), 25), rng.random(625)],
        "under a spike": np.r_[1e4, [1 + spread] * 30, np.ones(300), rng.random(369)],
    }[kind]
    X = sparse.diags_array(rng.permutation(sigma), format="csr")
    assert_keeps_its_promise(X, k, np.sort(sigma)[::-1])


@pytest.mark.parametrize(("size", "share"), [(1000, 0.2), (2000, 0.01), (300, 0.5), (300, 1.0)])
def test_a_share_of_the_identity(size, share):
    svd = SVD(share).fit(sparse.eye_array(size))
    assert svd.n_components_ == round(share * size)
    assert svd.energy_ratio_.sum() == pytest.approx(share)


@pytest.mark.parametrize("k", [20, 300])
def test_counts_of_words_stay_in_float32(k):
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.lognormal(3, 0.5, (1500, 1)) / np.arange(1, 701))
    assert SVD(k).fit(sparse.csr_array(counts)).components_.dtype == np.float32


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_fit_and_transform_work_after_a_fork():
    script = """if True:
        import multiprocessing, numpy as np, torch
        from lsalib import SVD
        torch.set_num_threads(2)
        X = np.random.default_rng(0).normal(size=(900, 600)).astype(np.float32)
        svd = SVD(5).fit(X)
        features = svd.transform(X)
        def again():
            return svd.transform(X), SVD(5).fit_transform(X)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            for found in pool.apply_async(again).get(60):
                np.testing.assert_allclose(found, features, atol=0.1)
    """
    subprocess.run([sys.executable, "-c", script], check=True)


def test_signs_and_directions_agree_between_solvers_and_ranks():
    X = random_matrix(1100, 1500)
    few, many = SVD(5).fit(X), SVD(400).fit(X[::-1])
    assert (few.solver_, many.solver_) == ("lanczos", "gram")
    np.testing.assert_allclose(few.transform(X), many.truncated(5).transform(X), atol=1e-3)


@pytest.mark.parametrize("size", [30, 900])
def test_a_rank_that_the_matrix_lacks(size):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(size, 3)) @ rng.normal(size=(3, size))
    with pytest.raises(InputError, match="has rank 3"):
        SVD(5).fit(X)
    assert SVD(5, allow_fewer=True).fit(X).n_components_ == 3


def test_no_convergence_is_an_error():
    with pytest.raises(ConvergenceError):
        SVD(20, tol=1e-30).fit(random_matrix(50, 50, 0.5))


@pytest.mark.parametrize(
    ("k", "X", "message"),
    [
        (4, np.eye(3), "at most 3"),
        (0, np.eye(3), "n_components"),
        (1.5, np.eye(3), "n_components"),
        (1, np.full((2, 2), np.nan), "NaN"),
        (1, np.zeros((2, 2)), "only zeros"),
        (1000, sparse.eye_array(2000, 600_000), "limit"),
    ],
)
def test_bad_input_gets_one_line(k, X, message):
    with pytest.raises(InputError, match=message) as error:
        SVD(k).fit(X)
    assert "\n" not in str(error.value)
