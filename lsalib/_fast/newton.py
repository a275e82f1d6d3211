"""Newton's method for the linear SVM, on several classes at once: each is a column.

    minimise  ½‖w‖² + ½b² + Σᵢ costᵢ max(0, 1 − signᵢ(w·xᵢ + b))²

The weights are always a sum of rows, w = Xᵀv. So where there are more terms than rows, the solver
works with the shorter v in place of w.
"""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from lsalib._fast.cores import on_idle_cores
from lsalib._fast.hardware import CPU
from lsalib._fast.products import Matrix, Operator, operator, squared_rows

MOST_STEPS, MOST_INNER_STEPS = 100, 30
TINY = 1e-30  # keeps a column that has settled from dividing by zero

Point = tuple[Tensor, Tensor]  # the solver's vectors, and the intercepts


@dataclass
class Coordinates:
    """How the solver's vectors, of length `size`, stand for weights."""

    size: int
    scores: Operator  # w·x for each row
    combine: Operator  # the vector for a weighted sum of the rows
    weights: Operator
    is_by_row: bool = False
    squares: Tensor | None = None  # the columns' squared lengths, if the solver is to even them

    def dot(self, u: Tensor, v: Tensor, scores_of_v: Tensor) -> Tensor:
        """That of the weights which u and v stand for."""
        return (u * (scores_of_v if self.is_by_row else v)).sum(0)


def coordinates(X: Matrix) -> Coordinates:
    if sparse.issparse(X) and X.shape[0] < X.shape[1]:
        return _by_row(X)
    times, back = (operator(each, torch.float32, CPU) for each in (X, X.T))
    found = Coordinates(X.shape[1], times, back, weights=lambda w: w)
    # Latent features differ widely in scale, which the solver must undo. For terms it does harm.
    if not sparse.issparse(X):
        found.squares = torch.from_numpy(squared_rows(X.T)).float()[:, None]
    return found


def _by_row(X: Matrix) -> Coordinates:
    """The scores are X Xᵀv. Most terms are in one row only, and just add to that diagonal."""
    by_term = X.T.tocsr()
    is_shared = np.diff(by_term.indptr) > 1
    own = torch.from_numpy(squared_rows(by_term[~is_shared].T)).float()[:, None]
    # Each core takes a run of terms, so the frequent ones must not stand together.
    shared = np.random.default_rng(0).permutation(np.flatnonzero(is_shared))
    matrices = X[:, shared], by_term[shared], by_term
    times, back, to_terms = (operator(each, torch.float32, CPU) for each in matrices)
    return Coordinates(
        X.shape[0],
        scores=lambda v: times(back(v)).addcmul_(own, v),
        combine=lambda v: v,
        weights=to_terms,
        is_by_row=True,
    )


@on_idle_cores()
@torch.inference_mode()
def newton(
    space: Coordinates, signs: Tensor, cost: Tensor, start: Point, tol: float
) -> Point | None:
    """The best point, from `start` on; or None if float32 is too coarse to settle on it."""
    w, b = start
    for _ in range(MOST_STEPS):
        scores = space.scores(w)
        slack = 1 - signs * (scores + b)
        pull = cost * slack.relu()
        objective = (space.dot(w, w, scores) + b * b) / 2 + (pull * slack).sum(0)
        force, curvature = 2 * signs * pull, 2 * cost * pull.sign()

        # The intercept curves far more than any weight, and would slow the solver. So it is
        # taken out of Newton's equations, and found from their solution.
        stiffness, on_b = 1 + curvature.sum(0), force.sum(0) - b
        target = space.combine(force - curvature * (on_b / stiffness)) - w
        d_w, d_scores = _conjugate_gradients(space, curvature, stiffness, target)
        d_b = (on_b - (curvature * d_scores).sum(0)) / stiffness

        along = space.dot(w, d_w, d_scores) + b * d_b
        square = space.dot(d_w, d_w, d_scores) + d_b * d_b
        gain = signs * (d_scores + d_b)
        length = _step_length(slack, gain, cost, along, square)
        w, b = w + length * d_w, b + length * d_b
        if ((pull * gain).sum(0) - along / 2 <= tol * objective).all():
            return w, b
    return None


def _step_length(
    slack: Tensor, gain: Tensor, cost: Tensor, along: Tensor, square: Tensor
) -> Tensor:
    """Along a direction the objective is piecewise quadratic: a few Newton steps settle it."""
    length, rate = torch.ones_like(along), 2 * cost * gain
    for _ in range(4):
        left = torch.addcmul(slack, gain, length, value=-1).relu_()
        slope = along + length * square - (rate * left).sum(0)
        bend = square + left.sign_().mul_(rate).mul_(gain).sum(0)
        length = length - slope / (bend + TINY)
    return length


def _conjugate_gradients(
    space: Coordinates, curvature: Tensor, stiffness: Tensor, target: Tensor
) -> tuple[Tensor, Tensor]:
    """Newton's direction, to a third of the residual, and its scores."""
    diagonal = 1 if space.squares is None else 1 + space.squares * curvature.mean(0) * 0.1
    solution, scores = torch.zeros_like(target), torch.zeros_like(curvature)
    residual, direction = target, target / diagonal
    change = space.scores(direction)
    first = size = space.dot(residual, direction, change)
    for _ in range(MOST_INNER_STEPS):
        bent = curvature * change
        bent.addcmul_(curvature, bent.sum(0) / stiffness, value=-1)
        image = space.combine(bent).add_(direction)
        step = size / (space.dot(image, direction, change) + TINY)
        solution.addcmul_(direction, step)
        scores.addcmul_(change, step)
        scaled = residual.addcmul_(image, step, value=-1) / diagonal
        its_change = space.scores(scaled)
        before, size = size, space.dot(residual, scaled, its_change)
        if (size <= 0.1 * first).all():
            break
        kept = size / (before + TINY)
        direction, change = scaled.addcmul_(direction, kept), its_change.addcmul_(change, kept)
    return solution, scores
