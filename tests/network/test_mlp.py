import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.utils.estimator_checks import parametrize_with_checks

from lsalib import MLPClassifier
from lsalib._fast import rounding
from lsalib.errors import InputError
from lsalib.network import inputs

X, y = make_classification(400, 12, n_informative=6, n_classes=3, random_state=0)


def weights(net):
    return torch.cat([part.detach().ravel() for part in net.module_.parameters()])


@parametrize_with_checks([MLPClassifier(16, epochs=30, learning_rate=0.03)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("activation", ["relu", "softplus"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_steps_equal_autograd_and_adam(activation, form):
    options = {"activation": activation, "batch_size": 400, "weight_decay": 0.01, "random_state": 0}
    module = MLPClassifier(epochs=0, **options).fit(X, y).module_
    adam = torch.optim.Adam(module.parameters(), 5e-4, eps=1e-7, weight_decay=0.01)
    losses = []
    for _ in range(8):
        adam.zero_grad()
        loss = torch.nn.functional.cross_entropy(module(torch.tensor(X).float()), torch.tensor(y))
        loss.backward()
        adam.step()
        losses.append(loss.item())
    net = MLPClassifier(epochs=8, **options).fit(form(X), y)
    np.testing.assert_allclose(net.history_["train_loss"], losses, rtol=1e-5)
    expected = module(torch.tensor(X).float()).softmax(1).detach()
    np.testing.assert_allclose(net.predict_proba(form(X)), expected, atol=1e-5)


@pytest.mark.parametrize("epochs", [3, None])
def test_a_sweep_gives_the_networks_that_single_fits_give(epochs):
    net = MLPClassifier(8, epochs=epochs, learning_rate=0.02, activation="softplus", random_state=1)
    swept = net.fit_sweep([X, sparse.csr_array(X)], [[2, 7], [12]], y)
    for member, width in zip(swept, (2, 7, 12), strict=True):
        net.fit(X[:, :width], y)
        assert member.best_epoch_ == net.best_epoch_
        np.testing.assert_allclose(weights(member), weights(net), atol=2e-3)


def test_a_torch_without_the_fused_kernel_trains_the_same_network(monkeypatch):
    net = MLPClassifier(8, epochs=5, learning_rate=0.01, weight_decay=0.01, random_state=0)
    expected = weights(net.fit(X, y))
    monkeypatch.delattr(torch, "_fused_adam_", raising=False)
    np.testing.assert_allclose(weights(net.fit(X, y)), expected, atol=1e-5)


def test_terms_that_no_batch_holds_change_nothing():
    wide = sparse.hstack([sparse.csr_array(X), sparse.csr_array((len(X), 3000))], "csr")
    net = MLPClassifier(8, epochs=2, precision="float32", random_state=0)
    found = weights(net.fit(wide, y))
    np.testing.assert_allclose(found, weights(net.fit(wide.toarray(), y)), atol=1e-4)


def test_streamed_projection_equals_the_held_one(monkeypatch):
    P = np.random.default_rng(0).normal(size=(12, 5))
    net = MLPClassifier(epochs=2, random_state=0)
    monkeypatch.setattr(inputs, "MAX_HELD", 0)
    (streamed,) = net.fit_sweep([inputs.Projected(sparse.csr_array(X), P)], [[5]], y)
    np.testing.assert_allclose(weights(streamed), weights(net.fit(X @ P, y)), atol=1e-5)


def test_early_stopping_keeps_the_best_weights():
    net = MLPClassifier(learning_rate=0.02, random_state=0)
    net.fit(X[:300], y[:300], validation=(X[300:], y[300:]))
    losses = net.history_["validation_loss"]
    assert net.best_epoch_ == np.argmin(losses) + 1 < len(losses)
    loss = -np.log(net.predict_proba(X[300:])[range(100), y[300:]]).mean()
    assert loss == pytest.approx(min(losses), rel=1e-4)


@pytest.mark.parametrize(("rate", "waited"), [(1e-4, 100), (5e-4, 100), (5e-3, 10), (0.1, 3)])
def test_a_small_corpus_waits_for_fewer_steps_at_a_larger_rate(rate, waited):
    net = MLPClassifier(4, learning_rate=rate, tol=1e9, random_state=0)  # no gain is enough
    net.fit(X[:200], y[:200], validation=(X[200:], y[200:]))
    assert len(net.history_["validation_loss"]) == 1 + waited


def test_a_few_rows_get_enough_steps():
    assert MLPClassifier(random_state=0).fit(X[:40], y[:40]).score(X[:40], y[:40]) == 1


def test_reduced_precision_gives_nearly_the_same_network(monkeypatch):
    monkeypatch.setattr(rounding, "has_bfloat16", lambda device: True)
    wide, labels = make_classification(500, 300, random_state=0)
    auto, full = (
        MLPClassifier(epochs=3, precision=precision, random_state=0).fit(wide, labels)
        for precision in ("auto", "float32")
    )
    np.testing.assert_allclose(auto.predict_proba(wide), full.predict_proba(wide), atol=0.02)
    assert not torch.equal(weights(auto), weights(full))


FORK = """
import multiprocessing, numpy as np, torch
from scipy import sparse
from lsalib import MLPClassifier
from lsalib._fast import cores

cores._load.busy_cores = lambda: 0  # so that the parent starts its threads on a busy computer too
torch.set_num_threads(2)
X, y = np.random.default_rng(0).random((2000, 300), dtype=np.float32), np.arange(2000) % 2
net = MLPClassifier(epochs=0).fit(X, y)
forms = [X, X.astype(float), sparse.csr_array(X)]
expected = [net.predict_proba(each) for each in forms]
with multiprocessing.get_context("fork").Pool(1) as pool:
    found = pool.map_async(net.predict_proba, forms).get(timeout=60)
np.testing.assert_allclose(found, expected, atol=1e-5)
"""


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="This system has no fork.")
def test_prediction_works_after_a_fork():
    subprocess.run([sys.executable, "-c", FORK], check=True)


def test_the_seed_alone_decides_and_global_state_is_untouched():
    before = torch.get_rng_state()
    a, b, c = (weights(MLPClassifier(epochs=1, random_state=s).fit(X, y)) for s in (0, 0, 1))
    assert torch.equal(a, b) and not torch.equal(a, c)
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize(
    ("options", "rows", "labels", "message"),
    [
        ({}, X, np.zeros(400), "one class"),
        ({}, X * np.nan, y, "NaN"),
        ({}, X, y[:-1], "399 labels"),
        ({"device": "abacus"}, X, y, "does not work"),
        ({"epochs": -1}, X, y, "epochs"),
    ],
)
def test_bad_input(options, rows, labels, message):
    with pytest.raises(InputError, match=message):
        MLPClassifier(**options).fit(rows, labels)
