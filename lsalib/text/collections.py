"""Test collections for search: documents, queries, and which documents answer which query."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lsalib.errors import InputError
from lsalib.text.archives import damaged, tar_files
from lsalib.text.download import download

ADDRESS = "https://ir.dcs.gla.ac.uk/resources/test_collections"


@dataclass(frozen=True)
class Archive:
    path: str  # under ADDRESS
    sha256: str
    files: tuple[str, str, str]  # of the documents, the queries and the judgements


COLLECTIONS = {
    "med": Archive(
        "medl/med.tar.gz",
        "07478afc5370ba3dfa66c8c1994ea56a2341cea8584af619a63eb51c31f26f1e",
        ("MED.ALL", "MED.QRY", "MED.REL"),
    ),
    "cisi": Archive(
        "cisi/cisi.tar.gz",
        "bddb284e19369d153dad90770ae897e19221b0bc50e1329b5a702aa56f5e8483",
        ("CISI.ALL", "CISI.QRY", "CISI.REL"),
    ),
    "cranfield": Archive(
        "cran/cran.tar.gz",
        "8c48a8412e4a7e6e0dd5af99c959f8d75fdf88135602adc1a56aa22770652d64",
        ("cran.all.1400", "cran.qry", "cranqrel"),
    ),
}


@dataclass(frozen=True, eq=False, repr=False)
class Collection:
    """`relevant[i, j]` says whether document j answers query i. Every query has an answer."""

    name: str
    documents: list[str]
    numbers: np.ndarray  # what the source calls each document
    queries: list[str]
    relevant: np.ndarray
    path: Path | None = None  # the archive that it was read from


def load_collection(name: str) -> Collection:
    """The collection "med", "cisi" or "cranfield", without the queries that nobody judged."""
    if name not in COLLECTIONS:
        raise InputError(f"The collections are {', '.join(COLLECTIONS)}; not {name!r}.")
    archive = COLLECTIONS[name]
    path = download(f"{ADDRESS}/{archive.path}", Path(archive.path).name, archive.sha256)
    files = {Path(member).name: content for member, content in tar_files(path)}
    try:
        documents, queries, judgements = (files[each].decode() for each in archive.files)
        texts, questions = _records(documents), _records(queries)
        relevant = np.zeros((len(questions), len(texts)), bool)
        # Judgements count records from 1, and ignore the gaps in Cranfield's `.I` numbers.
        pairs = np.array(_relevant_pairs(name, judgements)) - 1
        relevant.flat[np.ravel_multi_index(tuple(pairs.T), relevant.shape)] = True
    except (KeyError, IndexError, ValueError) as error:
        raise damaged(path) from error
    judged = np.flatnonzero(relevant.any(axis=1))
    numbers = np.arange(1, len(texts) + 1)
    return Collection(name, texts, numbers, [questions[i] for i in judged], relevant[judged], path)


def _records(content: str) -> list[str]:
    """Each record's title (.T) and text (.W), without its authors, source and references."""
    texts = []
    for record in re.split(r"(?m)^\.I \d+", content)[1:]:
        _, *parts = re.split(r"(?m)^\.([A-Z])\s*$", record)
        fields = zip(parts[::2], parts[1::2], strict=True)
        texts.append(" ".join(" ".join(text for kind, text in fields if kind in "TW").split()))
    return texts


def _relevant_pairs(name: str, judgements: str) -> list[tuple[int, int]]:
    """Pairs of a query and a document. Each collection has its own columns."""
    lines = [line.split() for line in judgements.splitlines() if line.strip()]
    if name == "cranfield":  # grades 1 to 4 are relevant, and -1 is not
        lines = [line for line in lines if int(line[2]) > 0]
    return [(int(line[0]), int(line[2 if name == "med" else 1])) for line in lines]
