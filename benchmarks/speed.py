# SPDX-License-Identifier: GPL-3.0-or-later
"""Items per CPU second in a flowgraph, beside the stock blocks in the same run."""

import argparse
import time
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import numpy as np
from gnuradio import analog, blocks, digital, gr, robust
from gnuradio.robust.experiments import links, receivers

Make = Callable[[], Any]
SIZE = gr.sizeof_gr_complex


def seconds_per_item(make_source: Make, make_block: Make | None, items: int) -> float:
    """CPU time of all threads, the median of three runs."""

    def once() -> float:
        graph = gr.top_block()
        middle = [make_block()] if make_block else []
        graph.connect(make_source(), blocks.head(SIZE, items), *middle, blocks.null_sink(SIZE))
        start = time.process_time()
        graph.run()
        return (time.process_time() - start) / items

    return median(once() for _ in range(3))


def rate(link: Any, make_block: Make, items: int) -> float:
    """Million items a second, less the cost of the source and the sink."""
    source = partial(links.tagged_source, link.samples, link.starts, repeat=True)
    net = seconds_per_item(source, make_block, items) - seconds_per_item(source, None, items)
    return 1e-6 / net


def time_receivers(num_taps: int) -> None:
    rng = np.random.default_rng(0)
    link = links.simulate_link(
        rng,
        digital.constellation_16qam().base(),
        [links.random_channel(rng)],
        frames_per_channel=64,
        frame_length=2048,
        training_length=128,
        alpha=1.5,
        gsnr_db=28,
    )
    stock = rate(link, partial(receivers.make_stock_nlms, link, num_taps, 0.1), 3_000_000)
    print(f"{num_taps} taps: stock NLMS {stock:.1f} Msym/s")
    for name in receivers.RECEIVERS:
        ours = rate(link, partial(receivers.make_receiver, name, link, num_taps), 20_000_000)
        errors = link.symbol_error_rate(receivers.receive(name, link, num_taps))
        print(f"  {name:8} {ours:6.1f} Msym/s {ours / stock:5.1f}x  symbol errors {errors:.2%}")


def time_noise() -> None:
    items = 20_000_000
    idle = seconds_per_item(partial(blocks.null_source, SIZE), None, items)
    stock, ours = (
        1e-6 / (seconds_per_item(source, None, items) - idle)
        for source in (
            partial(analog.noise_source_c, analog.GR_GAUSSIAN, 1),
            partial(robust.alpha_stable_noise_source_c, 1.5),
        )
    )
    print(f"noise: stock Gaussian {stock:.0f} MS/s, alpha-stable {ours:.0f}, {ours / stock:.1f}x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", choices=robust.simd_targets(), default=robust.simd_targets()[0])
    target = parser.parse_args().target
    robust.select_simd_target(target)
    gr.logging().set_default_level(gr.log_levels.warn)
    print(f"SIMD target {target}")
    for size in (7, 15, 31, 63):
        time_receivers(size)
    time_noise()
