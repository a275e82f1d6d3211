"""The two studies together: the network on the hybrid space, beside the usual text classifiers."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.preprocessing import FunctionTransformer

from lsalib.latent.lsa import LSA
from lsalib.study import plots
from lsalib.study.beyond.rivals import fasttext_lines
from lsalib.study.recipes import RECIPES
from lsalib.text.corpus import Corpus
from lsalib.text.load import load_corpus
from lsalib.text.vectorizer import Vectorizer

# For each method: its title, colour and marker.
STYLES = {
    "hybrid-network": ("Network, hybrid space", plots.HYBRID),
    "hybrid-svm": ("SVM, hybrid space", plots.HYBRID),
    "small-network": ("Network, small hybrid space", plots.PALETTE[4]),
    "svd-network": ("Network, study 1's space", plots.LATENT),
    "tfidf-svm": ("SVM, TF-IDF", plots.BASELINE),
    "complement-nb": ("ComplementNB", plots.BASELINE),
    "nbsvm": ("NBSVM", plots.RAW),
    "fasttext": ("fastText", plots.PALETTE[6]),
}
TITLES = {method: style[0] for method, style in STYLES.items()}
FASTTEXT_SPACE = {"words": FunctionTransformer(fasttext_lines)}


def hybrid_spaces(k: int, ngrams: int, vectors: str, betas: Sequence[float]) -> dict[str, LSA]:
    """The two recipes, with phrases of up to `ngrams` words, and "topics" with word vectors."""
    recipes: dict[str, dict[str, Any]] = {
        "topics": RECIPES["topics"],
        "phrases": RECIPES["phrases"] | {"ngrams": ngrams},
    }
    for beta in betas:
        similar = {"term_similarity": "vectors", "vectors": vectors, "beta": beta}
        recipes[f"topics+vectors-{beta:g}"] = RECIPES["topics"] | similar
    shared: dict[str, Any] = {"n_components": k, "unit_rows": False}
    return {name: LSA(**recipe | shared) for name, recipe in recipes.items()}


def smaller(space: LSA, max_terms: int) -> LSA:
    return clone(space).set_params(max_terms=max_terms)


def first_study_space(k: int) -> LSA:
    return LSA(k, weighting="binary", max_terms=2500, unit_rows=False, allow_fewer=True)


def full_spaces(ngrams: int) -> dict[str, Vectorizer]:
    """TF-IDF of words, with and without stop words, and of the hybrid space's own phrases."""
    return {
        "words": Vectorizer(sublinear_tf=True),
        "no-stop-words": Vectorizer(sublinear_tf=True, stop_words="english"),
        "phrases": Vectorizer(sublinear_tf=True, ngrams=ngrams, min_df=2),
    }


def grouped_by_thread(train: Corpus) -> Corpus:
    """The training part of 20 Newsgroups, with the posts of one subject line as a group."""
    with_headers, _ = load_corpus("20newsgroups-full").split()
    subjects = (
        re.findall(r"(?im)^subject:(?:\s*re:)*(.*)", post)[0] for post in with_headers.texts
    )
    return replace(train, groups=np.array([subject.strip().lower() for subject in subjects]))


def chart(results: pd.DataFrame, metric: str, title: str) -> Figure:
    """A line for each model, best first: its test score, its size and its training time."""
    wide = results.pivot(index=["method", "seed"], columns="metric", values="value")
    wide[metric], wide["size"] = 100 * wide[metric], wide["size"] / 1e6
    means = wide.groupby("method").mean().sort_values(metric)
    spreads = wide.groupby("method").std().fillna(0)
    labels = {metric: f"Test {title} (%)", "size": "Millions of numbers", "seconds": "Seconds"}
    figure, row = plots.panels(3, sharey=True, figsize=(7.6, 3.1), width_ratios=[1.3, 1, 1])
    for axes, (column, label) in zip(row, labels.items(), strict=True):
        for method, value in means[column].items():
            name, colour = STYLES[method]
            axes.errorbar(value, name, xerr=spreads.loc[method, column], fmt="o", color=colour)
        if column == metric:
            axes.locator_params("x", nbins=5, steps=[1, 2, 5, 10])
        else:
            plots.log_axis(axes, marks=(1,))
            axes.set_xlim(means[column].min() / 3, means[column].max() * 3)
        axes.set_xlabel(label)
    for axes, heading in zip(row, ("Score", "Size", "Training time"), strict=True):
        axes.set_title(heading)
    return figure
