"""The energy that the directions of a latent space would hold if the rows were centred."""

import numpy as np

from lsalib._fast.products import Matrix
from lsalib.latent.svd import SVD


def centred_energy(svd: SVD, X: Matrix) -> np.ndarray:
    """The squared singular values of X minus its mean row, from a full uncentred SVD of X.

    In the basis V the centred Gram matrix is Σ² − n m mᵀ, for the mean m of the features.
    """
    mean = svd.components_ @ np.asarray(X.astype(np.float64).mean(axis=0)).ravel()
    gram = np.diag(svd.singular_values_**2) - X.shape[0] * np.outer(mean, mean)
    return np.linalg.eigvalsh(gram)[::-1].clip(0)
