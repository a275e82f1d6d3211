from dataclasses import replace

import numpy as np
import pytest

from lsalib import Vectorizer
from lsalib.study.classify.candidates import Candidates, Setting
from lsalib.study.classify.comparison import Comparison, Predictions
from lsalib.text.corpus import Corpus


def corpus_of(n):
    rng = np.random.default_rng(0)
    labels = rng.choice(["x", "y"], n)
    texts = [" ".join([*rng.choice(list("abcdefghij"), 9), label]) for label in labels]
    return Corpus("toy", texts, labels, np.arange(n), in_test=np.arange(n) % 4 == 0)


def compare(corpus):
    return Comparison(corpus, Candidates(Vectorizer(), [2], {"plain": {"n_components": 5}}), [0])


def test_test_labels_change_the_scores_and_nothing_else():
    corpus = corpus_of(80)
    flipped = np.where((corpus.labels == "x") ^ corpus.in_test, "x", "y")
    honest, misled = compare(corpus), compare(replace(corpus, labels=flipped))
    assert honest.chosen == misled.chosen
    truth, predicted = honest.test_predictions()
    np.testing.assert_array_equal(predicted, misled.test_predictions()[1])
    np.testing.assert_array_equal(predicted, truth)
    probabilities = honest.final_model().predict_proba(["a b x", "a b y"])
    assert probabilities.argmax(axis=1).tolist() == [0, 1]


@pytest.mark.parametrize(("rival_errors", "expected"), [(99, "tfidf"), (50, "latent")])
def test_a_rival_must_beat_the_baseline_clearly(rival_errors, expected):
    truth = np.arange(1000) % 2
    wrong = {"tfidf": np.arange(1000) < 100, "latent": np.arange(1000) >= 1000 - rival_errors}
    guesses = {Setting("tfidf"): [truth ^ wrong["tfidf"]]}
    guesses |= {Setting("latent", k): [truth ^ wrong["latent"]] for k in (10, 100)}
    chosen = Predictions(truth, guesses, {}).choose()
    assert (chosen["recommended"].method, chosen["latent"].k) == (expected, 10)


@pytest.mark.parametrize("seeds", [1, 3, 5])
def test_when_all_are_perfect_the_simplest_is_chosen(seeds):
    truth = np.arange(30) % 2
    guesses = {Setting("latent", k): [truth] * seeds for k in (3, 10)}
    chosen = Predictions(truth, guesses | {Setting("tfidf"): [truth]}, {}).choose()
    assert (chosen["recommended"].method, chosen["latent"].k) == ("tfidf", 3)
