"""Study 2's experiments: right scores, and no choice made on test data."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from sklearn.svm import LinearSVC

from lsalib.errors import InputError
from lsalib.study.claims import verdicts
from lsalib.study.hybrid import tables
from lsalib.study.hybrid.bench import Bench, Recipe, best
from lsalib.study.hybrid.corpus_statistics import corpus_statistics
from lsalib.study.hybrid.folds import Search, cross_validate, fold_gain, fold_scores, relabelled
from lsalib.study.hybrid.sweeps import Sweeps, make_splits
from lsalib.study.intervals import Interval
from lsalib.text.corpus import Corpus

CHOICES = ["method", "k", "alpha", "beta", "C", "validation"]


@pytest.fixture
def corpus():
    """Three topics whose words are too many to learn from so few documents."""
    rng = np.random.default_rng(0)
    labels = np.arange(150) % 3
    texts = [
        " ".join([*(f"t{label}w{i}" for i in rng.integers(80, size=3)), f"any{rng.integers(4)}"])
        for label in labels
    ]
    return Corpus("toy", texts, labels, np.arange(150), groups=np.arange(150) // 2)


@pytest.fixture
def recipe(tmp_path):
    """With word vectors that know each word's topic."""
    rng = np.random.default_rng(1)
    lines = (
        f"t{topic}w{i} {' '.join(map(str, np.eye(3)[topic] + rng.normal(0, 0.1, 3)))}\n"
        for topic in range(3)
        for i in range(80)
    )
    (tmp_path / "words.vec").write_text("".join(lines))
    return Recipe(str(tmp_path / "words.vec"), Cs=[0.1, 1.0, 10.0])


def official(corpus):
    return replace(corpus, groups=None, in_test=np.arange(len(corpus)) >= 90)


def test_the_baseline_and_the_svd_equal_scikit_learns(corpus, recipe):
    fit, held = official(corpus).split()
    bench = Bench(replace(recipe, Cs=[1.0]), fit, test=held)
    reduced = [TruncatedSVD(6, algorithm="arpack", random_state=0), Normalizer()]
    for trials, steps in [(bench.baseline(), []), (bench.latent("svd", [6, 20]), reduced)]:
        theirs = make_pipeline(TfidfVectorizer(), *steps, LinearSVC()).fit(fit.texts, fit.labels)
        trial, predicted = trials.iloc[0], theirs.predict(held.texts)
        assert (trial["test_predicted"] == predicted).mean() > 0.98
        assert trial["test"] == pytest.approx(
            f1_score(held.labels, trial["test_predicted"], average="macro")
        )
        projection = reduced[0].components_.size if steps else 0
        assert trial["size"] == projection + theirs[-1].coef_.size + 3
    energy = (reduced[0].singular_values_ ** 2).sum() / len(fit)
    assert trial["energy"] == pytest.approx(energy, rel=1e-4)


@pytest.mark.parametrize("prepare", [official, lambda corpus: corpus])
def test_no_document_plays_two_parts_in_a_split(corpus, prepare):
    splits = make_splits(prepare(corpus), seeds=3, folds=3)
    for split in splits:
        rows = np.r_[split.fit.rows, split.validation.rows, split.test.rows]
        assert sorted(rows) == list(range(150))
    assert len({tuple(split.validation.rows) for split in splits}) == 3


@pytest.mark.parametrize("prepare", [official, lambda corpus: corpus])
def test_telling_word_vectors_give_a_clear_gain(corpus, recipe, prepare):
    study = Sweeps(prepare(corpus), recipe, [0.5], seeds=2, folds=5)
    rows = study.ranks(study.weights([5]), [5])
    means = rows.groupby("method")["macro_f1"].mean()
    gains = study.gains(rows, "k")
    assert gains[5, "svd"].low > 0
    assert gains[5, "tfidf"].estimate == pytest.approx(means["hybrid"] - means["tfidf"])


def test_no_sweep_chooses_by_the_test_labels(corpus, recipe):
    def sweeps(corpus):
        study = Sweeps(corpus, recipe, [0.01, 0.5], seeds=1, folds=2)
        return pd.concat(
            [
                study.ranks(study.weights([3]), [3, 10]),
                study.vocabularies([30], 3),
                study.training_sizes([30], 3),
                study.routes(100, 5, 3),
            ]
        )

    corpus = official(corpus)
    wrong = replace(corpus, labels=(corpus.labels + corpus.in_test) % 3)
    first, second = sweeps(corpus), sweeps(wrong)
    pd.testing.assert_frame_equal(first[CHOICES], second[CHOICES])
    assert first["macro_f1"].mean() > second["macro_f1"].mean() + 0.1


