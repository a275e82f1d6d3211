"""The training loop: shuffled batches, learning curves and early stopping, for a whole stack."""

from dataclasses import dataclass, field
from math import ceil, inf

import numpy as np
import torch
from torch import Tensor

from lsalib._fast.stack import Batch, Stack
from lsalib.errors import ConvergenceError
from lsalib.network.inputs import Reader
from lsalib.progress import track

# Counted in steps as well as in epochs, because an epoch of a small corpus is only a step or two.
# A larger rate gets as far in fewer steps, and so waits for fewer.
PATIENCE_STEPS, AT_RATE = 200, 5e-4
MAX_EPOCHS, MAX_STEPS = 100, 3000
RUN = 50  # steps whose targets and losses are handled together, to save calls


@dataclass
class Examples:
    """Some `rows` of the inputs, with the class numbers of all rows."""

    readers: list[Reader]
    classes: Tensor
    rows: np.ndarray


@dataclass
class Trained:
    layers: list[Tensor]
    best_epoch: int = 0
    history: dict[str, list[float]] = field(default_factory=dict)


def train(
    stack: Stack,
    training: Examples,
    validation: Examples | None,
    *,
    epochs: int | None,
    patience: int,
    tol: float,
    batch_size: int,
    rate: float,
    decay: float,
    rng: np.random.Generator,
) -> list[Trained]:
    """Train for `epochs` or, if None, until each member's loss stalls, keeping its best weights.

    The loss watched is that on `validation` or, without one, on the training rows.
    """
    steps = ceil(len(training.rows) / batch_size)
    patience = max(patience, ceil(PATIENCE_STEPS * min(1, AT_RATE / rate) / steps))
    most = max(MAX_EPOCHS, ceil(MAX_STEPS / steps)) if epochs is None else epochs
    results = [Trained(stack.layers(i)) for i in range(len(stack.members))]
    active = list(range(len(results)))
    lowest, mark, marked_at = [inf] * len(active), [inf] * len(active), [0] * len(active)

    for epoch in track(range(1, most + 1), "Training", unit=" epochs"):
        curves = {"train_loss": _epoch(stack, training, batch_size, rate, decay, rng)}
        if not np.isfinite(curves["train_loss"]).all():
            raise ConvergenceError("Training diverged: scale the input or lower learning_rate.")
        if validation is not None:
            curves["validation_loss"], curves["validation_accuracy"] = _score(stack, validation)
        watched = curves.get("validation_loss", curves["train_loss"])
        for place, (member, loss) in enumerate(zip(active, watched, strict=True)):
            result = results[member]
            for name, values in curves.items():
                result.history.setdefault(name, []).append(values[place])
            if loss < lowest[member] if epochs is None else epoch == epochs:
                lowest[member], result.layers, result.best_epoch = loss, stack.layers(place), epoch
            if loss < mark[member] - tol:
                mark[member], marked_at[member] = loss, epoch
        going_on = [i for i, member in enumerate(active) if epoch - marked_at[member] < patience]
        if epochs is None and len(going_on) < len(active):
            if not going_on:
                break
            stack, active = stack.only(going_on), [active[i] for i in going_on]
    return results


def _batch(data: Examples, stack: Stack, rows: np.ndarray) -> Batch:
    return {source: data.readers[source][rows] for source in stack.sources}


def _epoch(
    stack: Stack, data: Examples, size: int, rate: float, decay: float, rng: np.random.Generator
) -> list[float]:
    """One pass over the rows in a new order. Returns each member's mean loss along the way."""
    order = rng.permutation(data.rows)
    total = stack.steps.new_zeros(len(stack.members))
    numbers = torch.arange(stack.weights[2].shape[1], device=data.classes.device)[:, None]
    for first in range(0, len(order), RUN * size):
        rows = order[first : first + RUN * size]
        targets = (data.classes[rows] == numbers).float()
        log_probabilities = [
            stack.step(_batch(data, stack, rows[at : at + size]), target, rate, decay)
            for at, target in zip(range(0, len(rows), size), targets.split(size, 1), strict=True)
        ]
        total -= (torch.cat(log_probabilities, 2) * targets).sum((1, 2))
    return (total / len(order)).tolist()


def _score(stack: Stack, data: Examples) -> tuple[list[float], list[float]]:
    loss, correct = stack.steps.new_zeros(2, len(stack.members))
    for first in range(0, len(data.rows), 500):
        rows = data.rows[first : first + 500]
        log_probabilities = stack.log_probabilities(_batch(data, stack, rows))
        classes = data.classes[rows].expand(len(stack.members), 1, -1)
        loss -= log_probabilities.gather(1, classes).sum((1, 2))
        correct += (log_probabilities.max(1, keepdim=True).indices == classes).sum((1, 2))
    return (loss / len(data.rows)).tolist(), (correct / len(data.rows)).tolist()
