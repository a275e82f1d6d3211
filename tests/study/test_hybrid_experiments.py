"""The experiments of study 2's notebooks: right answers, and no choice made on test data."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.naive_bayes import ComplementNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, normalize
from sklearn.svm import LinearSVC

from lsalib import HybridSVD, notebook
from lsalib.errors import InputError
from lsalib.latent.similarity import cosine
from lsalib.notebook import require_fractions
from lsalib.study.intervals import difference
from lsalib.study.side_information import edge_note, times_root
from lsalib.text.corpus import Corpus

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
SMALL = {"Cs": [0.1, 10.0], "smoothings": [1.0], "seeds": 1}
NEWS = SMALL | {"betas": [0.01, 0.5], "full_betas": [0.5], "rank": 5, "ranks": [2, 20]}
NEWS |= {"tune_up_to": 5, "vocabulary_sizes": [], "training_sizes": [], "sparse_terms": 0}


@pytest.fixture
def corpus():
    """Three topics whose words are too many to learn from so few documents."""
    rng = np.random.default_rng(0)
    labels = np.arange(150) % 3
    texts = [
        " ".join([*(f"t{label}w{i}" for i in rng.integers(80, size=3)), f"any{rng.integers(4)}"])
        for label in labels
    ]
    return Corpus("toy", texts, labels, np.arange(150), in_test=np.arange(150) >= 90)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a notebook's first two cells and its shown ones, with vectors that know each topic."""
    rng = np.random.default_rng(1)
    lines = (
        f"t{topic}w{i} {' '.join(map(str, np.eye(3)[topic] + rng.normal(0, 0.1, 3)))}\n"
        for topic in range(3)
        for i in range(80)
    )
    (tmp_path / "words.vec").write_text("".join(lines))

    def run(name, corpus, **parameters):
        monkeypatch.setattr(notebook, "open_corpus", lambda *_, **__: corpus)
        cells = json.loads((NOTEBOOKS / f"{name}.ipynb").read_bytes())["cells"]
        defaults, opening, *rest = (cell for cell in cells if cell["cell_type"] == "code")
        found = {}
        exec("".join(defaults["source"]), found)
        found |= parameters | {"vectors": str(tmp_path / "words.vec")}
        for cell in [opening, *(cell for cell in rest if not cell["metadata"].get("tags"))]:
            exec("".join(cell["source"]), found)
        return found

    return run


