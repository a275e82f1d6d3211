"""Study 2's news experiments: one thing varies, and the rest is tuned on validation data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lsalib.progress import track
from lsalib.study.hybrid.bench import Bench, Recipe, best, capped, numbered, require_positive, stack
from lsalib.study.hybrid.folds import fold_gain
from lsalib.study.intervals import Interval, paired_interval
from lsalib.study.scores import score
from lsalib.text.corpus import Corpus

RUN = ["seed", "fold"]
RIVALS = ("svd", "tfidf")


@dataclass(frozen=True)
class Split:
    seed: int
    fold: int
    fit: Corpus
    validation: Corpus
    test: Corpus


def make_splits(corpus: Corpus, seeds: int, folds: int) -> list[Split]:
    """The official test set with a validation part for each seed, or else cross-validation."""
    if corpus.has_official_split:
        outer = [(seed, 0, *corpus.split()) for seed in range(seeds)]
    else:
        pairs = enumerate(corpus.folds(folds))
        outer = [(0, fold, corpus.take(train), corpus.take(test)) for fold, (train, test) in pairs]
    splits = []
    for seed, fold, train, test in outer:
        fit, validation = map(train.take, train.holdout(0.2, seed))
        splits.append(Split(seed, fold, fit, validation, test))
    return splits


class Sweeps:
    """Each sweep returns a row for each split, method and case: the trial that validation chose."""

    def __init__(
        self, corpus: Corpus, recipe: Recipe, betas: Sequence[float], seeds: int, folds: int
    ) -> None:
        require_positive(betas=betas, seeds=[seeds])
        self.corpus, self.recipe, self.betas = corpus, recipe, sorted(betas)
        self.splits = make_splits(numbered(corpus), seeds, folds)
        self.n_documents = min(len(split.fit) for split in self.splits)
        words = replace(recipe, max_terms=None).vectorizer().fit(self.splits[0].fit.texts)
        self.all_terms = words.terms_.to_list()
        self.n_terms = min(len(self.all_terms), recipe.max_terms or len(self.all_terms))

    def usable(self, ranks: Sequence[int]) -> list[int]:
        require_positive(ranks=ranks)
        return capped(ranks, min(self.n_documents, self.n_terms))

    def weights(self, ranks: Sequence[int]) -> pd.DataFrame:
        """Every β at every rank, with the baseline and the plain SVD."""
        splits = track(self.splits, "Weights")
        trials = stack(self._contest(split, self.recipe, ranks) for split in splits)
        return best(trials, [*RUN, "method", "k", "beta"])

    def ranks(self, by_weight: pd.DataFrame, ranks: Sequence[int]) -> pd.DataFrame:
        """The best β at each rank of `by_weight`. Higher ranks borrow the β of its highest."""
        tables = [tuned := best(by_weight, [*RUN, "method", "k"])]
        higher = [k for k in ranks if k > tuned["k"].max()]
        highest = tuned[tuned["k"] == tuned["k"].max()].set_index([*RUN, "method"])["beta"]
        for split in track(self.splits if higher else [], "High ranks"):
            bench = _bench(split, self.recipe)
            for method in ("svd", "hybrid"):
                trials = bench.latent(method, higher, highest[split.seed, split.fold, method])
                tables.append(_finished(trials, split))
        return best(stack(tables), [*RUN, "method", "k"])

    def vocabularies(self, sizes: Sequence[int], k: int) -> pd.DataFrame:
        trials = stack(
            self._contest(split, replace(self.recipe, max_terms=size), [k]).assign(terms=size)
            for size in track(capped(sizes, len(self.all_terms)), "Vocabularies")
            for split in self.splits
        )
        return best(trials, [*RUN, "method", "terms"])

    def training_sizes(self, sizes: Sequence[int], k: int) -> pd.DataFrame:
        """Fewer documents to fit on, for the terms and the projection as well as the SVM."""
        require_positive(training_sizes=sizes)
        # A small sample of an unbalanced corpus can hold a single class.
        usable = [
            size
            for size in capped(sizes, self.n_documents)
            if all(len(_sampled(split, size).fit.classes) > 1 for split in self.splits)
        ]
        trials = stack(
            self._contest(_sampled(split, size), self.recipe, [k]).assign(documents=size)
            for size in track(usable or [self.n_documents], "Training sizes")
            for split in self.splits
        )
        return best(trials, [*RUN, "method", "documents"])

    def routes(self, terms: int, neighbours: int, k: int) -> pd.DataFrame:
        """Every β, with all cosines ("hybrid") and with the nearest only ("hybrid-sparse")."""
        require_positive(neighbours=[neighbours])
        whole, tables = replace(self.recipe, max_terms=terms), []
        for split in track(self.splits, "Routes"):
            bench = _bench(split, replace(whole, neighbours=neighbours))
            trials = stack(bench.latent("hybrid-sparse", [k], beta) for beta in self.betas)
            tables += [self._contest(split, whole, [k]), _finished(trials, split)]
        return best(stack(tables), [*RUN, "method", "beta"])

    def gain(self, rows: pd.DataFrame, against: str, method: str = "hybrid") -> Interval:
        """The paired difference in test macro-F1, from one row for each split and method."""
        if not self.corpus.has_official_split:
            return fold_gain(rows, against, method)
        predicted = (
            rows.loc[rows["method"] == each, "test_predicted"] for each in (method, against)
        )
        first, second = (np.stack(each.to_list()) for each in predicted)
        return paired_interval(self.splits[0].test.labels, first, second, "macro_f1")

    def gains(self, rows: pd.DataFrame, x: str) -> dict[tuple[int, str], Interval]:
        """The hybrid's gain over each rival at each value of `x`."""
        return {
            (int(case), rival): self.gain(rows[(rows[x] == case) | rows[x].isna()], rival)
            for case in sorted(rows[x].dropna().unique())
            for rival in RIVALS
        }

    def _contest(self, split: Split, recipe: Recipe, ranks: Sequence[int]) -> pd.DataFrame:
        bench = _bench(split, recipe)
        hybrids = (bench.latent("hybrid", ranks, beta) for beta in self.betas)
        return _finished(stack([bench.baseline(), bench.latent("svd", ranks), *hybrids]), split)


def _sampled(split: Split, size: int) -> Split:
    return replace(split, fit=split.fit.sample(size, split.seed))


def _bench(split: Split, recipe: Recipe) -> Bench:
    return Bench(recipe, split.fit, validation=split.validation, test=split.test)


def _finished(trials: pd.DataFrame, split: Split) -> pd.DataFrame:
    accuracy = [score(split.test.labels, each, "accuracy") for each in trials["test_predicted"]]
    named = trials.rename(columns={"test": "macro_f1"})
    return named.assign(accuracy=accuracy, seed=split.seed, fold=split.fold)
