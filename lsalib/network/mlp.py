"""The network of study 1, as a scikit-learn classifier.

a = f(W₁x + b₁)        p = softmax(W₂a + b₂)        L = mean cross-entropy + (decay/2)‖θ‖²
"""

from collections.abc import Sequence
from copy import copy
from numbers import Integral
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d
from torch import Tensor, nn

from lsalib._fast.cores import on_idle_cores
from lsalib._fast.hardware import CPU, pick_device
from lsalib._fast.products import Matrix, operator
from lsalib._fast.rounding import rounding_pays
from lsalib._fast.stack import Member, Stack
from lsalib.errors import InputError
from lsalib.latent.matrices import check_finite, checked
from lsalib.network.activations import ACTIVATIONS
from lsalib.network.inputs import Projected, Reader
from lsalib.network.training import Examples, Trained, train

MIN_VALIDATION_ROWS = 20  # fewer say too little about when to stop


class MLPClassifier(ClassifierMixin, BaseEstimator):
    """One hidden layer and a softmax, from Glorot weights, trained by Adam.

    The loss is the mean cross-entropy plus (`weight_decay` / 2)·‖θ‖². With `epochs`, it trains
    exactly that long on all rows. Without, it holds a tenth of the rows out (unless `fit` is given
    validation data), stops when their loss has not fallen by `tol` for `patience` epochs, and keeps
    the best weights; with under 200 rows it watches the training loss. On a small corpus it also
    waits 200 steps, or fewer in proportion at a `learning_rate` above the default.

    `precision="auto"` multiplies wide first layers in bfloat16 where the processor has it; weights
    and predictions stay float32. `activation` names an entry of
    `lsalib.network.activations.ACTIVATIONS`. Training is on the CPU unless `device` names another,
    and the fitted network is always on the CPU.

    Fitted: `classes_`, `module_` (rows in, logits out), `best_epoch_`, and `history_`, which holds
    `train_loss` and any `validation_loss` and `validation_accuracy` for each epoch. Predictions
    and the Hessian follow changes to the weights and the activation of `module_`.
    """

    tol = 1e-3  # for models saved by version 0.1.0

    def __init__(
        self,
        hidden: int = 128,
        *,
        epochs: int | None = None,
        learning_rate: float = 5e-4,
        batch_size: int = 100,
        weight_decay: float = 0.0,
        activation: str = "relu",
        patience: int = 3,
        tol: float = 1e-3,
        precision: str = "auto",
        random_state: int | None = None,
        device: str | None = None,
    ) -> None:
        self.hidden = hidden
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.weight_decay = weight_decay
        self.activation = activation
        self.patience = patience
        self.tol = tol
        self.precision = precision
        self.random_state = random_state
        self.device = device

    def fit(self, X: Matrix, y: ArrayLike, validation: tuple[Matrix, Any] | None = None) -> Self:
        X = checked(self, X, reset=True)
        held = validation and ([checked(self, validation[0], reset=False)], validation[1])
        (trained,) = self._train([X], [Member(0, X.shape[1])], y, held)
        return self._adopt(trained)

    def fit_sweep(
        self,
        inputs: Sequence[Matrix | Projected],
        widths: Sequence[Sequence[int]],
        y: ArrayLike,
        validation: tuple[Sequence[Matrix | Projected], Any] | None = None,
    ) -> list[Self]:
        """Fitted copies, one on the first k columns of `inputs[i]` for each k in `widths[i]`.

        They train together, and each is the network that `fit` gives on those columns.
        """
        members = [Member(i, int(k)) for i, ks in enumerate(widths) for k in ks]
        for source, width in members:
            columns = inputs[source].shape[1]
            if not (columns if sparse.issparse(inputs[source]) else 1) <= width <= columns:
                raise InputError(f"An input of {columns} columns cannot feed a width of {width}.")
        template = copy(self)
        trained = template._train(inputs, members, y, validation)
        return [copy(template)._adopt(each) for each in trained]

    @on_idle_cores()
    def predict_proba(self, X: Matrix) -> np.ndarray:
        check_is_fitted(self)
        X = checked(self, X, reset=False)
        dtype = torch.float64 if X.dtype == np.float64 else torch.float32
        W1, b1, W2, b2 = (part.to(CPU, dtype) for part in self.layers())
        hidden = self.module_[1](operator(X, dtype, CPU)(W1.T).add_(b1))
        return torch.addmm(b2, hidden, W2.T).double().softmax(1).numpy()

    def predict(self, X: Matrix) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def layers(self) -> list[Tensor]:
        """W₁, b₁, W₂ and b₂ as they stand in `module_`, which must still have its three layers."""
        weights, parts = dict(self.module_.named_parameters()), list(self.module_.children())
        has_form = len(parts) == 3 and type(parts[0]) is type(parts[2]) is nn.Linear
        if not has_form or list(weights) != ["0.weight", "0.bias", "2.weight", "2.bias"]:
            raise InputError("module_ must be Linear, an activation with no weights, and Linear.")
        W1, b1, W2, b2 = (part.detach() for part in weights.values())
        if (W1.shape[1], *W2.shape) != (self.n_features_in_, len(self.classes_), len(W1)):
            raise InputError(
                "The layers of module_ do not fit its features, classes or each other."
            )
        return [W1, b1, W2, b2]

    def class_numbers(self, y: ArrayLike, n_rows: int) -> torch.Tensor:
        """The place of each label in `classes_`."""
        labels = column_or_1d(y)
        if len(labels) != n_rows:
            raise InputError(f"There are {n_rows} rows but {len(labels)} labels.")
        if len(unseen := labels[~np.isin(labels, self.classes_)]):
            raise InputError(f"The label {unseen.tolist()[0]!r} was not among the training labels.")
        return torch.from_numpy(np.searchsorted(self.classes_, labels))

    @on_idle_cores()
    @torch.inference_mode()  # autograd's bookkeeping would be a good part of each step
    def _train(
        self, inputs: Sequence[Any], members: list[Member], y: ArrayLike, validation: Any
    ) -> list[Trained]:
        self._check_parameters()
        labels = column_or_1d(y, warn=True)
        if labels.dtype.kind == "f":
            check_finite(labels, "y")
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if len(self.classes_) < 2:
            raise InputError("The labels hold one class only: a classifier needs at least two.")
        device = pick_device(self.device)
        dense = sum(width for source, width in members if not sparse.issparse(inputs[source]))
        is_rounded = self.precision == "auto" and rounding_pays(dense, device)
        products = torch.bfloat16 if is_rounded else torch.float32
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        rng = np.random.default_rng(seed)

        def examples(sources: Sequence[Any], labels: ArrayLike) -> Examples:
            n_rows = sources[0].shape[0]
            readers = [Reader(source, products, device) for source in sources]
            classes = self.class_numbers(labels, n_rows).to(device)
            return Examples(readers, classes, np.arange(n_rows))

        training = examples(inputs, labels)
        held = examples(*validation) if validation else None
        if held is None and self.epochs is None:
            training, held = _hold_out(training, rng)
        state = Stack.glorot(members, self.hidden, len(self.classes_), seed, device)
        activation = ACTIVATIONS[self.activation]
        return train(
            Stack(members, state, activation.layer().forward, activation.slope, products),
            training,
            held,
            epochs=self.epochs,
            patience=self.patience,
            tol=self.tol,
            batch_size=self.batch_size,
            rate=self.learning_rate,
            decay=self.weight_decay,
            rng=rng,
        )

    def _adopt(self, trained: Trained) -> Self:
        (hidden, width), n_classes = trained.layers[0].shape, len(self.classes_)
        self.module_ = nn.Sequential(
            nn.Linear(width, hidden, device="meta"),
            ACTIVATIONS[self.activation].layer(),
            nn.Linear(hidden, n_classes, device="meta"),
        )
        layers = zip(self.module_.state_dict(), trained.layers, strict=True)
        weights = {name: w.clone(memory_format=torch.contiguous_format) for name, w in layers}
        self.module_.load_state_dict(weights, assign=True)
        self.n_features_in_ = width
        self.best_epoch_, self.history_ = trained.best_epoch, trained.history
        return self

    def _check_parameters(self) -> None:
        for name, least in (("hidden", 1), ("batch_size", 1), ("patience", 1), ("epochs", 0)):
            value = getattr(self, name)
            is_count = isinstance(value, Integral) and int(value) >= least
            if not is_count and (name, value) != ("epochs", None):
                raise InputError(f"{name} is a whole number of at least {least}, not {value!r}.")
        if not (self.learning_rate > 0 and self.weight_decay >= 0 and self.tol >= 0):
            raise InputError("learning_rate must be above 0, and weight_decay and tol at least 0.")
        if self.activation not in ACTIVATIONS:
            names = " or ".join(map(repr, ACTIVATIONS))
            raise InputError(f"activation is {names}, not {self.activation!r}.")
        if self.precision not in ("auto", "float32"):
            raise InputError(f"precision is 'auto' or 'float32', not {self.precision!r}.")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _hold_out(data: Examples, rng: np.random.Generator) -> tuple[Examples, Examples | None]:
    """Set every tenth row of each class aside, where that gives enough of them."""
    classes = data.classes.cpu().numpy()
    order = rng.permutation(data.rows)
    order = order[np.argsort(classes[order], kind="stable")]
    place_in_class = data.rows - np.searchsorted(classes[order], classes[order])
    is_held = place_in_class % 10 == 9
    if is_held.sum() < MIN_VALIDATION_ROWS:
        return data, None
    fit, held = (Examples(data.readers, data.classes, order[m]) for m in (~is_held, is_held))
    return fit, held
