"""Texts to integer word codes, in any script."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from lsalib.errors import InputError
from lsalib.text.batches import Arrays, in_batches, starts_of

# Scripts written without spaces give one token a character, so that n-grams recover their words.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = rf"[\p{{L}}\p{{N}}\p{{M}}--{_UNSPACED}]"
WORD = rf"[{_UNSPACED}&&[\p{{L}}\p{{N}}]]\p{{M}}*|{_LETTER}+(?:'{_LETTER}+)*"


@dataclass
class Tokens:
    """Document i reads `words[codes[starts[i]:starts[i + 1]]]`; `words` is sorted."""

    words: pl.Series
    codes: np.ndarray
    starts: np.ndarray


def as_texts(texts: Iterable[str]) -> list[str]:
    """The texts as a list, or an error that names the first entry that is not one."""
    if isinstance(texts, str | bytes) or getattr(texts, "ndim", 1) != 1:
        raise InputError("Expected a list of texts, one a document, not a single text or a table.")
    texts = list(texts)
    for number, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f"Document {number} is not text, but {text!r:.40}.")
    if not texts:
        raise InputError("There are no documents.")
    return texts


def fold(texts: list[str]) -> pl.Series:
    """Lower case, with one spelling for each accent, ligature and apostrophe."""
    series = pl.Series(texts, dtype=pl.String)
    # Normalising is slow, and changes nothing in ASCII.
    if others := [number for number, text in enumerate(texts) if not text.isascii()]:
        plain = series.gather(others).str.normalize("NFKC").str.replace_all("’", "'", literal=True)
        series = series.scatter(others, plain)
    return series.str.to_lowercase()


def tokenize(texts: list[str], stop_words: Collection[str] = ()) -> Tokens:
    """Split at all but letters, digits and apostrophes inside a word, and drop the stop words."""
    categories = pl.Categories.random()
    # The categories are forgotten as soon as no series uses them.
    holder = pl.Series([], dtype=pl.Categorical(categories))

    def split(first: int, last: int) -> Arrays:
        words = fold(texts[first:last]).str.extract_all(WORD)
        flat = words.explode(empty_as_null=False).cast(holder.dtype)
        return [flat.to_physical().to_numpy().view(np.int32), words.list.len().to_numpy()]

    codes, lengths = in_batches(split, starts_of([len(text) for text in texts]), 400_000)
    starts = starts_of(lengths)

    # Threads number the words as they meet them; sorting makes the codes repeatable.
    numbers = pl.int_range(int(codes.max(initial=-1)) + 1, dtype=pl.UInt32, eager=True)
    seen = pl.DataFrame({"index": numbers, "word": numbers.cat.to(holder.dtype).cast(pl.String)})
    kept = seen.filter(~pl.col("word").is_in(fold(list(stop_words)).implode())).sort("word")
    sorted_code = np.full(len(seen), -1, np.int32)
    sorted_code[kept["index"].to_numpy()] = np.arange(len(kept))
    for part in np.array_split(codes, 1 + len(codes) // 100_000):
        part[:] = sorted_code.take(part)

    if len(kept) < len(seen):
        places = np.flatnonzero(codes >= 0)
        codes, starts = codes[places], np.searchsorted(places, starts)
    return Tokens(kept["word"], codes, starts)
