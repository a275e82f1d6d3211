"""Fast products of sparse or dense matrices with blocks of vectors."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from lsalib._fast.cores import follow_load, on_idle_cores
from lsalib._fast.hardware import CPU, has_onednn

Matrix = Any  # a numpy array or a scipy sparse matrix
Operator = Callable[[Tensor], Tensor]  # a matrix, known only by its products with columns
_HAS_ONEDNN = has_onednn()
ONEDNN_SIDE, ONEDNN_VALUES = 64, 100_000  # the smallest matrix whose product repays the set-up
BLOCK_VALUES = 2**22  # in a dense block that is made only to be summed or searched
BLOCK_ROWS = 16  # the fewest that repay a pass over a matrix


def squared_rows(matrix: Matrix) -> np.ndarray:
    """The squared length of each row, in float64, where no square overflows."""
    if sparse.issparse(matrix):
        return np.ravel(matrix.astype(np.float64).power(2) @ np.ones(matrix.shape[1]))
    return np.einsum("ij,ij->i", matrix, matrix, dtype=np.float64)


def stored_values(matrix: Matrix) -> np.ndarray:
    return matrix.data if sparse.issparse(matrix) else matrix


def row_blocks(n_rows: int, width: int) -> list[slice]:
    """The rows in slices, each few enough to be held dense at that width."""
    step = max(BLOCK_ROWS, BLOCK_VALUES // width)
    return [slice(first, first + step) for first in range(0, n_rows, step)]


def as_tensor(array: np.ndarray, dtype: torch.dtype | None, device: torch.device) -> Tensor:
    # torch can share neither read-only nor reversed memory.
    if not array.flags.writeable or min(array.strides, default=0) < 0:
        array = array.copy()
    return torch.from_numpy(array).to(device, dtype)


def multiply(A: Tensor, B: Tensor) -> Tensor:
    """A @ B, where A is the large one.

    The library behind `@` leaves AMD's widest instructions unused. oneDNN, which also comes with
    torch, does not, and is faster in float32 once a product outweighs its set-up.
    """
    is_large = min(A.shape) >= ONEDNN_SIDE and A.numel() >= ONEDNN_VALUES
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
    if sparse.issparse(matrix):
        times = _sparse_operator(matrix.tocsr(), dtype, device)
    else:
        times = partial(multiply, as_tensor(matrix, dtype, device))

    def apply(block: Tensor) -> Tensor:
        follow_load()  # every long loop takes products, so this one place serves them all
        return times(block)

    return apply


def _sparse_operator(matrix: Matrix, dtype: torch.dtype, device: torch.device) -> Operator:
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


@on_idle_cores()
def product(matrix: Matrix, dense: np.ndarray) -> np.ndarray:
    """matrix @ dense, in the precision of `matrix`."""
    dtype = torch.float64 if matrix.dtype == np.float64 else torch.float32
    return operator(matrix, dtype, CPU)(as_tensor(dense, dtype, CPU)).numpy()
