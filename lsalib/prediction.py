"""Label texts with a saved model, and say which of their words weighed most."""

from collections.abc import Iterator
from copy import copy
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import polars as pl
from scipy import sparse

from lsalib.errors import InputError
from lsalib.progress import track
from lsalib.report.page import write_csv
from lsalib.study.summed import class_scores
from lsalib.text.load import Rows, load_rows
from lsalib.text.vectorizer import Vectorizer
from lsalib.writing import replacing

ADDED = ("label", "probability", "terms")
MOST_TERMS = 5
BATCH_SCORES = 2_000_000  # rows × classes
BATCH_ROWS = 25_000


class Explainer:
    """Labels, with the words behind them, from any fitted model that reads texts.

    A word's weight for a class is the score that the model gives it on its own, less that of an
    empty text, times the word's entry in the text's row of the document-term matrix.
    """

    def __init__(self, model: Any) -> None:
        self.model = model
        self.batch = min(BATCH_ROWS, BATCH_SCORES // len(model.classes_))
        vectorizers = map(_words_only, _word_vectorizers(model))
        self.vectorizer = max(vectorizers, key=lambda each: len(each.terms_))
        self.words = self.vectorizer.terms_
        empty = class_scores(model, [""])
        alone = (class_scores(model, words) for words in self._batches(self.words.to_list()))
        self.effects = np.vstack([(scores - empty).astype(np.float32) for scores in alone])

    def predict(self, texts: list[str]) -> pl.DataFrame:
        """The columns `label`, `probability` and `terms`: empty for a text with no known word."""
        return pl.concat(map(self._predict, track(self._batches(texts), "Labelling")))

    def telling_words(self, texts: list[str], labels: np.ndarray, most: int = 8) -> list[str]:
        """For each of the model's classes, the words that weigh most in all its texts together."""
        classes = np.arange(len(self.model.classes_))
        members = sparse.csr_array(labels == self.model.classes_[:, None], dtype=np.float32)
        by_class = members @ self.vectorizer.transform(texts)
        return self._heaviest(by_class, classes, most).to_list()

    def _predict(self, texts: list[str]) -> pl.DataFrame:
        X, probabilities = self.vectorizer.transform(texts), self.model.predict_proba(texts)
        best = probabilities.argmax(axis=1)
        columns = (
            self.model.classes_.astype(str)[best],
            probabilities.max(axis=1).round(4),
            self._heaviest(X, best, MOST_TERMS),
        )
        found = pl.DataFrame(dict(zip(ADDED, columns, strict=True)))
        return found.select(pl.when(pl.Series(np.diff(X.indptr) > 0)).then(pl.all()))

    def _heaviest(self, X: Any, classes: np.ndarray, most: int) -> pl.Series:
        """For each row of X, the words that speak most for its class, joined by commas."""
        X = X.tocoo()
        weights = X.data * self.effects[X.col, classes[X.row]]
        entries = pl.DataFrame({"row": X.row, "word": self.words.gather(X.col), "weight": weights})
        ranked = entries.filter(weights > 0).sort("weight", descending=True, maintain_order=True)
        joined = ranked.group_by("row").agg(pl.col("word").head(most).str.join(", "))
        return pl.repeat("", X.shape[0], eager=True).scatter(joined["row"], joined["word"])

    def _batches(self, texts: list[str]) -> list[list[str]]:
        return [texts[first : first + self.batch] for first in range(0, len(texts), self.batch)]


def with_predictions(table: pl.DataFrame, predictions: pl.DataFrame) -> pl.DataFrame:
    """The user's columns, then ours. One of theirs that has our name gains "_original"."""
    for name in set(ADDED) & set(table.columns):
        free = f"{name}_original"
        while free in table.columns:
            free += "_original"
        table = table.rename({name: free})
    return table.hstack(predictions)


def predict_file(run: Path, source: str, out: Path, **options: str) -> str:
    """Write every row of `source` to `out` with its prediction, and say what was done."""
    path = run / "model.joblib" if run.is_dir() else run
    if out.suffix.lower() != ".csv":
        raise InputError(f"The predictions are a CSV file: end the name {out.name} with .csv.")
    if out.exists() and Path(source).exists() and out.samefile(source):
        raise InputError(f"{out} is the file to label: write the predictions to another.")
    with replacing(out) as draft:  # first, so that an unwritable folder is found before the work
        model = _load_model(path)
        found = _load_rows(source, getattr(model, "text_columns_", []), options)
        if not found.texts:
            raise InputError(f"{source} has no rows to label.")
        predictions = Explainer(model).predict(found.texts)
        write_csv(with_predictions(found.table, predictions), draft)
    unknown = predictions["label"].null_count()
    labelled, columns = len(predictions) - unknown, ", ".join(found.text_columns)
    said = f"Labelled {labelled:,} {'row' if labelled == 1 else 'rows'} from {columns}"
    return f"{said}; {unknown:,} with no known word got no label." if unknown else f"{said}."


def _load_model(path: Path) -> Any:
    if not path.is_file():
        raise InputError(f"There is no model at {path}: make one with `lsalib run classify`.")
    try:
        model = joblib.load(path)
    except Exception as error:  # a file that is no pickle can raise nearly anything
        raise InputError(f"{path} is not a saved model.") from error
    if not (hasattr(model, "predict_proba") and any(_word_vectorizers(model))):
        raise InputError(f"{path} does not classify texts: use a run of `classify`.")
    return model


def _load_rows(source: str, trained_on: list[str], options: dict[str, Any]) -> Rows:
    """The texts are in the columns that the model was trained on, if the file has those."""
    if trained_on and not options.get("text"):
        named: dict[str, Any] = options | {"text": trained_on}
        try:
            return load_rows(source, **named)
        except InputError:
            pass  # any fault but the missing columns is raised again below
    return load_rows(source, **options)


def _word_vectorizers(part: Any) -> Iterator[Vectorizer]:
    """Those that count words, wherever they stand in pipelines, unions and sums."""
    if isinstance(part, Vectorizer):
        if not part.characters and hasattr(part, "terms_"):
            yield part
    elif isinstance(part, list | tuple):
        for each in part:
            yield from _word_vectorizers(each)
    else:
        for name in ("steps", "transformer_list", "models", "vectorizer_"):
            if hasattr(part, name):
                yield from _word_vectorizers(getattr(part, name))


def _words_only(vectorizer: Vectorizer) -> Vectorizer:
    """A fitted copy that leaves out the pairs and longer runs of words."""
    is_word = ~vectorizer.terms_.str.contains(" ", literal=True).to_numpy()
    words = copy(vectorizer)
    words.ngrams, words.terms_ = 1, vectorizer.terms_.filter(is_word)
    if vectorizer.weighting == "tfidf":
        words.idf_ = vectorizer.idf_[is_word]
    return words