def test_a_high_rank_borrows_the_weight_of_the_highest_tuned_rank(corpus, recipe):
    study = Sweeps(official(corpus), recipe, [0.001, 0.5, 0.9], seeds=2, folds=2)
    rows = study.ranks(study.weights([2, 6]), [2, 6, 20])
    betas = rows[rows["method"] == "hybrid"].pivot(index="seed", columns="k", values="beta")
    assert betas[20].to_list() == betas[6].to_list()
    assert study.usable([5, 1000]) == [5, 72]


def test_a_training_size_too_small_for_two_classes_is_left_out(corpus, recipe):
    unbalanced = replace(official(corpus), labels=(np.arange(150) % 20 == 0).astype(int))
    rows = Sweeps(unbalanced, recipe, [0.5], seeds=1, folds=2).training_sizes([3, 60], 2)
    assert set(rows["documents"]) == {60}


def test_nested_folds_choose_without_the_outer_test_texts(corpus, recipe):
    search = Search([3, 8], [0.5], [0.5], inner_folds=2)
    rows = cross_validate(corpus, recipe, search, 2, by_group=True)
    methods = {"tfidf", "svd", "hybrid-terms", "hybrid-documents", "hybrid"}
    assert set(rows["method"]) == methods and len(rows) == 2 * (1 + 4 * 2)
    test = set(corpus.folds(2)[0][1])
    texts = [f"t0w{i % 80} new{i}" if i in test else text for i, text in enumerate(corpus.texts)]
    again = cross_validate(replace(corpus, texts=texts), recipe, search, 2, by_group=True)
    first, second = (each[each["fold"] == 0] for each in (rows, again))
    pd.testing.assert_frame_equal(first[CHOICES], second[CHOICES])
    assert first["accuracy"].mean() > second["accuracy"].mean() + 0.1
    # The document similarity changes the decomposition, and so the share of energy kept.
    energy = rows[rows["k"] == 3].groupby("method")["energy"].mean()
    assert energy.round(4).nunique() == 4


def test_a_gain_over_folds_has_the_corrected_interval():
    differences = np.array([0.02, 0.01, 0.04, -0.01, 0.03])
    scores = {"svd": np.linspace(0.5, 0.9, 5), "hybrid": np.linspace(0.5, 0.9, 5) + differences}
    rows = pd.DataFrame(scores).assign(fold=range(5))
    rows = rows.melt("fold", var_name="method", value_name="macro_f1").sample(10, random_state=0)
    scale = np.sqrt((1 / 5 + 1 / 4) * differences.var(ddof=1))
    expected = stats.t.interval(0.95, 4, differences.mean(), scale)
    assert fold_gain(rows, "svd")[1:] == pytest.approx(expected)


def test_precision_and_f1_are_those_of_the_positive_class():
    found = fold_scores(np.array([1, 1, 1, 0]), np.array([1, 0, 0, 0]), 2)
    assert found == pytest.approx({"accuracy": 0.5, "macro_f1": 0.5, "precision": 1, "f1": 0.5})


def test_label_rules(corpus):
    extra = {"evaluation": np.array([-1, 0, 2]), "preliminary_decision": np.array(["accept", "no"])}
    reviews = replace(corpus, extra=extra)
    assert list(relabelled(reviews, "not-negative").labels) == ["negative", "positive", "positive"]
    assert list(relabelled(reviews, "accepted").labels) == ["positive", "negative"]
    with pytest.raises(InputError, match="one of not-negative"):
        relabelled(reviews, "kind")


def test_an_empty_or_negative_grid_is_refused(corpus, recipe):
    with pytest.raises(InputError, match="betas needs values above 0"):
        Sweeps(corpus, recipe, [], seeds=1, folds=2)
    with pytest.raises(InputError, match="ranks needs values above 0"):
        Search([-1], [0.5], [0.5])


def test_a_baseline_at_the_edge_of_its_grid_is_pointed_out(corpus, recipe):
    fit, held = official(corpus).split()
    trials = Bench(recipe, fit, validation=held).baseline()
    assert "Widen" not in tables.edge_note(best(trials.assign(validation=[0, 1, 0]), ["k"]))
    assert "Widen" in tables.edge_note(best(trials.assign(validation=[0, 1, 2]), ["k"]))


@pytest.mark.parametrize(
    "other, expected",
    [((2, 1, 3), "holds"), ((5, -1, 11), "undecided"), ((-2, -3, -1), "does not hold")],
)
def test_better_in_all_cases_needs_every_case(other, expected):
    gain = tables.smallest([Interval(3, 2, 4), Interval(*other)])
    rows = tables.better_claim("key", "svd", "any rank", gain, "bbc", "minilm")
    assert verdicts(rows)["Verdict"].to_list() == [expected]


def test_corpus_statistics():
    corpus = Corpus("two", ["the cat cat", "dog cat"], np.array([0, 1]), np.arange(2))
    assert corpus_statistics(corpus, 1, "english") == {
        "documents": 2,
        "classes": 2,
        "words": 2.5,
        "characters": 9,
        "distinct_terms": 1,
        "terms": 2,
        "density": 0.75,
        "cut_density": 1,
    }
