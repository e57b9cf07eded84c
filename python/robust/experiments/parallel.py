# SPDX-License-Identifier: GPL-3.0-or-later
"""Running trials on local processes or a Dask cluster, with a progress bar."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar

from tqdm import tqdm

Result = TypeVar("Result")
WINDOW = 2048
"""Tasks that are handed over at once."""


def progress(total: int, unit: str) -> Any:
    """A bar that shows only on a terminal, and only once the work proves long."""
    return tqdm(total=total, unit=unit, unit_scale=True, disable=None, delay=1, leave=False)


@contextmanager
def open_executor(workers: int | None = None, dask: str | None = None) -> Iterator[Executor]:
    if dask:
        try:
            from distributed import Client
        except ModuleNotFoundError as error:
            raise ImportError("--dask needs Dask: pip install 'dask[distributed]'") from error
        with Client(dask, timeout=10, set_as_default=False) as client:
            yield client.get_executor(pure=False)
        return

    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The processes fill the cores already.
    # GNU Radio's threads do not survive a fork. Ctrl-C is for the parent to answer.
    pool = ProcessPoolExecutor(
        workers,
        multiprocessing.get_context("spawn"),
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_IGN),
    )
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def run_tasks(
    executor: Executor, function: Callable[..., Result], tasks: Sequence[tuple[Any, ...]]
) -> Iterator[Result]:
    """function(*task) for each task, in order."""
    remaining = iter(tasks)
    with progress(len(tasks), "task") as bar:
        while futures := [executor.submit(function, *task) for task in islice(remaining, WINDOW)]:
            for future in futures:
                yield future.result()
                bar.update()


def batches(trials: int, size: int) -> list[range]:
    """The trials' numbers, cut into tasks in a way that no worker count changes."""
    return [range(first, min(first + size, trials)) for first in range(0, trials, size)]
