import numpy as np
import pytest
from sklearn.datasets import make_classification

from lsalib import MLPClassifier, hessian_spectrum
from lsalib.study.speed.peers_hessian import eigsh_top, pyhessian_top

X, y = make_classification(200, 10, random_state=0)


@pytest.fixture(params=[0, 0.5])
def net(request):
    return MLPClassifier(8, epochs=3, weight_decay=request.param, random_state=0).fit(X, y)


def test_eigsh_solves_the_same_problem(net):
    ours = hessian_spectrum(net, X, y, top=4).largest
    np.testing.assert_allclose(eigsh_top(net, X, y, 4, 1e-3), ours, rtol=1e-3)


def test_pyhessian_solves_the_same_problem_and_leaves_the_network_alone(net):
    pytest.importorskip("pyhessian")
    ours = hessian_spectrum(net, X, y, top=2).largest
    np.testing.assert_allclose(pyhessian_top(net, X, y, 2), ours, rtol=0.05)
    assert all(part.grad is None for part in net.module_.parameters())
