"""A large stack trains as two halves, each on half of the cores.

One product is too small to keep several cores busy, and all of them wait while Python prepares the
next. The halves have no weight in common, so each can work while the other prepares.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from lsalib.network.inputs import Reader
from lsalib.network.stack import Stack

CALLS = 250  # the width whose arithmetic takes as long as the calls for one member
LEAST_HALF = 1500  # in width; smaller halves would mostly wait for each other's Python

OnEach = Callable[[Callable[[Stack], Any]], list[Any]]


@contextmanager
def in_halves(stack: Stack, readers: list[Reader]) -> Iterator[OnEach]:
    """Gives a function that applies some work to each half or, if that is quicker, to the whole."""
    threads = torch.get_num_threads()
    costs = np.cumsum([member.width + CALLS for member in stack.members])
    cut = 1 + int(np.abs(costs - costs[-1] / 2).argmin())
    widths = [member.width for member in stack.members]
    is_large = min(sum(widths[:cut]), sum(widths[cut:])) >= LEAST_HALF
    is_even = abs(costs[cut - 1] / costs[-1] - 0.5) < 0.1
    # Each half would have to project every batch for itself.
    projects = any(reader.projection is not None for reader in readers)
    if threads < 2 or not stack.steps.is_cpu or projects or not (is_large and is_even):
        yield lambda work: [work(stack)]
        return

    halves = [stack.part(slice(0, cut)), stack.part(slice(cut, len(widths)))]
    try:
        with ThreadPoolExecutor(2, "", torch.set_num_threads, (threads // 2,)) as pool:
            yield lambda work: list(pool.map(torch.inference_mode()(work), halves))
    finally:
        torch.set_num_threads(threads)  # or threads that start later would get the smaller number
    stack.catch_up(halves[0])
