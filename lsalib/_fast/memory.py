"""How much memory some processes hold."""

from collections.abc import Iterable
from contextlib import suppress

import psutil


def megabytes(processes: Iterable[psutil.Process]) -> float:
    """Their sum. One that has ended counts nothing, and what they share counts in each."""
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total / 1e6
