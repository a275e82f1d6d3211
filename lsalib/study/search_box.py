"""A search box in the page, which needs no server: a fitted space, packed for search_box.js."""

import json
from base64 import b64encode
from collections.abc import Mapping, Sequence
from copy import copy
from html import escape
from importlib.resources import files
from typing import Any

import numpy as np
import polars as pl
from IPython.display import HTML

from lsalib.errors import InputError
from lsalib.latent.svd import SVD
from lsalib.text.tokens import UNSPACED
from lsalib.text.vectorizer import Vectorizer

TINY = 1e-5  # a vector that is shorter than this share of P's largest entry counts as zero


def search_box(
    words: Vectorizer,
    spaces: SVD | Mapping[str, SVD],
    texts: Sequence[str],
    names: Sequence[str],
    *,
    excerpts: Sequence[str] | None = None,
    term_weights: np.ndarray | None = None,
    query: str = "",
    ranks: Sequence[int] = (),
    rank: int | None = None,
    choice: str = "Space",
) -> HTML:
    """A box that finds the `texts` and terms nearest to a query, and says which terms drew a text.

    The page gets the vocabulary of `words`, the projections and each text's counts of terms. It
    shows a text by its entry in `names`, and in `excerpts` if given. `term_weights` are the
    `weights_` of a `TermWeights` between `words` and the space. With several `ranks` a slider
    chooses among them, from `rank` on; with several named `spaces` another, titled `choice`, does.
    """
    if words.characters or words.stemming:
        raise InputError("The search box reads whole words: leave out characters and stemming.")
    named = spaces if isinstance(spaces, Mapping) else {"": spaces}
    ranks = [int(k) for k in ranks] or [max(space.n_components_ for space in named.values())]
    counts = copy(words).set_params(weighting="count").transform(texts)
    is_tfidf = words.weighting == "tfidf"
    weights = words.idf_ if is_tfidf else np.ones(counts.shape[1])
    weights = weights if term_weights is None else weights * term_weights
    frequency = "logarithm" if words.sublinear_tf else "count"
    data = {
        "terms": words.terms_.to_list(),
        "stopWords": words.stop_words_,
        "ngrams": words.ngrams,
        "frequency": frequency if is_tfidf else words.weighting,
        "weights": _packed(weights / weights.mean(), "float32"),
        "spaces": [_projection(name, space) for name, space in named.items()],
        "tiny": TINY * max(float(abs(space.components_).max()) for space in named.values()),
        "starts": _whole_numbers(counts.indptr),
        "columns": _whole_numbers(counts.indices),
        "counts": _whole_numbers(counts.data),
        "names": list(names),
        "texts": None if excerpts is None else list(excerpts),
        "query": query,
        "ranks": ranks,
        "rank": ranks[-1] if rank is None else min(ranks, key=lambda k: abs(k - rank)),
        "choice": choice,
    }
    # In an attribute, users' text is neither markup nor a formula. Single quotes spare JSON's own.
    packed = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    attribute = escape(packed, quote=False).replace("'", "&#39;")
    style, script = (
        files("lsalib.study").joinpath(f"search_box.{kind}").read_text("utf-8")
        for kind in ("css", "js")
    )
    return HTML(
        f"<style>{style}</style><div class='search-box tex2jax_ignore' data-space='{attribute}'>"
        "The search box needs JavaScript. In Jupyter, run this cell or trust the notebook.</div>"
        f'<script type="text/javascript">{script}</script>'
    )


def readable(terms: pl.Series) -> list[str]:
    """Terms as they are written: with no space between the characters of Chinese, for instance.

    >>> readable(pl.Series(["体 育 场", "体 top up"]))
    ['体育场', '体 top up']
    """
    gap = rf"({UNSPACED}\p{{M}}*) ({UNSPACED})"
    # Twice, as a character between two gaps is used up by the first.
    return terms.str.replace_all(gap, "$1$2").str.replace_all(gap, "$1$2").to_list()


def _projection(name: str, space: SVD) -> dict[str, Any]:
    """Each term's row of P as 16-bit multiples of its own step: half the size, and 4 digits."""
    P = space.components_.T
    steps = np.maximum(abs(P).max(axis=1) / 32767, 1e-30)
    return {
        "name": name,
        "rank": P.shape[1],
        "steps": _packed(steps, "float32"),
        "projection": _packed((P / steps[:, None]).round(), "int16"),
    }


def _whole_numbers(values: np.ndarray) -> dict[str, str]:
    return _packed(values, "uint16" if values.max(initial=0) < 2**16 else "int32")


def _packed(values: np.ndarray, kind: str) -> dict[str, str]:
    raw = values.astype(np.dtype(kind).newbyteorder("<")).tobytes()
    return {"type": kind, "bytes": b64encode(raw).decode()}
