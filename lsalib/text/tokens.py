"""Texts to integer word codes, in any script."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl
import Stemmer

from lsalib.errors import InputError
from lsalib.text.batches import Arrays, in_batches, starts_of
from lsalib.text.forks import require_threads

# Scripts written without spaces give one token a character, so that n-grams recover their words.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = rf"[\p{{L}}\p{{N}}\p{{M}}--{UNSPACED}]"
WORD = rf"[{UNSPACED}&&[\p{{L}}\p{{N}}]]\p{{M}}*|{_LETTER}+(?:'{_LETTER}+)*"
UNBROKEN = r"[^\s\x1c-\x1f]+"  # what str.split() leaves together
# Soft hyphens, joiners, direction marks and emoji selectors, with the keycap that follows one.
_INVISIBLE = r"[\p{Default_Ignorable_Code_Point}\u20e3]"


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
    """Lower case, with one spelling for each accent and apostrophe, and nothing invisible."""
    require_threads()
    series = pl.Series(texts, dtype=pl.String)
    # Normalising is slow, and changes nothing in ASCII.
    if others := [number for number, text in enumerate(texts) if not text.isascii()]:
        visible = series.gather(others).str.replace_all(_INVISIBLE, "")
        plain = visible.str.normalize("NFKC").str.replace_all("’", "'", literal=True)
        series = series.scatter(others, plain)
    return series.str.to_lowercase()


def tokenize(texts: list[str], stop_words: Collection[str] = (), pattern: str = WORD) -> Tokens:
    """The words of the folded texts, but for the stop words.

    By default a word ends at all but letters, digits and the apostrophes inside it.
    """
    require_threads()
    categories = pl.Categories.random()
    # The categories are forgotten as soon as no series uses them.
    holder = pl.Series([], dtype=pl.Categorical(categories))

    def split(first: int, last: int) -> Arrays:
        words = fold(texts[first:last]).str.extract_all(pattern)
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


def stem(tokens: Tokens, language: str) -> Tokens:
    """Snowball's stems in place of the words. Each distinct word is stemmed once."""
    stemmer = Stemmer.Stemmer(language, 0)  # no cache, as no word comes twice
    stems = pl.Series(stemmer.stemWords(tokens.words.to_list()), dtype=pl.String)
    stem_codes = stems.rank("dense").to_numpy().astype(np.int32) - 1
    return Tokens(stems.unique().sort(), stem_codes[tokens.codes], tokens.starts)


def spell(words: pl.Series) -> Tokens:
    """Each word, with a space at both ends, as a document whose tokens are its characters."""
    padded = " " + words + " "
    points = np.frombuffer("".join(padded.to_list()).encode("utf-32-le"), "<i4")
    is_used = np.bincount(points) > 0
    alphabet = pl.Series([chr(point) for point in np.flatnonzero(is_used)], dtype=pl.String)
    codes = (np.cumsum(is_used, dtype=np.int32) - 1)[points]
    return Tokens(alphabet, codes, starts_of(padded.str.len_chars().to_numpy()))
