import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from lsalib import Vectorizer
from lsalib.study import linear
from lsalib.study.linear import LinearSVM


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


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("terms", [30, 900])
def test_balanced_weights_and_wide_repeated_rows_are_liblinears(classes, terms):
    rng = np.random.default_rng(0)
    y = rng.geometric(0.5, 120).clip(max=classes)
    X = normalize(sparse.random(100, terms, 0.2, "csr", rng=rng))[np.arange(120) % 100]
    ours = LinearSVM(3, class_weight="balanced").fit(X, y)
    theirs = LinearSVC(C=3, class_weight="balanced", tol=1e-9, dual=False).fit(X, y)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-2)


def test_one_huge_row_among_short_ones():
    rng, y = np.random.default_rng(0), np.arange(91) % 3
    short = sparse.random(90, 20_000, 5e-4, rng=rng).ceil().tolil()
    short[np.arange(90), y[:90]] = 1
    X = sparse.vstack([short, sparse.csr_array(np.ceil(1e4 / np.arange(1, 20_001))[None])], "csr")
    scores = LinearSVM(0.03).fit(X, y).decision_function(X[:90])
    theirs = LinearSVC(C=0.03, tol=1e-9, dual=True, max_iter=10**5).fit(X, y)
    np.testing.assert_allclose(scores, theirs.decision_function(X[:90]), atol=2e-2)


def test_many_classes_get_the_same_model_in_sparse_form(monkeypatch):
    X, y = make_classification(300, 20, n_informative=6, n_classes=4, random_state=0)
    X = sparse.csr_matrix(normalize(X))
    dense = LinearSVM().fit(X, y)
    monkeypatch.setattr(linear, "MANY_CLASSES", 3)
    lean = LinearSVM().fit(X, y)
    assert sparse.issparse(lean.coef_)
    np.testing.assert_allclose(lean.predict_proba(X), dense.predict_proba(X), atol=1e-2)


@pytest.mark.parametrize("seed", range(6))
def test_wide_counts_in_blocks_of_classes_are_liblinears(seed, monkeypatch):
    """Some terms are in one row, some in none, some rows are empty, and none has unit length."""
    monkeypatch.setattr(linear, "CLASSES_AT_ONCE", 3)
    rng = np.random.default_rng(seed)
    counts = rng.poisson(3 / np.arange(1, 401), (90, 400)) * (rng.random((90, 1)) > 0.1)
    X, y = sparse.csr_matrix(counts, dtype=float), np.arange(90) % 7
    for ours in LinearSVM().path(X, y, [0.01, 1, 10]):
        theirs = LinearSVC(C=ours.C, tol=1e-10, dual=False, max_iter=10**5).fit(X, y)
        np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-2)
        np.testing.assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-2)


def test_rows_that_share_no_term():
    X, y = sparse.eye(6, 9, format="csr"), np.arange(6) % 3
    theirs = LinearSVC(tol=1e-9, dual=False).fit(X, y)
    np.testing.assert_allclose(LinearSVM().fit(X, y).coef_, theirs.coef_, atol=1e-3)


def test_where_float32_cannot_settle_the_answer_is_still_right():
    X, y = make_classification(100, 10, random_state=0)
    X, theirs = normalize(X), LinearSVC(tol=1e-9, dual=False)
    np.testing.assert_allclose(LinearSVM(tol=-1).fit(X, y).coef_, theirs.fit(X, y).coef_, atol=2e-2)


def test_one_text_of_a_megabyte_among_short_ones():
    rng, y = np.random.default_rng(0), np.arange(49) % 2
    texts = [f"{rng.choice([['good', 'fine'], ['bad', 'poor']][label])} food" for label in y[:48]]
    texts.append(" ".join(f"w{i}" for i in range(130_000)))
    X = Vectorizer(ngrams=2).fit_transform(texts)
    assert all(svm.score(X[:48], y[:48]) == 1 for svm in LinearSVM().path(X, y))
