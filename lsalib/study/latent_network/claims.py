"""The claims that study 1 draws from its Table 1, each as a test."""

import pandas as pd

from lsalib.study.claims import claim
from lsalib.study.latent_network.ranks import Column, Rank
from lsalib.study.published import PLATEAU_RANK, TABLE_1


def table_1_claims(dataset: str, weighting: str, protocol: str, column: Column) -> pd.DataFrame:
    """The tests that this column allows: none if it lacks the paper's ranks."""
    paper = TABLE_1[f"{dataset} {weighting}"]
    latent = paper.drop("raw")
    if not set(latent.index) <= set(column.nets):
        return pd.DataFrame()
    # With no validation data, the best rank is taken from the paper, never from our test scores.
    best = column.best_rank() if protocol == "fair" else int(latent.idxmax())
    plateau = PLATEAU_RANK[dataset]
    tests: list[tuple[str, str, int, Rank, str, float]] = [
        ("beats-raw", "The latent network beats the raw one", best, None, "above", 0),
        ("quarter-best", "A quarter of the parameters comes within 1 point of the best network",
         600, best, "above", -0.01),
        ("quarter-raw", "A quarter of the parameters comes within 1 point of the raw network",
         600, None, "above", -0.01),
        ("plateau", f"Accuracy levels off at k = {plateau}", 2000, plateau, "below", 0.005),
    ]  # fmt: skip
    setting = f"{weighting}, {'fair' if protocol == 'fair' else 'as published'}"
    rows = []
    for key, statement, first, second, side, threshold in tests:
        theirs = [latent.max() if k == best else paper[k or "raw"] for k in (first, second)]
        other = f"k = {second}" if second else "raw"
        rows.append(
            claim(
                key,
                statement,
                dataset=dataset,
                published=f"{theirs[0] - theirs[1]:+.1f} points".replace("-", "−"),
                quantity=f"accuracy of k = {first} minus {other} ({setting})",
                measured=column.difference(first, second),
                side=side,
                threshold=threshold,
            )
        )
    return pd.concat(rows).assign(weighting=weighting, protocol=protocol)
