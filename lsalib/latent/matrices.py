"""Checked input, and fast products of sparse or dense matrices with blocks of vectors."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data
from torch import Tensor

from lsalib.errors import InputError

Matrix = Any  # a numpy array or a scipy sparse matrix
Operator = Callable[[Tensor], Tensor]  # a matrix, known only by its products with columns
CPU = torch.device("cpu")
_HAS_ONEDNN = torch.backends.mkldnn.is_available() and torch.cpu.get_capabilities().get("avx512_f")


def pick_device(device: str | torch.device | None) -> torch.device:
    """The device asked for, or else a CUDA GPU where there is one."""
    if device is None:
        return torch.device("cuda") if torch.cuda.is_available() else CPU
    try:
        return torch.empty(0, device=device).device
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"The device {str(device)!r} is not available here.") from error


def has_bfloat16(device: torch.device) -> bool:
    """Whether this is a processor with instructions for bfloat16 products."""
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def stored_values(matrix: Matrix) -> np.ndarray:
    return matrix.data if sparse.issparse(matrix) else matrix


def check_finite(matrix: Matrix, name: str) -> None:
    if not np.isfinite(stored_values(matrix)).all():
        raise InputError(f"{name} contains NaN or infinity.")


def checked(estimator: BaseEstimator, X: Matrix, reset: bool) -> Matrix:
    """X as a finite float array or CSR matrix, as wide as the estimator expects."""
    floats = [np.float64, np.float32]
    X = validate_data(
        estimator, X, reset=reset, accept_sparse="csr", dtype=floats, ensure_all_finite=False
    )
    check_finite(X, "X")
    return X


def as_tensor(array: np.ndarray, dtype: torch.dtype | None, device: torch.device) -> Tensor:
    # torch can share neither read-only nor reversed memory.
    if not array.flags.writeable or min(array.strides, default=0) < 0:
        array = array.copy()
    return torch.from_numpy(array).to(device, dtype)


def multiply(A: Tensor, B: Tensor) -> Tensor:
    """A @ B, where A is the large one.

    The library behind `@` leaves AMD's widest instructions unused. oneDNN, which also comes with
    torch, does not, and is twice as fast in float32 once a product outweighs its set-up.
    """
    is_large = min(A.shape) >= 64 and A.numel() >= 100_000
    is_plain = A.is_cpu and A.dtype == torch.float32 and not (A.requires_grad or B.requires_grad)
    if is_large and is_plain and _HAS_ONEDNN:
        linear = torch.ops.mkldnn._linear_pointwise  # x Wᵀ, which reads W in either order
        if A.is_contiguous():
            return linear(A, B.T.contiguous(), None, "none", [], "")
        if A.T.is_contiguous():
            return linear(B.T, A, None, "none", [], "").T
    return A @ B


def operator(matrix: Matrix, dtype: torch.dtype, device: torch.device) -> Operator:
    """The function V ↦ matrix @ V."""
    if not sparse.issparse(matrix):
        return partial(multiply, as_tensor(matrix, dtype, device))
    matrix = matrix.tocsr()
    columns, starts = (as_tensor(part, None, device) for part in (matrix.indices, matrix.indptr))
    values = as_tensor(matrix.data, dtype, device)
    if dtype == torch.float64:
        with warnings.catch_warnings(action="ignore"):  # that sparse tensors are in beta
            tensor = torch.sparse_csr_tensor(starts, columns, values, matrix.shape)
        return lambda block: tensor @ block.contiguous()

    # A row of the product is a weighted sum of rows of V. That is what an embedding bag
    # computes, on all cores and, in float32, faster than the sparse kernels of scipy and torch.
    return lambda block: torch.nn.functional.embedding_bag(
        columns,
        block.contiguous(),
        starts,
        mode="sum",
        per_sample_weights=values,
        include_last_offset=True,
    )


def product(matrix: Matrix, dense: np.ndarray) -> np.ndarray:
    """matrix @ dense, in the precision of `matrix`."""
    dtype = torch.float64 if matrix.dtype == np.float64 else torch.float32
    return operator(matrix, dtype, CPU)(as_tensor(dense, dtype, CPU)).numpy()
