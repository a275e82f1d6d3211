"""Study 1's shared code, and the functions that stand in its notebooks."""

import ast
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

from lsalib import SVD, MLPClassifier
from lsalib.report import notebooks
from lsalib.study import ranks
from lsalib.study.choosing import Split
from lsalib.study.directions import centred_energy
from lsalib.study.intervals import difference
from lsalib.study.published import TABLE_1
from lsalib.text.corpus import Corpus

rng = np.random.default_rng(0)
X = sparse.csr_matrix(rng.poisson(0.6, (300, 20)), dtype=np.float32)
y = np.where(X[:, :4].sum(axis=1).A1 + rng.normal(size=300) > 2, "yes", "no")


def definitions(name, **parameters):
    """A notebook's parameters, imports and functions, with nothing else run."""
    notebook = notebooks.read(Path(__file__).parents[2] / "notebooks" / f"{name}.ipynb")
    source = "\n".join(c["source"] for c in notebook["cells"] if c["cell_type"] == "code")
    module, names = ast.parse(source), {}
    kinds = ast.AnnAssign | ast.Import | ast.ImportFrom | ast.FunctionDef
    module.body = [node for node in module.body if isinstance(node, kinds)]
    exec(compile(module, name, "exec"), names)
    names.update(parameters, stop_list=None)
    return names


def corpus(rows):
    texts = [
        " ".join(f"w{term}" for term in np.repeat(X[i].indices, X[i].data.astype(int)))
        for i in rows
    ]
    return Corpus("made up", texts, y[rows], rows)


def test_the_weight_count_is_the_papers_less_its_normalisation():
    for k in (2, 5, 10):
        net = MLPClassifier(epochs=0).fit(X[:, :k], y)
        assert ranks.weight_count(net) + 1024 == TABLE_1["parameters"][k]


def test_each_rank_predicts_as_a_network_trained_alone(monkeypatch):
    monkeypatch.setattr(ranks, "BLOCK", 70)
    svd, settings = SVD(10).fit(X), {"epochs": 3, "learning_rate": 0.05, "random_state": 1}
    models = ranks.fit_ranks(MLPClassifier(8, **settings), svd, [10, 3, 99], (X, y))
    rows = ranks.tested(models, svd, (X, y))
    assert list(rows["k"].fillna(0)) == [3, 10, 0]
    inputs = [svd.transform(X)[:, :3], svd.transform(X), X]
    for row, features in zip(rows.itertuples(), inputs, strict=True):
        alone = MLPClassifier(8, **settings).fit(features, y)
        np.testing.assert_array_equal(row.predicted, alone.predict(features))
        assert row.accuracy == alone.score(features, y)


def test_ranks_that_are_all_too_large_give_the_largest_there_is():
    models = ranks.fit_ranks(MLPClassifier(epochs=0), SVD(4).fit(X), [50], (X, y), raw=False)
    assert list(models["k"]) == [4]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["table1", "scree", "noise"])
def test_nothing_is_fitted_or_chosen_on_the_test_documents(name):
    settings = {"ranks": [2, 10], "logistic_ranks": [10], "Cs": [0.01, 1], "shares": [0.5]}
    names = definitions(name, **settings, hidden=8, learning_rate=0.05, batch_size=10, parts=[0])
    run = {
        "table1": lambda split: names["fair"]("count", split)[1],
        "scree": lambda split: names["rules_and_search"]("count", split)[1],
        "noise": lambda split: pd.concat(names["with_noise"](split)).query("noise == 'label'"),
    }[name]
    train, test = corpus(np.arange(250)), corpus(np.arange(250, 300))
    first = run(Split(train, test))
    relabelled = run(Split(train, replace(test, labels=y[:50])))
    same = [column for column in ("method", "k", "C", "validation") if column in first]
    pd.testing.assert_frame_equal(first[same], relabelled[same])
    np.testing.assert_array_equal(list(first["predicted"]), list(relabelled["predicted"]))
    assert not first["accuracy"].equals(relabelled["accuracy"])

    other_texts = run(Split(train, replace(test, texts=["w1 unseen " * 9] * 50)))
    if name == "noise":  # the noise that is drawn later depends on the number of test words
        first, other_texts = (rows.query("share == 0") for rows in (first, other_texts))
    pd.testing.assert_frame_equal(first[same], other_texts[same])


