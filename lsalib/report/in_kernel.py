"""The IPython extension that a run's kernel loads before its first cell."""

import gc
from contextlib import ExitStack
from typing import Any

from lsalib.report import tracing


def load_ipython_extension(shell: Any) -> None:
    tracing.start()
    gc.set_threshold(20_000)  # the usual searches for garbage slow the large imports
    from lsalib._fast.cores import on_idle_cores  # only now, so that it is traced too

    # Around whole cells, so that a notebook's own calls of scikit-learn leave busy cores alone.
    cell = ExitStack()
    shell.events.register("pre_run_cell", lambda _: cell.enter_context(on_idle_cores()))
    shell.events.register("post_run_cell", lambda _: cell.close())
