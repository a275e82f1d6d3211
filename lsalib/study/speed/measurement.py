"""Time and peak memory of a job, each measured in a process of its own."""

import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, wait
from dataclasses import dataclass
from typing import Any

import psutil
from threadpoolctl import threadpool_limits

from lsalib.study.timing import timed

PATIENCE = 4.0  # seconds after which a job is not repeated
MIN_TOTAL = 0.3  # seconds for which a very short job is repeated


@dataclass
class Measurement:
    answer: Any
    seconds: list[float]
    peak: int  # bytes in the whole process
    added: int  # of which the job's own, beyond the libraries and the input


def measure(
    job: Callable[..., Any], *inputs: Any, repeats: int = 3, blas_threads: int | None = None
) -> Measurement:
    """Run `job(*inputs)` alone, so that no other job's memory or idle threads count against it."""
    can_fork = "forkserver" in multiprocessing.get_all_start_methods()
    context = multiprocessing.get_context("forkserver" if can_fork else "spawn")
    context.set_forkserver_preload(["lsalib.study.speed.contenders"])
    with ProcessPoolExecutor(1, context) as pool:
        process = psutil.Process(pool.submit(_receive, job, inputs, blas_threads).result())
        before = peak = process.memory_info().rss
        running = pool.submit(_run)
        while wait([running], timeout=0.01).not_done:
            peak = max(peak, process.memory_info().rss)
        peak = max(peak, process.memory_info().rss)
        answer, first = running.result()
        seconds = pool.submit(_repeat, [first], repeats).result()
    return Measurement(answer, seconds, peak, peak - before)


_received: list[Callable[[], Any]] = []


def _receive(job: Callable[..., Any], inputs: tuple[Any, ...], blas_threads: int | None) -> int:
    threadpool_limits(blas_threads, "blas")
    _received.append(lambda: job(*inputs))
    return psutil.Process().pid


def _run() -> tuple[Any, float]:
    return timed(_received[0])


def _repeat(seconds: list[float], repeats: int) -> list[float]:
    """Back to back, since waking another process between runs would disturb the short ones."""
    while repeats > 1 and sum(seconds) < (PATIENCE if len(seconds) < repeats else MIN_TOTAL):
        seconds.append(_run()[1])
    return seconds
