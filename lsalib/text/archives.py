"""Each data set's original files, read into a table with the columns text, label and split."""

import gzip
import hashlib
import json
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from lsalib.errors import InputError
from lsalib.progress import track
from lsalib.text.files.table import decode

BBC_LETTERS_SHA256 = "9bb62d96222fc07c137b1efac730bfdeec3f93ec64f83fae7560c699017f1d90"
PAPER_REVIEWS_SHA256 = "5ea7a36d2655b89db2b73c999f086a3df607089ebd11ebeeb122105d7f0de888"

_NO_SPLIT = pl.lit(None, pl.String).alias("split")


def imdb(path: Path) -> pl.DataFrame:
    reviews, movies = [], {}
    for name, content in tar_files(path):
        if found := re.search(r"(train|test)/(neg|pos)/(\d+)_(\d+)\.txt$", name):
            split, label, number, rating = found.groups()
            reviews.append((split == "test", label, int(number), split, int(rating), content))
        elif found := re.search(r"(train|test)/urls_(neg|pos)\.txt$", name):
            movies[found.groups()] = re.findall(r"tt\d+", content.decode())
    rows = [
        (content.decode(), label, split, rating, movies[split, label][number])
        for _, label, number, split, rating, content in sorted(reviews)
    ]
    return pl.DataFrame(rows, ["text", "label", "split", "rating", "movie"], orient="row")


def yelp(path: Path) -> pl.DataFrame:
    halves = {}
    for name, content in tar_files(path):
        if found := re.search(r"/(train|test)\.csv$", name):
            table = pl.read_csv(content, has_header=False, new_columns=["label", "text"])
            halves[found[1]] = table.select(
                "text",
                pl.col("label").replace_strict({1: "neg", 2: "pos"}),
                split=pl.lit(found[1]),
            )
    return pl.concat([halves["train"], halves["test"]])


def bbc(path: Path) -> pl.DataFrame:
    rows = [
        (decode(content)[0], found[1])
        for name, content in sorted(_zip_files(path))
        if (found := re.fullmatch(r"bbc/(\w+)/\d+\.txt", name))
    ]
    # Only the letters are checked, since copies differ in line ends and in one stray byte.
    letters = sorted(label + re.sub("[^a-zA-Z]+", "", text) for text, label in rows)
    if hashlib.sha256("\n".join(letters).encode()).hexdigest() != BBC_LETTERS_SHA256:
        raise damaged(path)
    return pl.DataFrame(rows, ["text", "label"], orient="row").with_columns(_NO_SPLIT)


def paper_reviews_zip(path: Path) -> pl.DataFrame:
    for name, content in _zip_files(path):
        if Path(name).name == "reviews.json":
            return paper_reviews(content)
    raise damaged(path)


def paper_reviews(content: bytes) -> pl.DataFrame:
    if hashlib.sha256(content).hexdigest() != PAPER_REVIEWS_SHA256:
        raise InputError("reviews.json is not the published Paper Reviews: its checksum is wrong.")
    rows = [
        {
            "text": review["text"],
            "label": "pos" if int(review["evaluation"]) > 0 else "neg",
            "language": review["lan"],
            "paper": paper["id"],
            "evaluation": int(review["evaluation"]),
            "orientation": int(review["orientation"]),
            "preliminary_decision": paper["preliminary_decision"],
        }
        for paper in json.loads(content)["paper"]
        for review in paper["review"]
    ]
    return pl.DataFrame(rows).with_columns(_NO_SPLIT)


def newsgroups(path: Path) -> pl.DataFrame:
    rows = [
        (content.decode("latin-1"), found[2], found[1])
        for name, content in sorted(tar_files(path))
        if (found := re.search(r"20news-bydate-(train|test)/([^/]+)/\d+$", name))
    ]
    if not rows:
        raise damaged(path)
    table = pl.DataFrame(rows, ["text", "label", "split"], orient="row")
    return table.sort("split", descending=True, maintain_order=True)


def tar_files(path: Path) -> Iterator[tuple[str, bytes]]:
    try:
        with tarfile.open(path, "r:gz") as archive:
            for member in track(archive, f"Reading {path.name}", unit=" files"):
                if member.isfile() and (file := archive.extractfile(member)):
                    yield member.name, file.read()
    except (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise damaged(path) from error


def _zip_files(path: Path) -> list[tuple[str, bytes]]:
    try:
        with zipfile.ZipFile(path) as archive:
            return [(name, archive.read(name)) for name in archive.namelist()]
    except (zipfile.BadZipFile, zlib.error) as error:
        raise damaged(path) from error


def damaged(path: Path) -> InputError:
    return InputError(f"{path} is damaged, or is not the published file: delete it and try again.")
