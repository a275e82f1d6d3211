import sys
from itertools import permutations
from math import log

import numpy as np
import pytest
from sklearn.metrics.pairwise import cosine_similarity

from lsalib import HybridSVD, Vectorizer
from lsalib.study.beyond import relevance
from lsalib.study.beyond.arrivals import Arrivals
from lsalib.study.beyond.end_to_end import Trial, check_gradient
from lsalib.study.beyond.tasks import Tasks
from lsalib.text.corpus import Corpus

WORDS = np.array([f"w{number}" for number in range(45)])


@pytest.fixture(scope="module")
def corpus():
    """Three classes, each fond of its own 15 words."""
    rng, classes = np.random.default_rng(0), np.arange(300) % 3
    odds = np.where(np.arange(45) // 15 == classes[:, None], 12, 1) / 210
    texts = [" ".join(rng.choice(WORDS, 14, p=row)) for row in odds]
    return Corpus("topics", texts, classes.astype(str), np.arange(300))


@pytest.fixture(scope="module")
def vectors(tmp_path_factory):
    path, rng = tmp_path_factory.mktemp("vectors") / "random.vec", np.random.default_rng(0)
    lines = [" ".join([word, *map(str, rng.normal(size=4))]) for word in WORDS]
    path.write_text("\n".join(["45 4", *lines, ""]))
    return str(path)


@pytest.fixture(scope="module")
def tasks(corpus, vectors):
    return Tasks(*corpus.split(), Vectorizer(), vectors, 45)


def test_cooccurring_terms_are_those_of_highest_npmi():
    X = np.random.default_rng(0).random((60, 12)) < np.linspace(0, 0.6, 12)
    npmi = np.zeros((12, 12))
    for a, b in permutations(range(12), 2):
        if (both := (X[:, a] & X[:, b]).sum()) >= 3:
            npmi[a, b] = log(both / 60 / X[:, a].mean() / X[:, b].mean()) / -log(both / 60)
    for row, chosen in zip(npmi, relevance.cooccurring(X, n=3), strict=True):
        np.testing.assert_allclose(np.sort(row[chosen]), np.sort(row[row > 1e-9])[-3:])


def test_a_term_that_only_follows_the_large_class_marks_nothing():
    labels = np.array(["small"] * 10 + ["large"] * 90)
    X = np.c_[labels == "small", labels == "small", np.ones((100, 2)), np.zeros(100)]
    assert np.argwhere(relevance.same_class(X, labels)).tolist() == [[0, 1], [1, 0]]


def test_precision_at_ten_is_that_of_a_full_sort(tasks):
    nearest = np.argsort(-cosine_similarity(tasks.X_held, tasks.X))[:, :10]
    expected = (tasks.labels[nearest] == tasks.held_labels[:, None]).mean(1)
    np.testing.assert_allclose(tasks.scores(tasks.tfidf(), [0])["documents"], expected)


def test_a_true_space_scores_well_and_a_random_one_does_not(tasks):
    true, random = (
        tasks.scores(each, [0]) for each in (tasks.svd(3), tasks.projected(tasks.vectors))
    )
    assert true["nmi"].mean() > 0.9 and true["ari"].mean() > 0.9
    for metric, chance in tasks.chance().items():
        assert true[metric].mean() > max(random[metric].mean(), 1.5 * chance.mean())


def test_gensim_finds_the_same_space(tasks):
    pytest.importorskip("gensim")
    for ours, theirs in zip(tasks.svd(3), tasks.gensim(3), strict=True):
        np.testing.assert_allclose(abs(ours), abs(theirs), atol=1e-4)


def test_without_gensim_there_is_no_such_space(tasks, monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim.models", None)
    assert tasks.gensim(3) is None


def test_every_way_of_folding_in_keeps_rows_with_their_labels(corpus, vectors):
    study = Arrivals(*corpus.split(), Vectorizer(), HybridSVD(4), vectors)
    rows = study.compare(0.3, seed=0, C=1, alpha=0.5, alpha_C=1).query("metric == 'accuracy'")
    assert set(rows["method"]) == {"plain", "similarity", "update", "refit"}
    assert rows["value"].min() > 0.9


def test_each_search_keeps_its_least_loss_and_predicts_new_documents(corpus, vectors):
    train, test = corpus.split()
    trial = Trial(train, Vectorizer(), vectors, 4, seed=0)
    trial.search_grid([0, 0.5], [0, 0.3])
    trial.search_bayes([0, 1])
    trial.descend(4)
    for method, tried in trial.tried.items():
        assert float(trial.loss(*trial.chosen[method]).mean()) == pytest.approx(tried["loss"].min())
    trial.descend_with_weights(4)
    for method in ["tfidf", *trial.chosen]:
        for predicted in trial.predict(method, trial.words.transform(test.texts)):
            assert (predicted == test.labels).mean() > 0.9
    slopes = check_gradient(trial.loss, trial.setting(0.5, 0.1))
    np.testing.assert_allclose(slopes["autograd"], slopes["differences"], rtol=1e-4)
