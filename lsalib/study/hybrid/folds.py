"""Study 2's Paper Reviews experiment: both similarities, under nested cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_fscore_support

from lsalib.errors import InputError
from lsalib.progress import track
from lsalib.study.hybrid.bench import Bench, Recipe, best, capped, numbered, require_positive, stack
from lsalib.study.intervals import Interval, mean_interval
from lsalib.study.scores import all_scores
from lsalib.text.corpus import Corpus

SETTING = ["method", "k", "alpha", "beta", "C"]
# Other readings of "a positive review": the column, and its values that count as positive.
LABEL_RULES: dict[str, tuple[str, list[object]]] = {
    "not-negative": ("evaluation", [0, 1, 2]),
    "orientation": ("orientation", [1, 2]),
    "accepted": ("preliminary_decision", ["accept"]),
}


def relabelled(corpus: Corpus, rule: str) -> Corpus:
    if rule not in LABEL_RULES:
        raise InputError(f"A label rule is one of {', '.join(LABEL_RULES)}, not {rule!r}.")
    column, positive = LABEL_RULES[rule]
    is_positive = np.isin(corpus.extra[column], np.array(positive))
    return replace(corpus, labels=np.where(is_positive, "positive", "negative"))


@dataclass(frozen=True)
class Search:
    """The settings among which the inner folds choose."""

    ranks: Sequence[int]
    alphas: Sequence[float]
    betas: Sequence[float]
    inner_folds: int = 3

    def __post_init__(self) -> None:
        require_positive(ranks=self.ranks, alphas=self.alphas, betas=self.betas)

    def trials(self, bench: Bench) -> pd.DataFrame:
        """The method "hybrid" has both similarities, or that of terms if there are no groups."""
        zero = [0.0]
        grids = {"svd": product(zero, zero)}
        if bench.fit.groups is None:
            grids["hybrid"] = product(self.betas, zero)
        else:
            grids["hybrid-terms"] = product(self.betas, zero)
            grids["hybrid-documents"] = product(zero, self.alphas)
            grids["hybrid"] = product(self.betas, self.alphas)
        latent = (bench.latent(name, self.ranks, *pair) for name in grids for pair in grids[name])
        return stack([bench.baseline(), *latent])


def cross_validate(
    corpus: Corpus, recipe: Recipe, search: Search, folds: int, by_group: bool
) -> pd.DataFrame:
    """A row for each outer fold, method and rank: tuned on inner folds, refitted, tested once."""
    corpus, tables = numbered(corpus), []
    outer = corpus.folds(folds, by_group=by_group)
    search = replace(search, ranks=capped(search.ranks, min(len(train) for train, _ in outer)))
    for fold, indices in enumerate(track(outer, "Folds")):
        train, test = map(corpus.take, indices)
        trials = stack(
            search.trials(Bench(recipe, train.take(fit), validation=train.take(held)))
            for fit, held in train.folds(search.inner_folds, by_group=by_group)
        )
        means = trials.groupby(SETTING, dropna=False, sort=False)["validation"].mean().reset_index()
        chosen, bench = best(means, ["method", "k"]), Bench(recipe, train, test=test)
        refitted = [bench.baseline()]
        for (method, beta, alpha), rows in chosen.dropna().groupby(["method", "beta", "alpha"]):
            refitted.append(bench.latent(method, rows["k"].astype(int).to_list(), beta, alpha))
        tested = chosen.merge(stack(refitted), on=SETTING)
        scores = [
            fold_scores(test.labels, p, len(corpus.classes)) for p in tested["test_predicted"]
        ]
        tables.append(tested.join(pd.DataFrame(scores)).assign(seed=0, fold=fold))
    return stack(tables)


def fold_scores(truth: np.ndarray, predicted: np.ndarray, n_classes: int) -> dict[str, float]:
    """Precision and F1 are those of class 1 if there are two classes, and else means over all."""
    precision, _, f1, _ = precision_recall_fscore_support(
        truth, predicted, average="binary" if n_classes == 2 else "macro", zero_division=0
    )
    return all_scores(truth, predicted) | {"precision": precision, "f1": f1}


def fold_gain(
    rows: pd.DataFrame, against: str, method: str = "hybrid", metric: str = "macro_f1"
) -> Interval:
    """The paired difference over folds, from one row for each fold and method."""
    scores = rows.pivot(index="fold", columns="method", values=metric)
    return mean_interval(scores[method] - scores[against], test_to_train=1 / (len(scores) - 1))
