# SPDX-License-Identifier: GPL-3.0-or-later
"""Measuring CPU time, and printing it."""

import time
import timeit
from collections.abc import Callable, Sequence
from typing import Any

from gnuradio import blocks, gr

SECONDS_A_RUN = 0.12
RUNS = 3
Sources = Callable[[], Sequence[Any]]


def show(name: str, rate: float, peer: float | None = None, note: str = "") -> None:
    """Rates are in items a second."""
    ratio = f"{rate / peer:6.1f}x" if peer else ""
    print(f"  {name:46}{rate / 1e6:9.3g} M/s {ratio:8} {note}".rstrip(), flush=True)


def call_seconds(call: Callable[[], Any]) -> float:
    timer = timeit.Timer(call, timer=time.process_time)
    calls = max(1, int(SECONDS_A_RUN / 4 / max(timer.timeit(1), 1e-5)))
    return min(timer.repeat(RUNS, calls)) / calls


def graph_seconds(sources: Sequence[Any], block: Any, items: int) -> float:
    """The CPU time of all threads, for so many items from each source."""
    graph = gr.top_block()
    for port, source in enumerate(sources):
        stages = [source, blocks.head(source.output_signature().sizeof_stream_item(0), items)]
        last = block or source
        stages += [(block, port)] if block else []
        if last.output_signature().max_streams():
            stages.append(blocks.null_sink(last.output_signature().sizeof_stream_item(0)))
        graph.connect(*stages)
    start = time.process_time()
    graph.run()
    seconds = time.process_time() - start
    graph.disconnect_all()
    return seconds


def block_rate(sources: Sources, block: Any, period: int = 1) -> float:
    """Input items a second, less the cost of sources and sinks. Runs end on whole periods."""
    items = -(-100_000 // period) * period
    items *= max(1, round(SECONDS_A_RUN / graph_seconds(sources(), block, items)))
    busy, idle = (
        min(graph_seconds(sources(), timed, items) for _ in range(RUNS)) for timed in (block, None)
    )
    return items / (busy - idle)