def guesses(rightly, **columns):
    """A tested row for each share of documents that it gets right."""
    predicted = [np.where(rng.random(300) < share, y, "?") for share in rightly]
    rows = [{"predicted": p, "truth": y, "accuracy": np.mean(p == y)} for p in predicted]
    return pd.DataFrame(rows).assign(**{"seed": 0, "fold": 0, "method": "raw", "k": 1} | columns)


def test_a_weighted_accuracy_pairs_the_splits():
    first, second = (guesses([0.5, 0.7, 0.9], seed=range(3)) for _ in range(2))
    found = ranks.weighted_accuracy([(1, first), (-1, second[::-1])])
    assert found == pytest.approx(difference(first, second, "accuracy"))

    first, second = (rows.assign(seed=0, fold=range(3)) for rows in (first, second))
    sums = first["accuracy"] - 2 * second["accuracy"]
    half = stats.t.ppf(0.975, 2) * sums.std() * np.sqrt(1 / 3 + 1 / 2)
    found = ranks.weighted_accuracy([(1, first), (-2, second[::-1])])
    assert found == pytest.approx(sums.mean() + np.array([0, -half, half]))


def test_a_model_at_chance_is_called_so():
    chance = max(np.mean(y == "yes"), np.mean(y == "no"))
    assert ranks.beside_chance(guesses([0.9])).endswith(f"scores {chance:.1%}.")
    assert "No model" in ranks.beside_chance(guesses([0.45]))


def test_only_the_studys_settings_are_called_published():
    assert ranks.is_published_setup(MLPClassifier(), 2500, None)
    assert not ranks.is_published_setup(MLPClassifier(64), 2500, None)
    assert not ranks.is_published_setup(MLPClassifier(), 1000, None)
    assert not ranks.is_published_setup(MLPClassifier(), 2500, "english")


def test_centred_energy_equals_the_dense_svd():
    centred = X.toarray().astype(float) - X.toarray().mean(axis=0)
    expected = np.linalg.svd(centred, compute_uv=False) ** 2
    found = centred_energy(SVD(1.0).fit(X), X)
    np.testing.assert_allclose(found, expected, rtol=1e-4)


@pytest.mark.parametrize("k", [8, 20])
def test_the_label_fit_is_cross_validated_least_squares(k):
    svd = SVD(1.0).fit(X)
    target = (y == "yes") - np.mean(y == "yes")
    residual = np.linalg.lstsq(svd.transform(X)[:, :k].astype(float), target)[1][0]
    expected = 1 - residual / (target @ target) / (1 - k / 300) ** 2
    found = definitions("scree")["label_fit"](svd, X, y)[k - 1]
    assert found == pytest.approx(max(expected, 0), abs=1e-5)


def test_rank_for():
    rank_for = definitions("scree")["rank_for"]
    assert [rank_for(np.array([0.5, 0.9, 0.95]), share) for share in (0.5, 0.6, 1)] == [1, 2, 3]


def test_noise_moves_words_and_labels_but_keeps_the_totals():
    names = definitions("noise")
    noisy = names["scramble_words"](X, 0.5, rng)
    assert (noisy != X).nnz and all((noisy.sum(axis) == X.sum(axis)).all() for axis in (0, 1))
    assert (names["scramble_words"](X, 0, rng) != X).nnz == 0
    labels = names["scramble_labels"](y, 0.5, rng)
    assert sorted(labels) == sorted(y) and 0.15 < np.mean(labels != y) < 0.35
