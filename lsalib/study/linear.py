"""The linear support vector machine (SVM) of scikit-learn's `LinearSVC`, for all classes at once.

    minimise  ½‖w‖² + ½b² + C Σᵢ max(0, 1 − yᵢ(w·xᵢ + b))²      for each class against the rest

The experiments fit thousands of these. Newton's method on many classes together is several times
faster than liblinear's one class and one row at a time.
"""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from math import ceil
from typing import Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy import sparse, special
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import LinearSVC
from sklearn.utils.class_weight import compute_sample_weight

from lsalib._fast.newton import Point, coordinates, newton
from lsalib._fast.products import Matrix, product, squared_rows
from lsalib.errors import InputError
from lsalib.latent.matrices import checked
from lsalib.study.summed import class_scores

C_GRID = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)
MANY_CLASSES = 200  # beyond it, dense weights for every term and class no longer fit in memory
CLASSES_AT_ONCE = 96  # so that the solver's memory does not grow with the classes
UNEVEN = 100  # a row this many times as long as the usual one stalls Newton's method

Solution = tuple[Matrix, np.ndarray]  # the weights and the intercepts


class LinearSVM(ClassifierMixin, BaseEstimator):
    """A linear SVM. A larger `C` follows the training rows more closely.

    `class_weight="balanced"` makes a rare class count as much as a common one. `tol` is the share
    of the objective that the last step may still gain. Probabilities are the softmax of the scores
    over `temperature`. Fitted: `classes_`, `coef_` and `intercept_`, as in scikit-learn. For sparse
    rows of over 200 classes `coef_` is sparse: it drops a weight that is under `tol` times the
    largest of its class.
    """

    class_weight: str | None = None  # these two are for models saved by version 0.1.0
    tol = 1e-5

    def __init__(
        self,
        C: float = 1.0,
        temperature: float = 1.0,
        class_weight: str | None = None,
        tol: float = 1e-5,
    ) -> None:
        self.C = C
        self.temperature = temperature
        self.class_weight = class_weight
        self.tol = tol

    def fit(self, X: Matrix, y: ArrayLike) -> Self:
        self.__dict__.update(vars(next(self.path(X, y, [self.C]))))
        return self

    def path(self, X: Matrix, y: ArrayLike, Cs: Sequence[float] = C_GRID) -> Iterator[Self]:
        """A fitted copy for each C, each solved from the answer before it."""
        model = copy(self)
        X = checked(model, X, reset=True).astype(np.float32, copy=False)
        model.classes_, codes = np.unique(np.asarray(y), return_inverse=True)
        if len(model.classes_) < 2:
            raise InputError("The labels hold one class only: a classifier needs at least two.")
        if len(codes) != X.shape[0]:
            raise InputError(f"There are {X.shape[0]} rows but {len(codes)} labels.")
        squares = 1 + squared_rows(X)
        solutions: Iterator[Solution]
        if squares.max() > UNEVEN**2 * np.median(squares):
            solutions = (self._by_liblinear(X, codes, C) for C in Cs)
        else:
            solutions = self._by_newton(X, codes, Cs)
        for C, (coef, intercept) in zip(Cs, solutions, strict=True):
            model.C, model.coef_, model.intercept_ = C, coef, intercept
            yield copy(model)

    def decision_function(self, X: Matrix) -> np.ndarray:
        X = checked(self, X, reset=False)
        if sparse.issparse(self.coef_):
            return (sparse.csr_array(X) @ self.coef_.T).toarray() + self.intercept_
        scores = product(X, self.coef_.T) + self.intercept_
        return scores.ravel() if scores.shape[1] == 1 else scores

    def predict(self, X: Matrix) -> np.ndarray:
        return self.classes_[class_scores(self, X).argmax(axis=1)]

    def predict_proba(self, X: Matrix) -> np.ndarray:
        return special.softmax(class_scores(self, X).astype(float) / self.temperature, axis=1)

    def _by_newton(self, X: Matrix, codes: np.ndarray, Cs: Sequence[float]) -> Iterator[Solution]:
        tested = np.arange(codes.max() + 1) if codes.max() > 1 else np.array([1])
        blocks = np.array_split(tested, ceil(len(tested) / CLASSES_AT_ONCE))
        row_costs = torch.tensor(compute_sample_weight(self.class_weight, codes)).float()[:, None]
        space = coordinates(X)

        def solve(classes: np.ndarray, C: float, start: Point | None) -> Point | None:
            is_member = torch.from_numpy(codes[:, None] == classes)
            # As in liblinear, "the rest" keeps a weight of 1.
            cost = row_costs if len(tested) == 1 else torch.where(is_member, row_costs, 1)
            start = start or (torch.zeros(space.size, len(classes)), torch.zeros(len(classes)))
            return newton(space, 2.0 * is_member - 1, C * cost, start, self.tol)

        points: list[Point | None] = [None] * len(blocks)
        for C in Cs:
            points = [solve(block, C, last) for block, last in zip(blocks, points, strict=True)]
            settled = [point for point in points if point]
            if len(settled) < len(blocks):
                yield self._by_liblinear(X, codes, C)
            else:
                coef = self._joined((space.weights(w).numpy() for w, _ in settled), X, codes)
                yield coef, torch.cat([b for _, b in settled]).numpy()

    def _by_liblinear(self, X: Matrix, codes: np.ndarray, C: float) -> Solution:
        """Row by row and in float64, so that a row's length does not matter."""
        svm = LinearSVC(C=C, class_weight=self.class_weight, dual=True, tol=0.02, max_iter=100_000)
        svm.set_params(random_state=0).fit(X, codes)
        return self._joined([svm.coef_.T.astype(np.float32)], X, codes), svm.intercept_

    def _joined(self, blocks: Iterable[np.ndarray], X: Matrix, codes: np.ndarray) -> Matrix:
        """`coef_`, from blocks of the shape (terms, classes)."""
        if not sparse.issparse(X) or codes.max() < MANY_CLASSES:
            return np.hstack(list(blocks)).T
        # A class's weights are 0 for all terms but those of the few rows near its boundary.
        return sparse.hstack([_without_small(w, self.tol) for w in blocks], "csr").T


def _without_small(weights: np.ndarray, share: float) -> sparse.csr_array:
    sizes = torch.from_numpy(weights).abs()
    places = np.flatnonzero((sizes > share * sizes.amax(0)).numpy())
    terms, classes = np.array(np.divmod(places, weights.shape[1]), np.int32)
    return sparse.csr_array((weights.take(places), (terms, classes)), weights.shape)
