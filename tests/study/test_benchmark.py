import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_info

from lsalib.study.speed import peers
from lsalib.study.speed.benchmark import ONE, OURS, Benchmark, exact_singular_values
from lsalib.study.speed.measurement import measure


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


def blas_threads():
    return max(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")


def test_a_limit_on_threads_reaches_the_peer():
    bench = Benchmark(repeats=1)
    bench.race("j", "d", {"peer": (blas_threads,)}, "terms", threads=ONE)
    assert bench.runs[0]["answer"] == 1
