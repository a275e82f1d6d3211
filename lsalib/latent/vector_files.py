"""Word vectors from a fastText, word2vec or GloVe text file, which may be gigabytes long."""

import bz2
import codecs
import gzip
import io
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain, islice, takewhile
from pathlib import Path
from statistics import mode

import numpy as np

from lsalib.errors import InputError
from lsalib.progress import track

ALWAYS_KEPT = 40_000  # the most frequent words, so that most new vocabularies need no new pass

_NUMBER = re.compile(rb"[-+]?[\d.]+([eE][-+]?\d+)?")


class VectorFile:
    """Lines of a word and its numbers, after an optional line that gives their counts.

    The file is streamed. A word takes the vector of its lower-case spelling, and failing that,
    of the first spelling with capitals.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.dimension = 0
        self.listed: set[str] = set()  # every word of the file, once it has been read
        self.vectors: dict[str, np.ndarray] = {}
        self.unparsed: dict[str, bytes] = {}

    def look_up(self, words: list[str]) -> np.ndarray:
        """(words, d), with a zero row for a word that is not in the file."""
        new = set(words).difference(self.vectors)
        if not self.listed or (new & self.listed).difference(self.unparsed):
            self._scan(new)
        for word in new.intersection(self.unparsed):
            self.vectors[word] = self._parse(word, self.unparsed[word])
            del self.unparsed[word]
        zero = np.zeros(self.dimension, np.float32)
        rows = [self.vectors.get(word, zero) for word in words]
        return np.array(rows, np.float32).reshape(len(words), self.dimension)

    def lists(self, words: list[str]) -> np.ndarray:
        return np.count_nonzero(self.look_up(words), axis=1) > 0

    def common_words(self, n: int) -> list[str]:
        with closing(self._entries()) as entries:
            words = (word for word, _ in entries if word.isalpha() and word == word.lower())
            return list(islice((word for word in words if len(word) > 1), n))

    def _scan(self, wanted: set[str]) -> None:
        listed: set[str] = set()
        kept: dict[str, bytes] = {}
        for spelling, numbers in self._entries():
            word = spelling.lower()
            if word not in listed:
                listed.add(word)
                if word in wanted or len(listed) <= ALWAYS_KEPT:
                    kept[word] = numbers
            elif word == spelling and word in kept:
                kept[word] = numbers
        self.listed, self.unparsed = listed, kept

    def _entries(self) -> Generator[tuple[str, bytes], None, None]:
        lines = (line for line in map(bytes.rstrip, self._lines()) if line)
        first = next(lines, b"").removeprefix(codecs.BOM_UTF8)
        if first.count(b"\r") > 1:
            raise InputError(f"{self.path.name} ends its lines with CR alone: save it with LF.")
        fields = first.split()
        has_header = len(fields) == 2 and all(field.isdigit() for field in fields)
        promised = int(fields[0]) if has_header else 0
        # No one line settles the dimension: its token may be blank, or a phrase like "route 66".
        opening = ([] if has_header else [first]) + list(islice(lines, 100))
        self.dimension = mode([_numbers_in(line) for line in opening] or [0])
        if self.dimension == 0 or (has_header and self.dimension != int(fields[1])):
            raise self._invalid("its first words")
        count = 0
        bar = track(chain(opening, lines), self.path.name, total=promised or None, unit=" words")
        for count, line in enumerate(bar, 1):
            line = line.replace(b"\t", b" ")
            spaces = line.count(b" ")
            if spaces < self.dimension:
                raise self._cut_off(f"word {count:,} has {spaces} of {self.dimension} numbers")
            word, _, numbers = line.partition(b" ")
            if spaces == self.dimension or b"  " in line:  # otherwise it is a phrase
                yield unicodedata.normalize("NFKC", word.decode(errors="replace")), numbers
        if count < promised:
            raise self._cut_off(f"it has {count:,} of {promised:,} words")

    def _lines(self) -> Iterator[bytes]:
        suffix = self.path.suffix.lower()
        try:
            if suffix == ".zip":
                with zipfile.ZipFile(self.path) as archive:
                    largest = max(archive.infolist(), key=lambda member: member.file_size)
                    yield from io.BufferedReader(archive.open(largest))  # type: ignore[type-var]
            else:
                opener = {".gz": gzip.open, ".bz2": bz2.open}.get(suffix, open)
                with opener(self.path, "rb") as file:  # type: ignore[operator]
                    yield from file
        except PermissionError as error:
            raise InputError(f"Cannot read {self.path}: {error.strerror}.") from error
        except (OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise self._cut_off("it does not unpack") from error

    def _parse(self, word: str, numbers: bytes) -> np.ndarray:
        try:
            vector = np.array(numbers.split(), np.float32)
        except ValueError:
            vector = np.empty(0, np.float32)
        if not 0 < len(vector) == self.dimension or not np.isfinite(vector).all():
            raise self._invalid(word)
        return vector

    def _invalid(self, word: str) -> InputError:
        return InputError(
            f"{self.path.name} has no valid vector for {word}: it must be a text file with "
            "a word and its numbers on each line, not a binary model."
        )

    def _cut_off(self, reason: str) -> InputError:
        return InputError(f"{self.path} is cut off or damaged ({reason}): fetch it again.")


def _numbers_in(line: bytes) -> int:
    """How many numbers end the line, after a token that may be blank or a number itself."""
    fields = (b"token" + line).split()[1:]
    return len(list(takewhile(_NUMBER.fullmatch, reversed(fields))))
