import numpy as np
from scipy import sparse

from lsalib.study.speed import peers
from lsalib.study.speed.benchmark import OURS, Benchmark, exact_singular_values
from lsalib.study.timing import measure


def test_memory_is_that_of_the_job():
    assert 150e6 < measure(np.random.default_rng(0).random, 25_000_000, repeats=1).added < 700e6


def test_the_hybrid_peer_solves_the_same_problem():
    X = sparse.random_array((40, 60), density=0.3, rng=0, format="csr")
    E = np.random.default_rng(0).normal(size=(60, 5))
    E /= np.linalg.norm(E, axis=1, keepdims=True)
    expected = exact_singular_values(X, 4, E, 0.3)
    np.testing.assert_allclose(peers.hybrid_svds(X, E, [0.3], [4]), expected, rtol=1e-4)


def test_the_lead_is_over_the_fastest_accurate_peer():
    runs = [(OURS, 1, 1e-6), ("rough", 2, 1e-2), ("slow", 9, 1e-6), ("good", 4, 1e-5)]
    job = {"job": "j", "dataset": "d", "measure": "error"}
    bench = Benchmark(runs=[job | {"method": m, "seconds": s, "answer": e} for m, s, e in runs])
    assert bench.leads()[["method", "ratio"]].values.tolist() == [["good", 4]]
