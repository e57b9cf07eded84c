# SPDX-License-Identifier: GPL-3.0-or-later
"""How time and memory answer to quiet input, and to more of it."""

import resource
from collections.abc import Iterator
from typing import Any

import numpy as np
import scenes
from gnuradio import robust
from gnuradio.robust._receivers import RECEIVERS, make_receiver
from gnuradio.robust.experiments import links
from timing import RUNS, block_rate, graph_seconds, show


def every_block() -> Iterator[tuple[str, Any, Any]]:
    """Its name, the block, and a signal for each of its inputs."""
    link, qam = scenes.link(), scenes.constellation("16qam")
    rows = link.samples[None]
    for name in RECEIVERS:
        yield name, make_receiver(name, qam, link.training, 1, 15), rows
    yield "blind mccc", robust.mccc_equalizer(15, 1, qam), rows
    yield "impulse_blanker", robust.impulse_blanker(), rows
    yield "preamble_detector", robust.preamble_detector(link.training.tolist(), 1), rows
    yield "soft_demapper", robust.soft_demapper(qam), rows
    yield "bca_separator", robust.bca_separator(2, 2), scenes.mixture(2, len(link.samples), 30)[0]


def sources_of(rows: Any) -> list[Any]:
    starts = scenes.link().starts
    return [links.tagged_source(row.astype(np.complex64), starts, repeat=True) for row in rows]


def quiet_input() -> None:
    """against the same block on its signal; the training tags go on"""
    noise = links.gaussian(np.random.default_rng(0), 2, len(scenes.link().samples))
    for name, block, rows in every_block():
        usual = 0.0
        inputs = {"signal": rows, "silence": 0 * rows, "denormals": 1e-40 * rows.astype(complex)}
        for kind, values in (inputs | {"noise alone": noise[: len(rows)]}).items():
            rate = block_rate(sources_of(values).copy, block)
            show(f"{name}: {kind}", rate, usual)
            usual = usual or rate


def tenfold_input() -> None:
    """time for 20 million samples over time for 2 million, and the rise in peak memory"""
    for name, block, rows in every_block():
        sources, seconds, peaks = sources_of(rows), [], []
        for items in (2_000_000, 20_000_000):
            seconds.append(min(graph_seconds(sources, block, items) for _ in range(RUNS)))
            peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
        print(f"  {name:46}{seconds[1] / seconds[0]:9.1f}x {peaks[1] / peaks[0] - 1:+8.1%}")