@pytest.mark.parametrize("beta", [0, 0.3, 0.9])
def test_the_root_gives_the_inner_products_of_hybrid_svd_at_full_rank(beta):
    rng = np.random.default_rng(0)
    X, E = sparse.random(6, 9, 0.6, "csr", random_state=0), normalize(rng.normal(size=(9, 3)))
    E[4] = 0  # a term with no vector
    S = beta * E @ E.T
    np.fill_diagonal(S, 1)
    rooted = times_root(X, E, beta).toarray()
    np.testing.assert_allclose(rooted @ rooted.T, X @ S @ X.T)
    space = HybridSVD(6, term_similarity=cosine(E), beta=beta, alpha=0.5)
    features = space.fit(X, groups=np.arange(6) // 2).transform(X)
    np.testing.assert_allclose(rooted @ rooted.T, features @ features.T, atol=1e-5)


@pytest.mark.parametrize("value", [[], [0.5, 1.0], 0, -0.1, float("nan")])
def test_a_weight_outside_zero_and_one_is_refused(value):
    with pytest.raises(InputError, match="betas must be above 0 and below 1"):
        require_fractions(alphas=[0.5], betas=value)


def test_choices_at_the_edge_of_the_grid_are_counted():
    rows = pd.DataFrame({"method": ["tfidf", "tfidf", "svd", "bayes"], "C": [1, 10, 1, None]})
    assert "in 1 of TF-IDF's 2 fits, and in 0 of the other 1" in edge_note(rows, [0.1, 1, 10])
    assert edge_note(rows, [0.1, 1, 10, 100]).startswith("No chosen C")


@pytest.mark.slow
def test_the_rivals_equal_scikit_learns_and_telling_vectors_beat_the_svd(run, corpus):
    rows = run("hybrid-news", corpus, **NEWS | {"Cs": [1.0]})["by_rank"]
    rows = dict(list(rows[rows["k"].fillna(5) == 5].groupby("method")))
    train, test = corpus.split()
    reduced = TruncatedSVD(5, algorithm="arpack", random_state=0)
    for method, steps in {
        "tfidf": [LinearSVC()],
        "complement-nb": [ComplementNB()],
        "svd": [reduced, Normalizer(), LinearSVC()],
    }.items():
        theirs = make_pipeline(TfidfVectorizer(), *steps).fit(train.texts, train.labels)
        assert (rows[method]["predicted"].item() == theirs.predict(test.texts)).mean() > 0.95
    assert difference(rows["hybrid"], rows["svd"]).low > 0
    assert rows["svd"]["size"].item() == reduced.components_.size + 3 * 5 + 3
    energy = (reduced.singular_values_**2).sum() / len(train)
    assert rows["svd"]["energy"].item() == pytest.approx(energy, rel=1e-3)


@pytest.mark.slow
def test_no_sweep_chooses_by_the_test_labels(run, corpus):
    def choices(corpus):
        sweeps = {"vocabulary_sizes": [30], "training_sizes": [30], "sparse_terms": 100, "draws": 1}
        found = run("hybrid-news", corpus, **NEWS | sweeps)
        high, borrowed = found["by_rank"].query("method == 'hybrid' and k >= 5")["beta"]
        assert high == borrowed
        lists = (found[name] for name in ("tested", "by_terms", "by_size", "by_route"))
        return pd.concat(rows for each in lists for rows in each)

    right = choices(corpus)
    wrong = choices(replace(corpus, labels=(corpus.labels + corpus.in_test) % 3))
    chosen = ["configuration", "validation"]
    pd.testing.assert_frame_equal(right[chosen], wrong[chosen])
    assert right["macro_f1"].mean() > wrong["macro_f1"].mean() + 0.1


@pytest.mark.slow
def test_a_small_sample_is_tuned_on_its_own_documents(run, corpus):
    sweep = NEWS | {"ranks": [], "betas": [0.5], "training_sizes": [3, 30], "draws": 1}
    first = run("hybrid-news", corpus, **sweep)
    assert first["too_few"] == [3]
    kept = corpus.in_test | np.isin(corpus.rows, first["samples"][0].train.rows)
    texts = [text if kept[i] else f"t0w1 other{i}" for i, text in enumerate(corpus.texts)]
    second = run("hybrid-news", replace(corpus, texts=texts), **sweep)
    columns = ["configuration", "validation", "macro_f1"]
    pd.testing.assert_frame_equal(*(pd.concat(r["by_size"])[columns] for r in (first, second)))


@pytest.mark.slow
def test_each_similarity_changes_the_space_under_both_kinds_of_folds(run, corpus):
    grouped = replace(corpus, in_test=None, groups=np.arange(150) % 30)
    grid = {"ranks": [4], "alphas": [0.7], "betas": [0.5], "folds": 2}
    tuned = run("hybrid-reviews", grouped, **SMALL, **grid)["tuned"]
    assert list(tuned) == ["random", "grouped"]
    for rows in tuned.values():
        scores = rows.groupby("method")["macro_f1"].mean()
        assert min(scores["Hybrid, terms only"], scores["hybrid"]) > scores["svd"] + 0.1
        assert scores["Hybrid, documents only"] > scores["svd"]  # a group holds one topic


@pytest.mark.slow
def test_every_way_of_folding_in_keeps_rows_with_their_labels(run, corpus):
    texts = [f"{text} t{label}w0" for text, label in zip(corpus.texts, corpus.labels, strict=True)]
    rows = run("folding", replace(corpus, texts=texts), **SMALL, k=4, known=[0.3])["results"]
    assert rows["method"].nunique() == 6 and rows["accuracy"].min() > 0.9


def test_corpus_statistics_are_of_the_one_corpus(run):
    corpus = Corpus("two", ["the cat cat", "dog cat"], np.array([0, 1]), np.arange(2))
    counts = run("corpus-statistics", corpus, max_terms=1)["counts"]
    expected = {"documents": 2, "classes": 2, "words": 2.5, "characters": 9, "distinct_terms": 1}
    assert counts.to_dict("records") == [expected | {"terms": 2, "density": 0.75, "cut_density": 1}]
