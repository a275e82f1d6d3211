"""What the notebooks on hybrid SVD share: the space at full rank, their notes and their claims."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from lsalib.study.claims import claim
from lsalib.study.intervals import Interval

RIVALS = {"svd": "the plain SVD", "tfidf": "an SVM on the whole TF-IDF matrix"}


def times_root(X: sparse.csr_matrix, E: np.ndarray, beta: float) -> sparse.csr_matrix:
    """X L_S, where S = I + βS′ and S′ holds the cosines of the unit or zero rows of E.

    S = D + βEEᵀ for a diagonal D, so L_S = [√D, √β E] is a root with a few extra columns.
    """
    own = np.sqrt(1 - beta * np.einsum("ij,ij->i", E, E))
    shared = sparse.csr_matrix(beta**0.5 * (X @ E))
    return sparse.hstack([X @ sparse.diags(own), shared], format="csr")


def edge_note(rows: pd.DataFrame, Cs: Sequence[float]) -> str:
    """A method whose chosen C is the least or the greatest tried might do better beyond them."""
    svms = rows.dropna(subset="C")
    at_edge = svms["C"].isin([min(Cs), max(Cs)])
    baseline, others = at_edge[svms["method"] == "tfidf"], at_edge[svms["method"] != "tfidf"]
    if not at_edge.any():
        return "No chosen C lay at an end of its grid."
    return (
        f"The chosen C lay at an end of its grid in {baseline.sum()} of TF-IDF's {len(baseline)} "
        f"fits, and in {others.sum()} of the other {len(others)}. `Cs` widens the grid."
    )


def outperforms(
    rival: str, how: str, gain: Interval, dataset: str, vectors: str, primary: bool = False
) -> pd.DataFrame:
    """One test of the conclusion of study 2, against the `rival` "svd" or "tfidf"."""
    return claim(
        f"hybrid-beats-{rival}",
        f"Hybrid SVD outperforms {RIVALS[rival]}",
        dataset=dataset,
        published="in all cases",
        quantity=f"gain in macro-F1, {how} ({Path(vectors).name} vectors)",
        measured=gain,
        primary=primary,
    )
