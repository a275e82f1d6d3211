"""Work on runs of documents, shared among the cores, with the results joined in little memory."""

from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

Arrays = list[np.ndarray]
Work = Callable[[int, int], Arrays]


def _batches(work: Work, edges: list[int]) -> Iterator[Arrays]:
    """The results in order. The cores share a few runs at a time, so that results never pile up."""
    step = 4 * pl.thread_pool_size()
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        for first in range(0, len(edges) - 1, step):
            ends = edges[first + 1 : first + 1 + step]
            yield from (pool.map if len(ends) > 1 else map)(work, edges[first:], ends)


def in_batches(work: Work, starts: np.ndarray, size: int, into: np.ndarray | None = None) -> Arrays:
    """Join the arrays that `work(first, last)` gives for runs of documents of about `size` items.

    The first of them may be written `into` an array that has room, which is then cut to length.
    """
    cuts = np.searchsorted(starts, np.arange(size, starts[-1], size))
    edges = np.unique([0, *cuts, len(starts) - 1]).tolist()
    joined = {} if into is None else {0: into}
    ends: Counter[int] = Counter()
    for arrays in _batches(work, edges):
        for number, array in enumerate(arrays):
            # Room costs nothing until it is written to, whereas growing leaves holes behind.
            if number not in joined:
                joined[number] = np.empty(2 * min(len(array), size) * len(edges), array.dtype)
            start, ends[number] = ends[number], ends[number] + len(array)
            if ends[number] > len(joined[number]):
                joined[number].resize(2 * ends[number], refcheck=False)
            joined[number][start : ends[number]] = array
    for number, whole in joined.items():
        whole.resize(ends[number], refcheck=False)
    return list(joined.values())


def starts_of(lengths: np.ndarray | list[int]) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
