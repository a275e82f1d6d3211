"""The fair protocol on any corpus: choose on validation data, then score once on test data."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import log
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline, make_pipeline

from lsalib.errors import InputError
from lsalib.progress import track
from lsalib.study.classify.candidates import NAMES, Candidates, Setting
from lsalib.study.intervals import Interval, mean_interval, paired_interval
from lsalib.study.linear import LinearSVM, fit_temperature
from lsalib.study.scores import all_scores, score
from lsalib.text.corpus import Corpus

MIN_FOR_ONE_SPLIT = 2500  # documents; fewer leave a test set too noisy, so all get a turn
MIN_FOR_ONE_VALIDATION = 1000


@dataclass
class Predictions:
    """The true labels of some documents and, for each setting, a row of guesses for each seed."""

    truth: np.ndarray
    guesses: dict[Setting, np.ndarray]
    svm_scores: dict[Setting, np.ndarray]

    def score(self, setting: Setting, metric: str = "macro_f1") -> float:
        return float(np.mean([score(self.truth, row, metric) for row in self.guesses[setting]]))

    def difference(self, first: Setting, second: Setting) -> Interval:
        return paired_interval(self.truth, self.guesses[first], self.guesses[second], "macro_f1")

    def is_clearly_better(self, first: Setting, second: Setting) -> bool:
        """By more than a standard error, which is a quarter of the interval."""
        gain, low, high = self.difference(first, second)
        return gain > max((high - low) / 4, 1e-9)  # equal scores can differ by rounding

    def choose(self) -> dict[str, Setting]:
        """The best setting of each method, and the one to recommend."""
        ordered = sorted(self.guesses, key=lambda s: (-self.score(s), abs(log(s.C)), s.k or 0))
        chosen = {s.method: s for s in reversed(ordered)}
        # Among many candidates one wins by luck, so size and novelty must earn their place.
        best = chosen["latent"]
        ranks = sorted(s for s in ordered if s.method == "latent")
        chosen["latent"] = next(s for s in ranks if not self.is_clearly_better(best, s))
        rival = next(s for s in ordered if s.method != "majority")
        baseline = chosen["tfidf"]
        chosen["recommended"] = rival if self.is_clearly_better(rival, baseline) else baseline
        return {method: chosen[method] for method in NAMES if method in chosen}


def _pooled(parts: Sequence[Predictions]) -> Predictions:
    return Predictions(
        np.concatenate([part.truth for part in parts]),
        {s: np.hstack([part.guesses[s] for part in parts]) for s in parts[0].guesses},
        {s: np.vstack([part.svm_scores[s] for part in parts]) for s in parts[0].svm_scores},
    )


class Comparison:
    """Runs the protocol. `rounds` holds the validation and test predictions of each outer split."""

    def __init__(self, corpus: Corpus, candidates: Candidates, seeds: Sequence[int]) -> None:
        self.corpus, self.candidates = corpus, candidates
        self.is_cross_validated = not corpus.has_official_split and len(corpus) < MIN_FOR_ONE_SPLIT
        self.seeds = seeds[:1] if self.is_cross_validated else seeds
        self.unfitted: dict[Setting, Pipeline] = {}
        splits = _splits(corpus, 5) if self.is_cross_validated else [corpus.split()]
        self.rounds = [self._round(*split) for split in track(splits, "Splits")]
        self.choices = [validation.choose() for validation, _ in self.rounds]
        self.validation = _pooled([validation for validation, _ in self.rounds])
        self.chosen = self.validation.choose() if self.is_cross_validated else self.choices[0]

    def _round(self, train: Corpus, test: Corpus) -> tuple[Predictions, Predictions]:
        if len(train) < MIN_FOR_ONE_VALIDATION:
            inner = [self._predict(fit, [held])[0] for fit, held in _splits(train, 3)]
            return _pooled(inner), self._predict(train, [test])[0]
        fit, held = map(train.take, train.holdout(0.1 if len(train) >= 10_000 else 0.2))
        validation, tested = self._predict(fit, [held, test])
        return validation, tested

    def _predict(self, fit: Corpus, parts: list[Corpus]) -> list[Predictions]:
        texts = [text for part in parts for text in part.texts]
        guesses, svm_scores = defaultdict(list), {}
        first_step, prepared = None, None
        for setting, steps in track(self.candidates.fit(fit, self.seeds), "Models"):
            self.unfitted.setdefault(setting, make_pipeline(*map(clone, steps)))
            if steps[0] is not first_step:
                first_step, prepared = steps[0], _through(steps[:-1][:1], texts)
            features = _through(steps[1:-1], prepared)
            guesses[setting].append(steps[-1].predict(features))
            if isinstance(steps[-1], LinearSVM):
                # A class that this fit never saw gets the lowest score.
                scores = steps[-1].class_scores(features)
                svm_scores[setting] = np.full((len(texts), len(self.corpus.classes)), scores.min())
                svm_scores[setting][:, np.isin(self.corpus.classes, fit.classes)] = scores
        ends = np.cumsum([len(part) for part in parts])
        spans = [slice(end - len(part), end) for end, part in zip(ends, parts, strict=True)]
        return [
            Predictions(
                part.labels,
                {s: np.array(rows)[:, span] for s, rows in guesses.items()},
                {s: scores[span] for s, scores in svm_scores.items()},
            )
            for part, span in zip(parts, spans, strict=True)
        ]

    def results(self) -> pd.DataFrame:
        """Tidy rows for each method as validation chose it, and for `latent` at every rank."""
        rows = []
        for fold, (parts, chosen) in enumerate(zip(self.rounds, self.choices, strict=True)):
            every_rank = [("latent-by-rank", s) for s in parts[0].guesses if s.method == "latent"]
            for method, setting in [*chosen.items(), *every_rank]:
                rows += [
                    (method, setting.k, seed, fold, prefix + metric, value)
                    for prefix, part in zip(("validation_", ""), parts, strict=True)
                    for seed, row in zip(self.seeds, part.guesses[setting], strict=False)
                    for metric, value in all_scores(part.truth, row).items()
                ]
        columns = ["method", "k", "seed", "fold", "metric", "value"]
        return pd.DataFrame(rows, columns=columns).astype({"k": "Int64"})

    def difference(self, first: str, second: str) -> Interval:
        """The test macro-F1 of one method minus that of another."""
        pairs = [
            (t, c[first], c[second]) for (_, t), c in zip(self.rounds, self.choices, strict=True)
        ]
        if not self.is_cross_validated:
            return pairs[0][0].difference(*pairs[0][1:])
        gains = [test.score(a) - test.score(b) for test, a, b in pairs]
        return mean_interval(gains, 1 / (len(gains) - 1))

    def test_predictions(self) -> tuple[np.ndarray, np.ndarray]:
        """The true labels, and the recommended model's guesses, of all tested documents."""
        tests = [test for _, test in self.rounds]
        guesses = [t.guesses[c["recommended"]][0] for t, c in zip(tests, self.choices, strict=True)]
        return np.concatenate([test.truth for test in tests]), np.concatenate(guesses)

    def final_model(self) -> Pipeline:
        """The recommended pipeline, fitted on every labelled document."""
        setting = self.chosen["recommended"]
        model = clone(self.unfitted[setting])
        if setting in self.validation.svm_scores:
            is_true = self.validation.truth[:, None] == self.corpus.classes
            model[-1].temperature = fit_temperature(self.validation.svm_scores[setting], is_true)
        return model.fit(self.corpus.texts, self.corpus.labels)


def _splits(corpus: Corpus, most: int) -> list[tuple[Corpus, Corpus]]:
    """As many folds as the documents or groups allow, up to `most`."""
    try:
        return [(corpus.take(fit), corpus.take(held)) for fit, held in corpus.folds(most)]
    except InputError:
        if most == 2:
            raise
        return _splits(corpus, most - 1)


def _through(steps: Iterable[Any], data: Any) -> Any:
    for step in steps:
        data = step.transform(data)
    return data
