"""Each kind of side information on its own, at a few strengths, as spaces to compare."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from lsalib.latent.lsa import LSA
from lsalib.latent.weights import TermWeights
from lsalib.study import plots
from lsalib.study.intervals import Interval
from lsalib.text.vectorizer import Vectorizer

# For each kind: the parameter of LSA that selects it, and the one that sets its strength.
KINDS = {
    "vectors": ("term_similarity", "beta"),
    "cooccurrence": ("term_similarity", "beta"),
    "characters": ("term_similarity", "beta"),
    "eigenrec": ("term_weights", "power"),
    "naive-bayes": ("term_weights", "power"),
    "labels": ("doc_similarity", "alpha"),
}
TITLES = {
    "svd": "Plain SVD",
    "vectors": "Pretrained vectors",
    "cooccurrence": "Co-occurrence",
    "characters": "Character n-grams",
    "eigenrec": "EIGENREC's scaling",
    "naive-bayes": "Naive Bayes weights",
    "labels": "Same label",
    "tfidf": "No SVD: TF-IDF",
    "full-eigenrec": "No SVD: EIGENREC's scaling",
    "full-naive-bayes": "No SVD: naive Bayes weights",
}


def spaces(
    plain: LSA, words: Vectorizer, strengths: Mapping[str, Sequence[float]]
) -> dict[str, dict[float, Any]]:
    """For each method, a space for each strength. Term weights are also tried with no SVD."""
    found: dict[str, dict[float, Any]] = {"svd": {0: plain}, "tfidf": {0: words}}
    for kind, values in strengths.items():
        selector, strength = KINDS[kind]
        found[kind] = {v: clone(plain).set_params(**{selector: kind, strength: v}) for v in values}
        if selector == "term_weights":
            found[f"full-{kind}"] = {v: make_pipeline(words, TermWeights(kind, v)) for v in values}
    return {method: found[method] for method in TITLES if found.get(method)}


def strength_chart(validation: pd.DataFrame, title: str) -> Figure:
    """Validation scores against β and against the power, with the plain SVD's as a line."""
    figure, (left, right) = plots.panels(2, sharey=True)
    by_method = dict(list(validation.groupby("method")))
    for (kind, (_, strength)), colour in zip(KINDS.items(), plots.PALETTE[1:], strict=False):
        if kind in by_method:
            axes = left if strength == "beta" else right
            plots.curve(axes, by_method[kind], "setting", TITLES[kind], color=colour)
    plots.log_axis(left)
    plots.percent_axis(left)
    left.set(xlabel="β", ylabel=f"Validation {title}")
    right.set(xlabel="The power of the weights, or α")
    for axes in (left, right):
        plots.level(axes, by_method["svd"]["value"], TITLES["svd"], plots.LATENT)
        axes.legend()
    return figure


def gain_chart(gains: Mapping[str, Interval], title: str) -> Figure:
    figure, axes = plots.panels()
    for method, gain in gains.items():
        estimate, low, high = (100 * value for value in gain)
        colour = plots.HYBRID if method in KINDS else plots.BASELINE
        axes.plot([low, high], [TITLES[method]] * 2, color=colour)
        axes.plot([estimate], [TITLES[method]], "o", color=colour)
    axes.axvline(0, color=plots.LATENT, linestyle="--")
    axes.invert_yaxis()
    axes.set_xlabel(f"Test {title} minus the plain SVD's (points)")
    return figure
