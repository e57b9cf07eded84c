# SPDX-License-Identifier: GPL-3.0-or-later
"""Items per CPU second in a flowgraph, beside the stock blocks in the same run."""

import argparse
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from gnuradio import analog, blocks, digital, gr, robust
from gnuradio.robust.experiments import links, receivers

Make = Callable[[], Any]
SIZE = gr.sizeof_gr_complex


def cpu_seconds(graph: Any) -> float:
    start = time.process_time()
    graph.run()
    return time.process_time() - start


def seconds_per_item(make_source: Make, make_block: Make | None, items: int) -> float:
    """CPU time of all threads, the least of five runs."""

    def once() -> float:
        graph = gr.top_block()
        middle = [make_block()] if make_block else []
        graph.connect(make_source(), blocks.head(SIZE, items), *middle, blocks.null_sink(SIZE))
        return cpu_seconds(graph) / items

    return min(once() for _ in range(5))


def rate(link: Any, make_block: Make, items: int) -> float:
    """Million items a second, less the cost of the source and the sink."""
    source = partial(links.tagged_source, link.samples, link.starts, repeat=True)
    net = seconds_per_item(source, make_block, items) - seconds_per_item(source, None, items)
    return 1e-6 / net


def make_link() -> Any:
    rng = np.random.default_rng(0)
    return links.simulate_link(
        rng,
        digital.constellation_16qam().base(),
        [links.random_channel(rng)],
        frames_per_channel=64,
        frame_length=2048,
        training_length=128,
        alpha=1.5,
        gsnr_db=28,
    )


def time_receivers(link: Any, num_taps: int) -> None:
    stock = rate(link, partial(receivers.make_stock_nlms, link, num_taps, 0.1), 3_000_000)
    print(f"{num_taps} taps: stock NLMS {stock:.1f} Msym/s")
    for name in receivers.RECEIVERS:
        if name == "Detector" and num_taps != 15:
            continue  # It has no taps.
        items = 3_000_000 if name == "Detector" else 20_000_000
        ours = rate(link, partial(receivers.make_receiver, name, link, num_taps), items)
        errors = link.symbol_error_rate(receivers.receive(name, link, num_taps))
        print(f"  {name:8} {ours:6.1f} Msym/s {ours / stock:5.1f}x  symbol errors {errors:.2%}")


def time_other_blocks(link: Any) -> None:
    preamble = link.training.tolist()
    makers: dict[str, Make] = {
        "impulse_blanker": robust.impulse_blanker,
        "preamble_detector": partial(robust.preamble_detector, preamble, 1),
        "stock corr_est": partial(digital.corr_est_cc, preamble, 1, 0, 0.9),
    }
    for name, make in makers.items():
        print(f"{name}: {rate(link, make, 10_000_000):.0f} MS/s")


def time_separator(antennas: int) -> None:
    rng = np.random.default_rng(0)
    sources = rng.choice(digital.constellation_16qam().points(), (antennas, 65536))
    mixing = np.linalg.qr(rng.normal(size=(antennas, 2 * antennas)).view(complex))[0]
    mixed = mixing @ sources + robust.alpha_stable(sources.shape, 2, 0.016, seed=0)
    items = 20_000_000 // antennas

    def seconds(block: Any) -> float:
        graph = gr.top_block()
        for port, row in enumerate(mixed):
            source, head = blocks.vector_source_c(row.tolist(), True), blocks.head(SIZE, items)
            graph.connect(source, head, *([(block, port)] if block else []), blocks.null_sink(SIZE))
        return cpu_seconds(graph)

    block = robust.bca_separator(antennas, antennas)
    speed = 1e-6 * items / (seconds(block) - seconds(None))
    snr_db = np.mean(block.status()["snr_db"])
    print(f"separator, {antennas} antennas: {speed:.1f} MS/s each, outputs at {snr_db:.0f} dB")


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
    timed_link = make_link()
    for size in (7, 15, 31, 63):
        time_receivers(timed_link, size)
    time_other_blocks(timed_link)
    for size in (2, 4, 8, 16):
        time_separator(size)
    time_noise()
