"""The size and the density of a corpus, counted in each way that study 2's slides may mean."""

import numpy as np

from lsalib.text.corpus import Corpus
from lsalib.text.vectorizer import Vectorizer


def corpus_statistics(corpus: Corpus, max_terms: int, stop_words: str | None) -> dict[str, float]:
    """Lengths are means over documents, and densities are the share of X that is not zero."""
    whole, cut = (
        Vectorizer("binary", limit, stop_words=stop_words).fit_transform(corpus.texts)
        for limit in (None, max_terms)
    )
    return {
        "documents": len(corpus),
        "classes": len(corpus.classes),
        "words": float(np.mean([len(text.split()) for text in corpus.texts])),
        "characters": float(np.mean([len(text) for text in corpus.texts])),
        "distinct_terms": cut.nnz / len(corpus),
        "terms": whole.shape[1],
        "density": whole.nnz / (len(corpus) * whole.shape[1]),
        "cut_density": cut.nnz / (len(corpus) * cut.shape[1]),
    }
