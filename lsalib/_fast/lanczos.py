"""Block Lanczos: the leading eigenpairs of a large symmetric matrix G, from products with it.

The rows of Q are an orthonormal basis of the space that a random block, G times it, G² times it
and so on span. In that basis G is the small block-tridiagonal matrix T = Q G Qᵀ. An eigenpair
(λ, s) of T gives the vector v = Qᵀs, whose residual ‖Gv − λv‖ is ‖B s_last‖, where B couples the
last block to the next. G has an eigenvalue within that distance of λ.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from lsalib._fast.products import Operator, multiply
from lsalib.progress import track

# From descending eigenvalues, how many to keep: maybe more than that.
Wanted = Callable[[Tensor], int]
SHARP = 1e-3  # at a looser tolerance, close values look like copies: look closer before restarting
FLOAT32_SPREAD = 500  # of large over small eigenvalues, beyond which `eigh` needs float64


class Krylov:
    """The basis Q and the matrix T, as they grow from `start`, a random block of rows."""

    def __init__(self, apply: Operator, start: Tensor) -> None:
        self.apply, self.width = apply, len(start)
        self.generator = torch.Generator(start.device).manual_seed(0)
        self.basis = self._room = start.new_empty(0, start.shape[1])
        self._next = _orthonormal_to(self.basis, start.T, 1.0, self.generator)
        self._diagonal: list[Tensor] = []
        self._coupling: list[Tensor] = []
        self._scale = 0.0

    def extend(self, room: int) -> None:
        """Add a block to the basis. If its memory is full, make `room` for that many vectors."""
        width, used = self.width, len(self.basis) + self.width
        if used > len(self._room):
            self._room = self.basis.new_empty(room, self.basis.shape[1])
            self._room[: used - width] = self.basis
        self.basis = self._room[:used]
        self.basis[-width:] = self._next.T

        image = self.apply(self._next)
        recent = self.basis[-2 * width :]
        overlap = recent @ image
        self._diagonal.append(overlap[-width:])
        self._scale = max(self._scale, float(overlap.abs().max()))
        image = torch.addmm(image, recent.T, overlap, alpha=-1)
        self._next = _orthonormal_to(self.basis, image, self._scale, self.generator)
        self._coupling.append(self._next.T @ image)

    def ritz(self) -> tuple[Tensor, Tensor, Tensor]:
        """The eigenvalues of T, descending, its eigenvectors s, and the residual of each Qᵀs."""
        matrix = _tridiagonal(self._diagonal, self._coupling)
        values, vectors = eigh(matrix, spread=self._scale / self._diagonal[-1].abs().max())
        values, vectors = values.flip(0), vectors.flip(1)
        return values, vectors, (self._coupling[-1] @ vectors[-self.width :]).norm(dim=0)


def lanczos(
    apply: Operator,
    start: Tensor,
    wanted: Wanted,
    tolerance: float,
    most: int,
    floor: float = 1e-14,
    first_check: int | None = None,
) -> tuple[Tensor, Tensor] | None:
    """Eigenvalues and vectors (columns) with residuals within `tolerance`·|λ| or `floor`·‖G‖.

    The floor lets eigenvalues that are zero, up to rounding, count as found. Residuals are first
    looked at with `first_check` vectors. None means that `most` vectors were too few.
    """
    space, (width, size) = Krylov(apply, start), start.shape
    next_check = first_check or usual_basis(wanted(start.new_empty(0)), width) * 7 // 8
    with track(None, "Lanczos", unit=" vectors") as bar:
        for used in range(width, most + 1, width):
            space.extend(room=min(most, 2 * next_check + width))
            bar.update(width)
            if used < next_check and used + width <= most:
                continue

            values, vectors, residuals = space.ritz()
            k = wanted(values)
            allowed = (tolerance * values[:k].abs()).clamp(min=floor * float(values.abs().max()))
            missing = k - int((residuals[:k] <= allowed).sum())
            if missing:
                next_check = used + max(2 * missing, used // 12)
            elif not _may_hide_copies(values[:k], residuals[:k], width, tolerance):
                return values[:k], multiply(space.basis.T, vectors[:, :k])
            elif tolerance > SHARP:
                tolerance, next_check = tolerance / 4, used + used // 12
            else:
                wider = start.new_empty(4 * width, size).normal_(generator=space.generator)
                if len(wider) > most:
                    return None
                return lanczos(apply, wider, wanted, tolerance, most, floor, first_check)
    return None


def eigh(matrix: Tensor, spread: Tensor) -> tuple[Tensor, Tensor]:
    """Ascending eigenpairs, found in float64 if large over small values (`spread`) calls for it.

    The solver errs by a share of the largest value, which in float32 can swamp the small ones.
    """
    values, vectors = torch.linalg.eigh(matrix.double() if spread > FLOAT32_SPREAD else matrix)
    return values.to(matrix), vectors.to(matrix)


def usual_basis(k: int, width: int) -> int:
    """About how many basis vectors k eigenpairs of a document-term matrix take."""
    return int(2 * k + (30 * k**0.5 + 64) * min(1, width / 16) ** 0.7)


def _orthonormal_to(basis: Tensor, block: Tensor, scale: float, rng: torch.Generator) -> Tensor:
    """Orthonormal columns that span what `block` adds to `basis`, filled up with random ones."""
    while True:
        before = float(block.square().sum(0).max()) ** 0.5
        q, r = torch.linalg.qr(block - multiply(basis.T, multiply(basis, block)))
        turn, lengths, _ = torch.linalg.svd(r)
        if lengths[-1] > 0.05 * before:
            return q
        # Much cancelled, so rounding matters: go round again with what is left.
        block = q @ turn
        spent = lengths <= torch.finfo(block.dtype).eps * scale
        block[:, spent] = block[:, spent].normal_(std=len(block) ** -0.5, generator=rng)
        scale = 1.0


def _tridiagonal(diagonal: list[Tensor], coupling: list[Tensor]) -> Tensor:
    """The lower triangle of T, which is all that `eigh` reads."""
    width = len(diagonal[0])
    matrix = torch.block_diag(*diagonal)
    if len(diagonal) > 1:
        matrix[width:, :-width] += torch.block_diag(*coupling[:-1])
    return matrix


def _may_hide_copies(values: Tensor, residuals: Tensor, width: int, tolerance: float) -> bool:
    """A block of w vectors sees at most w copies of a repeated value: w of them may mean more.

    A single vector cannot tell, so it is only for matrices whose leading values are distinct.
    """
    if not 1 < width < len(values):
        return False
    runs, blur = values.unfold(0, width, 1), residuals.unfold(0, width, 1).amax(1)
    near = (tolerance * runs[:, 0].abs()).clamp(min=1e-12 * float(values.abs().max()))
    is_cluster = runs[:, 0] - runs[:, -1] <= 4 * blur + near
    would_displace = runs[:, 0] - values[-1] > near
    return bool((is_cluster & would_displace).any())
