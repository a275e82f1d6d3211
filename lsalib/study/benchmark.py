"""The time and peak memory of a job, in a process of its own, and races between several tools."""

import multiprocessing
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from multiprocessing.connection import Connection
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
import psutil
from joblib import wrap_non_picklable_objects
from threadpoolctl import threadpool_limits

from lsalib._fast.memory import megabytes
from lsalib.study.timing import timed

OURS = "lsalib"
PATIENCE = 2.0  # seconds after which a job is not repeated
MIN_TOTAL = 0.3  # seconds for which a very short job is repeated
QUICK = 1.5  # seconds under which a rival is also tried with its other limit on threads
# Imported once for all jobs, and never timed. lsalib's methods are not among them, because a
# process that is forked after importing those keeps torch to one thread.
PRELOADED = [__name__, "polars", "sklearn.decomposition", "sklearn.neural_network", "torch._dynamo"]
ANSWERS = {
    "error": "error {:.0e}",
    "accuracy": "accuracy {:.1%}",
    "explained": "explains {:.3%}",
    "nmi": "NMI {:.1%}",
    "terms": "{:,.0f} terms",
    "": "",
}


@dataclass
class Measurement:
    """What a job gave and cost. One that failed or ran out of time has a `problem` and no time."""

    answer: Any = None
    seconds: float = np.nan  # the median
    repeats: int = 0
    peak: float = np.nan  # megabytes in all
    before: float = 0.0  # of which the libraries and the input, before the job began
    problem: str = ""


def measure(
    job: Callable[..., Any],
    *inputs: Any,
    repeats: int = 1,
    threads: int | None = None,
    time_limit: float = 600,
) -> Measurement:
    """Run `job(*inputs)` alone, so that no other job's memory or idle threads count against it.

    `threads` limits those of numpy and scipy. The job may be a function that a notebook defines.
    """
    can_fork = "forkserver" in multiprocessing.get_all_start_methods()
    context: Any = multiprocessing.get_context("forkserver" if can_fork else "spawn")
    context.set_forkserver_preload(PRELOADED)
    here, there = context.Pipe()
    portable = wrap_non_picklable_objects(job, keep_wrapper=False)
    worker = context.Process(target=_work, args=(there, portable, inputs, repeats, threads))
    worker.start()
    there.close()
    try:
        process = psutil.Process(here.recv())
        before = megabytes([process])
        here.send("start")
        peak, is_done = _watch(lambda: [process], partial(here.poll, 0.01), time_limit)
        if not is_done:
            return Measurement(peak=peak, before=before, problem=_unfinished(time_limit))
        if problem := here.recv():
            return Measurement(problem=f"failed: {problem}")
        here.send("repeat")
        answer, seconds = here.recv()
        return Measurement(answer, float(np.median(seconds)), len(seconds), peak, before)
    except (EOFError, ConnectionError, psutil.NoSuchProcess):
        return Measurement(problem="failed: its process died")
    finally:
        worker.kill()
        worker.join()
        here.close()


def _work(
    parent: Connection, job: Callable[..., Any], inputs: Any, repeats: int, threads: int | None
) -> None:
    threadpool_limits(threads, "blas")
    run = partial(job, *inputs)
    parent.send(psutil.Process().pid)
    parent.recv()
    try:
        answer, first = timed(run)
    except Exception as error:
        parent.send(f"{type(error).__name__}: {error}")
        return
    parent.send("")
    parent.recv()  # memory is no longer watched, which would disturb the short jobs
    seconds = [first]
    while repeats > 1 and sum(seconds) < (PATIENCE if len(seconds) < repeats else MIN_TOTAL):
        seconds.append(timed(run)[1])
    parent.send((answer, seconds))


def measure_command(words: Sequence[Any], time_limit: float = 600) -> Measurement:
    """Run a command once, start-up included. Its answer is the last line that it printed.

    Its memory is that of all its processes together.
    """
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
        start = perf_counter()
        command = subprocess.Popen(list(map(str, words)), stdout=out, stderr=errors)
        process = psutil.Process(command.pid)

        def family() -> list[psutil.Process]:
            with suppress(psutil.NoSuchProcess):
                return [process, *process.children(recursive=True)]
            return []

        def has_ended() -> bool:
            with suppress(subprocess.TimeoutExpired):
                command.wait(0.1)
            return command.returncode is not None

        try:
            peak, is_done = _watch(family, has_ended, time_limit)
            seconds = perf_counter() - start
        finally:
            for member in family():
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            command.wait()
        if not is_done:
            return Measurement(peak=peak, problem=_unfinished(time_limit))
        if command.returncode:
            reason = _last_line(errors) or f"exit status {command.returncode}"
            return Measurement(problem=f"failed: {reason}")
        return Measurement(_last_line(out), seconds, 1, peak)


@contextmanager
def beside_busy_process() -> Iterator[None]:
    """A block during which another program keeps one core busy."""
    # It stops by itself if this process is killed.
    spin = "import os\nparent = os.getppid()\nwhile os.getppid() == parent: sum(range(100_000))"
    with subprocess.Popen([sys.executable, "-c", spin]) as busy:
        try:
            yield
        finally:
            busy.kill()


