"""How a notebook checks its parameters and opens its inputs, so that its run records them."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from lsalib.errors import InputError
from lsalib.latent.vectors import load_vectors
from lsalib.report import page
from lsalib.text.corpus import Corpus
from lsalib.text.download import find_data
from lsalib.text.load import load_corpus
from lsalib.text.vectorizer import Vectorizer


def open_corpus(source: str, max_documents: int = 0, **options: Any) -> Corpus:
    """Load a corpus, or a sample of it, and say on the page what it is."""
    options = {name: value for name, value in options.items() if value != ""}
    whole = load_corpus(source, **options)
    if options.get("need_labels", True):
        whole.require_two_classes()
    page.record_corpus(whole, source, **options)
    corpus = whole.sample(max_documents)
    sizes = [f"{len(corpus):,} documents in {len(corpus.classes):,} classes"] if len(corpus) else []
    if corpus.unlabelled:
        sizes.append(f"{len(corpus.unlabelled):,} texts with no label")
    notes = " ".join(map(page.escape, corpus.notes))
    page.say(f"**Data:** {page.escape(corpus.name)}, {', and '.join(sizes)}. {notes}")
    return corpus


def open_stop_words(value: str | list[str]) -> str | list[str] | None:
    """The parameter `stop_words` as `Vectorizer` takes it: from "", "english", a list or a file."""
    if not isinstance(value, str) or value in ("", "english"):
        return value or None
    path = Path(value).expanduser()
    if path.is_file():
        page.record_file(value, path)
        try:
            value = path.read_text("utf-8-sig")
        except UnicodeDecodeError:
            raise InputError(f"{path.name} is not UTF-8 text: save it as that.") from None
    elif "," not in value:
        raise InputError(
            f"stop_words is english, a list such as [the,of], or a file; there is no file {value}."
        )
    lines = [line for line in value.splitlines() if not line.startswith("#")]
    return " ".join(lines).replace(",", " ").split()


def record_vectors(source: str) -> None:
    """Note that the run depends on these word vectors, where they are a file."""
    path = Path(source) if Path(source).is_file() else find_data(source)
    if path and path.is_file():
        page.record_file(source, path)


def describe_vectors(source: str, words: Vectorizer, texts: list[str]) -> float:
    """Say on the page how well the word vectors know the terms of `texts`. Returns the coverage."""
    counter = Vectorizer(**words.get_params() | {"weighting": "count"})
    counts = np.ravel(counter.fit_transform(texts).sum(axis=0))
    found = load_vectors(counter.terms_.to_list(), source, counts)
    doubt = f" **{page.escape(found.doubt)}**" if found.doubt else ""
    page.say(
        f"**Word vectors:** {page.escape(Path(source).name)} has one for {found.coverage:.0%} "
        f"of the {len(counts):,} terms.{doubt}"
    )
    return found.coverage


def seed_range(count: int, first: int = 0) -> range:
    """`count` seeds, from `first` on."""
    if count < 1 or first < 0:
        raise InputError("A run needs at least 1 seed, and a seed cannot be negative.")
    return range(first, first + count)


def usable_ranks(ranks: Iterable[int], most: int) -> list[int]:
    """Ascending and distinct, with `most` in place of any above it.

    >>> usable_ranks([300, 10, 1000], 250)
    [10, 250]
    """
    return sorted({min(k, most) for k in ranks})


def require_positive(**parameters: Any) -> None:
    """Refuse a number, or a list of them, that is not above 0. A list must not be empty."""
    for name, value in parameters.items():
        if not _listed(value) or not all(each > 0 for each in _listed(value)):
            raise InputError(f"{name} must be above 0, not {value}.")


def require_fractions(**parameters: Any) -> None:
    """Refuse a number, or a list of them, that is not between 0 and 1. A list must not be empty."""
    for name, value in parameters.items():
        if not _listed(value) or not all(0 < each < 1 for each in _listed(value)):
            raise InputError(f"{name} must be above 0 and below 1, not {value}.")


def require_one_of(choices: Collection[str], **parameters: Any) -> None:
    """Refuse a name, or a list of them, that is not among the `choices`."""
    for name, value in parameters.items():
        if not _listed(value) or not all(each in choices for each in _listed(value)):
            raise InputError(f"{name} takes {', '.join(choices)}; not {value!r}.")


def require_device(device: str) -> None:
    """Refuse a device that cannot work here."""
    from lsalib._fast.hardware import pick_device  # torch is slow to load, and not always needed

    pick_device(device)


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]
