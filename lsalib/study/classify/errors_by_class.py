"""Where a classifier goes wrong: a table by class, and the confusion matrix."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from sklearn.metrics import precision_recall_fscore_support

from lsalib.study.plots import drawable, panels

MAX_SHOWN = 25


def by_class(truth: np.ndarray, predicted: np.ndarray) -> pd.DataFrame:
    """Scores of the largest classes, numbered from 1."""
    classes = pd.Series(truth).value_counts().index[:MAX_SHOWN].sort_values()
    *scores, sizes = precision_recall_fscore_support(
        truth, predicted, labels=list(classes), zero_division=0
    )
    percentages = [[f"{value:.1%}" for value in column] for column in scores]
    named = dict(zip(("Precision", "Recall", "F1"), percentages, strict=True))
    table = pd.DataFrame({"Class": classes, "Tested": sizes.astype(int), **named})
    return table.set_axis(table.index + 1)


def confusion(truth: np.ndarray, predicted: np.ndarray) -> Figure:
    """Counts for the classes of `by_class`, shaded by their share of the row."""
    classes = by_class(truth, predicted)["Class"]
    counts = pd.crosstab(truth, predicted).reindex(classes, columns=classes, fill_value=0)
    shares = counts.div(pd.Series(truth).value_counts()[classes], axis=0)
    side = min(7.6, 3.4 + 0.25 * len(classes))
    figure, axes = panels(figsize=(side, side))
    names = drawable(classes)
    sns.heatmap(
        shares, vmin=0, vmax=1, cmap="Blues", cbar=False, square=True, ax=axes,
        annot=counts.map(lambda count: f"{count:,}" if count else ""), fmt="",
        annot_kws={"size": 10 if len(classes) < 10 else 6}, xticklabels=names, yticklabels=names,
    )  # fmt: skip
    axes.set(xlabel="Predicted class", ylabel="True class")
    return figure
