from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import f1_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from lsalib import LSA, Vectorizer
from lsalib.study.beyond import few_labels, joined, selection, side_information
from lsalib.study.beyond.rivals import NBSVM, FastText, fasttext_lines
from lsalib.text.corpus import Corpus

WORDS = [a + b for a in "bdfgklmnpr" for b in ("al", "en", "it", "ok")]


@pytest.fixture(scope="module")
def corpus():
    rng = np.random.default_rng(0)
    topics = 0.4 * rng.dirichlet(np.ones(len(WORDS)), 3) + 0.6 / len(WORDS)
    codes = rng.choice(3, 300, p=[0.5, 0.3, 0.2])
    texts = [" ".join(rng.choice(WORDS, 30, p=topics[code])) for code in codes]
    return Corpus("toy", texts, np.array(["z", "a b", "m"])[codes], np.arange(300))


def test_nbsvm_is_an_svm_for_each_class_on_its_own_ratios(corpus):
    X = Vectorizer("binary").fit_transform(corpus.texts).toarray()
    scores = []
    for label in corpus.classes:
        is_member = corpus.labels == label
        scaled = X * np.diff(MultinomialNB().fit(X, is_member).feature_log_prob_, axis=0)
        scores.append(LinearSVC(C=0.1).fit(scaled, is_member).decision_function(scaled))
    predicted = NBSVM(0.1).fit(3 * X, corpus.labels).predict(3 * X)
    assert np.mean(predicted == corpus.classes[np.argmax(scores, axis=0)]) > 0.99


def test_nbsvm_with_no_trust_in_the_svm_is_naive_bayes(corpus):
    X, y = Vectorizer("binary").fit_transform(corpus.texts), corpus.labels == "z"
    expected = MultinomialNB(fit_prior=False).fit(X, y).predict(X)
    assert np.array_equal(NBSVM(trust=0).fit(X, y).predict(X), expected)


def test_fasttext_takes_no_text_for_a_label_or_a_new_line():
    pytest.importorskip("fasttext")
    lines = fasttext_lines(100 * ["Good!\n__label__7", "bad, very bad"])
    labels = np.array(100 * ["so good", "bad"])
    assert np.array_equal(FastText(1, 20).fit(lines, labels).predict(lines), labels)


def test_the_best_on_validation_is_refitted_and_its_size_counts_the_projection(corpus):
    train, test = corpus.split()
    fit, held = map(train.take, train.holdout())
    families = {"svm": selection.latent_svms, "network": selection.networks}
    tried = selection.validate({1: LSA(1), 8: LSA(8)}, families, fit, held, "macro_f1")
    chosen = selection.winners(tried)
    assert len(tried) == 4 and chosen["svm"].setting == 8
    chosen["network"] = tried[-1]

    results, predictions = selection.score_once(chosen, train, test, seeds=2)
    assert [len(predictions[method]) for method in families] == [1, 2]
    whole = make_pipeline(LSA(8), chosen["svm"].classifier).fit(train.texts, train.labels)
    values = results[results["seed"] == 0].set_index(["method", "metric"])["value"]
    expected = f1_score(test.labels, whole.predict(test.texts), average="macro")
    assert values["svm", "macro_f1"] == pytest.approx(expected)
    assert values["svm", "size"] == 40 + 40 * 8 + 9 * 3
    assert values["network", "size"] == 40 + 40 * 8 + 9 * 128 + 129 * 3


def test_each_space_has_one_kind_of_side_information():
    strengths = {"characters": [0.2], "eigenrec": [0.5], "labels": []}
    spaces = side_information.spaces(LSA(5), Vectorizer(), strengths)
    assert list(spaces) == ["svd", "characters", "eigenrec", "tfidf", "full-eigenrec"]
    expected = LSA(5, term_weights="eigenrec", power=0.5)
    assert spaces["eigenrec"][0.5].get_params() == expected.get_params()


def test_replies_join_their_thread(corpus, monkeypatch):
    subjects = ["Subject: Gears", "From: a\nSubject: RE: Re:gears \n\nSubject: x", "Subject: Oil"]
    posts = replace(corpus.take(range(4)), texts=[*subjects, ""], in_test=np.arange(4) == 3)
    monkeypatch.setattr(joined, "load_corpus", lambda name: posts)
    assert joined.grouped_by_thread(corpus.take(range(3))).groups.tolist() == [
        "gears",
        "gears",
        "oil",
    ]


def test_a_draw_takes_what_each_class_can_give():
    labels = np.array(["a"] * 20 + ["b"] * 2)
    first, second = (few_labels.draw(labels, 5, seed) for seed in (0, 1))
    assert labels[first].tolist() == ["a"] * 5 + ["b"] * 2 and len(set(first)) == 7
    assert set(first) != set(second)


def test_only_the_wider_vocabulary_places_words_that_no_labelled_text_holds(tmp_path):
    path = tmp_path / "words.vec"
    path.write_text("cat 1 0 0.1\nkitten 1 0.1 0\nbus 0 1 0.1\ntram 0.1 1 0\n")
    parts = ["cat", "bus"], ["kitten", "tram"]
    found = {c[0]: c[3] for c in few_labels.candidates(parts, [2], [0.5], str(path), 10)}
    assert not found["svd"][1].any() and not found["hybrid"][1].any()
    labelled, new = found["extended"]
    assert (new @ labelled.T).argmax(axis=1).tolist() == [0, 1]


def test_the_setting_is_chosen_on_validation_though_another_tests_better(corpus):
    right = (corpus.labels[:, None] == corpus.classes).astype(float)
    wrong = np.roll(right, 1, axis=1)
    trials = few_labels.Trials(corpus, corpus, "accuracy")
    for setting, features in {"a": [right, wrong, right], "b": [right, right, wrong]}.items():
        trials.add(("svd", setting, selection.svms, features), np.arange(300), corpus.labels)
    results = trials.results().set_index("metric")
    assert set(results["setting"]) == {"b"} and results.loc["accuracy", "value"] == 0