def _watch(
    processes: Callable[[], list[psutil.Process]], has_ended: Callable[[], bool], time_limit: float
) -> tuple[float, bool]:
    """The peak memory, and whether the job ended in time. `has_ended` waits a moment."""
    start, peak, is_done = perf_counter(), 0.0, False
    while not is_done and perf_counter() - start < time_limit:
        is_done = has_ended()
        peak = max(peak, megabytes(processes()))
    return peak, is_done


def _unfinished(time_limit: float) -> str:
    return f"unfinished after {time_limit:g} s"


def _last_line(file: Any) -> str:
    file.seek(0)
    return file.read().decode(errors="replace").strip().rpartition("\n")[2]


@dataclass
class Benchmark:
    """A run for each job, data set and tool. Tools whose names start with "lsalib" are ours."""

    repeats: int = 3
    time_limit: float = 600
    runs: dict[tuple[str, str, str], dict[str, Any]] = field(default_factory=dict)

    def race(
        self,
        job: str,
        dataset: str,
        tools: Mapping[str, Callable[..., Any]],
        *inputs: Any,
        answer: str = "error",
        exact: np.ndarray | None = None,
        tolerance: float = 1e-4,
        threads: Sequence[int | None] = (None,),
    ) -> dict[str, Any]:
        """Time each tool on the same inputs, and return the last one's run.

        Given the `exact` values, an answer is its largest relative error. A rival runs with the
        better of its limits on `threads`; ours always has its defaults.
        """
        for name, tool in tools.items():
            found = self._fastest(tool, inputs, [None] if name.startswith(OURS) else threads)
            if exact is not None and not found.problem:
                values = np.sort(found.answer)[::-1]
                found.answer = np.abs(values / exact[: len(values)] - 1).max()
                found.problem = "" if found.answer <= tolerance else "too rough"
            self.add(job, dataset, name, found, answer)
        return self.runs[job, dataset, name]

    def add(self, job: str, dataset: str, tool: str, found: Measurement, answer: str = "") -> None:
        """Keep a measurement, in place of any earlier one. `answer` is a key of `ANSWERS`."""
        has_answer = answer and found.answer is not None
        self.runs[job, dataset, tool] = {
            "answer": float(found.answer) if has_answer else np.nan,
            "seconds": found.seconds,
            "repeats": found.repeats,
            "megabytes": found.peak - found.before,
            "shown": ANSWERS[answer].format(float(found.answer)) if has_answer else "",
            "problem": found.problem,
        }

    def leads(self) -> pd.DataFrame:
        """For each job, the fastest rival that is accurate enough, or the fastest if none is.

        A job in which ours has a problem, or no rival finished, is left out.
        """
        runs = self._with_ratios()
        sound = runs.loc[(runs["method"] == OURS) & (runs["problem"] == ""), ["job", "dataset"]]
        rivals = runs[~runs["method"].str.startswith(OURS)].merge(sound).dropna(subset="ratio")
        rivals = rivals.sort_values(["problem", "ratio"])
        return rivals.drop_duplicates(["job", "dataset"]).sort_index()

    def results(self) -> pd.DataFrame:
        """Tidy rows. `ratio` is a tool's time over ours; "fastest-rival" has that of `leads`."""
        keys = ["job", "dataset", "method"]
        leads = self.leads()[[*keys, "ratio"]].assign(method="fastest-rival")
        runs = pd.concat([self._with_ratios().drop(columns=["shown", "problem"]), leads])
        return runs.melt(keys, var_name="metric").dropna(subset="value")

    def table(self, *jobs: str) -> pd.DataFrame:
        """The runs of the jobs whose names start so, for a page."""
        runs = self._with_ratios()
        runs = runs[runs["job"].str.startswith(jobs)].set_index(["job", "dataset", "method"])
        columns = {
            "Seconds": runs["seconds"].map("{:.3g}".format, "ignore"),
            "Against ours": runs["ratio"].map("{:.1f}×".format, "ignore"),
            "Memory, MB": runs["megabytes"].map("{:,.0f}".format, "ignore"),
            "Answer": (runs["shown"] + ", " + runs["problem"].str[:120]).str.strip(", "),
        }
        return pd.DataFrame(columns).rename_axis([None] * 3)

    def _fastest(self, tool: Callable[..., Any], inputs: Any, threads: Any) -> Measurement:
        run = partial(measure, tool, *inputs, repeats=self.repeats, time_limit=self.time_limit)
        first = run(threads=threads[0])
        others = [run(threads=limit) for limit in threads[1:] if first.seconds < QUICK]
        return min([first, *others], key=lambda found: found.seconds)

    def _with_ratios(self) -> pd.DataFrame:
        runs = pd.DataFrame(self.runs.values(), pd.MultiIndex.from_tuples(self.runs))
        runs = runs.rename_axis(["job", "dataset", "method"]).reset_index()
        ours = runs["seconds"].where(runs["method"] == OURS)
        ours = ours.groupby([runs["job"], runs["dataset"]]).transform("first")
        return runs.assign(ratio=runs["seconds"] / ours)
