"""Study 2's results as tidy rows, tables and claims."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from lsalib.study.claims import claim
from lsalib.study.hybrid.bench import stack
from lsalib.study.intervals import Interval, mean_and_spread
from lsalib.study.published import SLIDES_REVIEWS
from lsalib.study.scores import TITLES

NAMES = {
    "tfidf": "TF-IDF",
    "svd": "SVD",
    "hybrid-terms": "hybrid, terms only",
    "hybrid-documents": "hybrid, documents only",
    "hybrid": "hybrid SVD",
    "hybrid-sparse": "hybrid, sparse S′",
}
SCORES = TITLES | {"precision": "precision", "f1": "F1"}
_METRICS = [*SCORES, "validation_macro_f1", "energy", "size", "C", "C_at_edge", "alpha", "beta"]

Gains = Mapping[tuple[int, str], Interval]


def tidy(rows: pd.DataFrame, cases: Sequence[str], **columns: str) -> pd.DataFrame:
    """One row a measurement. What was tuned is a metric, unless it is among the `cases`."""
    rows = rows.rename(columns={"validation": "validation_macro_f1"})
    rows = rows.assign(chosen_k=rows["k"], k=rows["k"].astype("Int64"))
    wanted = _METRICS if "k" in cases else [*_METRICS, "chosen_k"]
    metrics = [name for name in wanted if name in rows and name not in cases]
    long = rows.melt(["method", "seed", "fold", *cases], metrics, "metric")
    return long.dropna(subset="value").assign(**columns)


def tidy_gains(gains: Gains, x: str, **columns: str) -> pd.DataFrame:
    return stack(
        gain.rows("gain", method="hybrid", against=rival, **{x: case}, **columns)
        for (case, rival), gain in gains.items()
    )


def gains_table(gains: Gains, heading: str) -> pd.DataFrame:
    lines: dict[int, dict[str, str]] = {}
    for (case, rival), gain in gains.items():
        line = lines.setdefault(case, {heading: f"{case:,}"})
        line[f"hybrid − {NAMES[rival]}"] = gain.in_points()
    return pd.DataFrame(lines.values())


def scores_table(rows: pd.DataFrame) -> pd.DataFrame:
    """A line for each method: test scores in %, as mean ± standard deviation."""
    table = rows.groupby("method")[[name for name in SCORES if name in rows]].agg(mean_and_spread)
    table = table.loc[[method for method in NAMES if method in table.index]]
    return table.rename(index=NAMES, columns=SCORES).rename_axis(None)


def published_table() -> pd.DataFrame:
    lines = {
        f"{NAMES[method]}, as published": {
            SCORES[name]: f"{100 * mean:.1f} ± {100 * spread:.1f}"
            for name, (mean, spread) in scores.items()
        }
        for method, scores in SLIDES_REVIEWS.items()
    }
    return pd.DataFrame(lines).T


def edge_note(rows: pd.DataFrame) -> str:
    """A method whose best C is the first or the last tried might do better outside the grid."""
    is_baseline = rows["method"] == "tfidf"
    baseline, others = (rows.loc[which, "C_at_edge"] for which in (is_baseline, ~is_baseline))
    advice = " Widen `Cs` to see whether the baseline has more to give." if baseline.any() else ""
    return (
        f"The chosen C lay at an end of its grid in {baseline.sum():.0f} of the baseline's "
        f"{len(baseline)} fits, and in {others.sum():.0f} of the other {len(others)}.{advice}"
    )


def smallest(gains: Sequence[Interval]) -> Interval:
    """Bounds for the smallest of several gains: above 0 only if every one of them is.

    >>> smallest([Interval(2, 1, 3), Interval(3, -1, 7)])
    Interval(estimate=2, low=-1, high=3)
    """
    return Interval(*map(min, zip(*gains, strict=True)))


def better_claim(
    key: str, rival: str, how: str, gain: Interval, dataset: str, vectors: str
) -> pd.DataFrame:
    """One test of the slides' conclusion, which names two rivals."""
    return claim(
        key,
        "Hybrid SVD is better than the baseline and SVD in all cases",
        dataset=dataset,
        published="better in all cases",
        quantity=f"macro-F1, hybrid − {NAMES[rival]}, {how} ({Path(vectors).name} vectors)",
        measured=gain,
    )


def margin_claim(gain: Interval, dataset: str, vectors: str) -> pd.DataFrame:
    return claim(
        "two-points",
        "Our own aim: at rank 100, hybrid SVD gains 2 points over SVD",
        dataset=dataset,
        published="no figure: the margin is this book's",
        quantity=f"macro-F1, hybrid − SVD, k = 100 ({Path(vectors).name} vectors)",
        measured=gain,
        threshold=0.02,
    )


def stand_in_note(notebook: str, dataset: str, vectors: str) -> str:
    """What goes with every verdict: whose word vectors it rests on."""
    is_spanish = dataset == "paper-reviews"
    kind, source = ("word2vec", "sbw") if is_spanish else ("fastText", "fasttext")
    if vectors == source:
        return f"These are {kind} vectors, as in the slides, which do not say which release."
    return (
        f"**These word vectors stand in for the slides' {kind} vectors**, so the verdicts are on "
        f"the method with other vectors. This command downloads {kind} vectors and runs with them:"
        f"\n\n```text\nlsalib run {notebook} -p corpus {dataset} -p vectors {source}\n```"
    )
