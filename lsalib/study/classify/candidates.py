"""The models that `classify` compares. Those of one family share their costly first steps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sklearn.base import BaseEstimator, clone
from sklearn.dummy import DummyClassifier

from lsalib.latent.lsa import LSA
from lsalib.latent.svd import SVD
from lsalib.network.mlp import MLPClassifier
from lsalib.study.latent_network.ranks import train_ranks
from lsalib.study.linear import LinearSVM
from lsalib.text.corpus import Corpus
from lsalib.text.vectorizer import Vectorizer

NAMES = {
    "majority": "Most common class",
    "tfidf": "TF-IDF, linear SVM",
    "raw": "Network on the raw input",
    "latent": "Network on the latent space",
    "hybrid": "Hybrid SVD, linear SVM",
    "recommended": "Recommended by validation",
}
CS = (0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)
MAX_WEIGHTS = 10_000_000  # terms × classes in one linear model


class Setting(NamedTuple):
    method: str
    k: int | None = None
    detail: str = ""
    C: float = 1.0


Fitted = tuple[Setting, list[BaseEstimator]]  # the steps from texts to a class


@dataclass
class Candidates:
    words: Vectorizer  # of the networks
    ranks: Sequence[int]
    recipes: dict[str, dict[str, Any]]  # arguments of LSA

    def fit(self, corpus: Corpus, seeds: Sequence[int]) -> Iterator[Fitted]:
        """Every setting, fitted on `corpus`; a network once for each seed."""
        texts, labels = corpus.texts, corpus.labels
        yield Setting("majority"), [DummyClassifier().fit(texts, labels)]

        most_terms = MAX_WEIGHTS // len(corpus.classes)
        for ngrams, detail in ((1, "words"), (2, "words and pairs")):
            min_df = 1 if len(corpus) < 15_000 else ngrams
            words = Vectorizer("tfidf", most_terms, ngrams, min_df=min_df, sublinear_tf=True)
            for svm in LinearSVM().path(words.fit_transform(texts), labels, CS):
                yield Setting("tfidf", None, detail, svm.C), [words, svm]

        for detail, recipe in self.recipes.items():
            lsa = LSA(max_terms=most_terms, allow_fewer=True).set_params(**recipe)
            if len(corpus) < 500:  # too few documents to call a term rare
                lsa.set_params(min_df=1)
            for svm in LinearSVM().path(lsa.fit_transform(texts, labels), labels, CS):
                yield Setting("hybrid", int(lsa.n_components), detail, svm.C), [lsa, svm]

        words = clone(self.words)
        X = words.fit_transform(texts)
        svd = SVD(max(self.ranks), allow_fewer=True).fit(X)
        # A fold can have a lower rank than the corpus: it then uses all the directions it has.
        spaces = {k: svd.truncated(min(k, svd.n_components_)) for k in self.ranks}
        for seed in seeds:
            widths = [space.n_components_ for space in spaces.values()]
            nets = train_ranks(MLPClassifier(random_state=seed), svd, widths, (X, labels))
            yield Setting("raw"), [words, nets[None]]
            for k, space in spaces.items():
                yield Setting("latent", k), [words, space, nets[space.n_components_]]


def describe(setting: Setting) -> str:
    parts = [setting.detail, f"k = {setting.k}" if setting.k else ""]
    parts.append(f"C = {setting.C:g}" if setting.method in ("tfidf", "hybrid") else "")
    return ", ".join(filter(None, parts))
