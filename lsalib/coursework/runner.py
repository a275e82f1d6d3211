"""Running a notebook's steps in a process of their own, within limits.

The limits contain accidents. They are no sandbox: the process has the user's permissions.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from lsalib._fast.memory import megabytes
from lsalib.coursework import worker
from lsalib.coursework.worker import Outcome, Step

MAX_STOPS = 5
# One thread, so that sums come out the same on every run, and no windows for figures.
ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MPLBACKEND": "agg",
    "PYTHONHASHSEED": "0",
    "NBGRADER_EXECUTION": "autograde",
    "PYTHONOPTIMIZE": "",  # it would remove every assert
}


class Limits(NamedTuple):
    seconds: int  # for a cell
    megabytes: int  # for the notebook and the processes that it starts
    characters: int = 10_000_000  # printed by a cell


def _watch(process: psutil.Popen, report: Path, limits: Limits) -> str:
    """Wait for the worker to end or to pass a limit, and say what became of its last step."""
    family = {process}
    progress, since = 0, time.monotonic()
    try:
        while process.poll() is None:
            with suppress(psutil.Error):
                family.update(process.children(recursive=True))
            if (size := report.stat().st_size) != progress:
                progress, since = size, time.monotonic()
            if time.monotonic() - since > limits.seconds:
                return f"ran past the time limit of {limits.seconds} s"
            if megabytes(family) > limits.megabytes:
                return f"used more than {limits.megabytes} MB of memory"
            time.sleep(0.03)
        return "crashed Python"
    finally:
        for member in family:
            with suppress(psutil.Error):
                member.kill()
        process.wait()


def _attempt(
    steps: list[Step], limits: Limits, files: Mapping[str, Path], with_lsalib: bool
) -> tuple[list[Outcome], str]:
    """The outcomes of the steps that finished, and why the next one did not."""
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        tempfile.TemporaryFile("w+") as job,
    ):
        report, home = Path(scratch, "report"), Path(scratch, "work")
        report.touch()
        home.mkdir()
        for name, path in files.items():  # copies, as a student's code may change them
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, home / name)
        options = {"report": str(report), "with_lsalib": with_lsalib, **limits._asdict()}
        json.dump({"steps": steps, **options}, job)
        job.seek(0)
        process = psutil.Popen(
            [sys.executable, "-P", worker.__file__],
            cwd=home,
            env=os.environ | ENVIRONMENT,
            stdin=job,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        try:
            reason = _watch(process, report, limits)
            lines = report.read_text().split("\n")[:-1]
            return [Outcome(*json.loads(line)) for line in lines], reason
        except (OSError, ValueError, TypeError):
            return [], "damaged the grader's files"


def run(
    steps: list[Step], limits: Limits, files: Mapping[str, Path], with_lsalib: bool
) -> list[Outcome]:
    """One outcome a step. After a stop, start again without that step, so other tasks count."""
    stops: dict[int, Outcome] = {}
    while True:
        rest = [step._replace(code="") if i in stops else step for i, step in enumerate(steps)]
        outcomes, reason = _attempt(rest, limits, files, with_lsalib)
        if len(outcomes) < len(steps):
            repeated = len(outcomes) in stops
            stops[len(outcomes)] = Outcome(reason, stopped=True)
            if not repeated and len(stops) < MAX_STOPS:
                continue
        outcomes += [Outcome("not run: too many cells before it were stopped")] * len(steps)
        return [stops.get(i, outcomes[i]) for i in range(len(steps))]
