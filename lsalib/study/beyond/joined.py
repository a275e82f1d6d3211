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
    "hybrid-network": ("Network, hybrid space", plots.HYBRID, "o"),
    "hybrid-svm": ("SVM, hybrid space", plots.HYBRID, "s"),
    "small-network": ("Network, small hybrid space", plots.PALETTE[4], "o"),
    "svd-network": ("Network, study 1's space", plots.LATENT, "o"),
    "tfidf-svm": ("SVM, TF-IDF", plots.BASELINE, "s"),
    "complement-nb": ("ComplementNB", plots.BASELINE, "^"),
    "nbsvm": ("NBSVM", plots.RAW, "D"),
    "fasttext": ("fastText", plots.PALETTE[6], "v"),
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
    """The test score against size and against training time, ± one standard deviation."""
    figure, row = plots.panels(2, sharey=True, figsize=(7.6, 4.2))
    wide = results.pivot(index=["method", "seed"], columns="metric", values="value")
    wide["size"] /= 1e6
    costs = {"size": "Stored numbers (millions)", "seconds": "Training time from text (seconds)"}
    for axes, (cost, label) in zip(row, costs.items(), strict=True):
        for method, (name, colour, marker) in STYLES.items():
            if method in wide.index:
                runs = wide.loc[method]
                x, y, spread = runs[cost].mean(), runs[metric].mean(), runs[metric].std()
                axes.errorbar(x, y, spread, fmt=marker, color=colour, alpha=0.85, label=name)
        plots.log_axis(axes)
        axes.set_xlim(wide[cost].min() / 3.5, wide[cost].max() * 3.5)
        axes.set_xlabel(label)
    plots.percent_axis(row[0])
    row[0].set_ylabel(f"Test {title}")
    figure.legend(*row[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure
