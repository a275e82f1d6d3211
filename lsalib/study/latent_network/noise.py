"""Noise of known kind and amount, for testing whether the projection removes it."""

import numpy as np
from scipy import sparse


def scramble_words(
    counts: sparse.csr_matrix, share: float, rng: np.random.Generator
) -> sparse.csr_matrix:
    """Deal `share` of the words out again at random; lengths and term totals stay as they were."""
    entries = counts.tocoo()
    moved = rng.binomial(entries.data.astype(int), share)
    rows, columns = np.repeat(entries.row, moved), rng.permutation(np.repeat(entries.col, moved))
    kept = sparse.csr_matrix((entries.data - moved, entries.coords), counts.shape, np.float32)
    return kept + sparse.csr_matrix((np.ones(len(rows), np.float32), (rows, columns)), counts.shape)


def scramble_labels(labels: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Deal `share` of the labels out again at random; the classes keep their sizes."""
    chosen = np.flatnonzero(rng.random(len(labels)) < share)
    noisy = labels.copy()
    noisy[chosen] = rng.permutation(labels[chosen])
    return noisy
