# SPDX-License-Identifier: GPL-3.0-or-later
"""The equalizers and the detector in a flowgraph. Rates are in symbols."""

from dataclasses import replace
from typing import Any

import numpy as np
import peers
import scenes
from gnuradio import digital, robust
from gnuradio.robust._receivers import make_receiver
from gnuradio.robust.experiments import links
from gnuradio.robust.experiments.links import TAG, Link
from timing import block_rate, show

EQUALIZERS = ("mccc", "crls", "clms", "lad")


def measure(block: Any, link: Link, delay: int = 0, tagged: int | None = None) -> tuple[float, str]:
    """The rate, and the timed block's own errors in one more pass. Only the first `tagged` frames
    have a tag."""
    starts = (link.starts + delay)[:tagged]
    source = links.tagged_source(link.samples, starts, repeat=True)

    def rewound() -> list[Any]:
        source.rewind()
        return [source]

    rate = block_rate(rewound, block, len(link.samples)) / link.sps
    symbols, marks = links.run_through(block, link.samples, starts)
    if len(marks):
        frames = marks if tagged is None else marks[0] + (link.starts - link.starts[0]) // link.sps
        return rate, f"symbol errors {link.symbol_error_rate(link.payload(symbols, frames)):.2%}"
    errors = np.abs(symbols[:, None] - link.points).min(1) ** 2
    return rate, f"median error {10 * np.log10(np.median(errors)):.0f} dB"


def stock(link: Link, algorithm: Any, num_taps: int, feedback: int = 0) -> Any:
    shared = (link.sps, algorithm, True, link.training.tolist(), TAG)
    if feedback:
        return digital.decision_feedback_equalizer(num_taps, feedback, *shared)
    return digital.linear_equalizer(num_taps, *shared)


def compare(
    label: str,
    link: Link,
    names: tuple[str, ...] = ("mccc", "clms"),
    points: str = "16qam",
    num_taps: int = 15,
    feedback: int = 0,
    tagged: int | None = None,
    buffer: int | None = None,
) -> float:
    """Returns the rate of the stock block of the same shape."""
    constellation = scenes.constellation(points)
    nlms = digital.adaptive_algorithm_nlms(constellation, 0.1).base()
    timed = {"stock NLMS": stock(link, nlms, num_taps, feedback)} | {
        name: make_receiver(name, constellation, link.training, link.sps, num_taps, feedback)
        for name in names
    }
    peer = 0.0
    for name, block in timed.items():
        if buffer:
            block.set_max_noutput_items(buffer)
        # A later tag, on the stock block's symbol grid, is its decision delay.
        delay = 0 if peer else num_taps // 3 + -(link.starts[0] + num_taps // 3) % link.sps
        rate, errors = measure(block, link, delay, tagged)
        show(f"{label}: {name}", rate, peer, errors)
        peer = peer or rate
    return peer


def taps() -> None:
    """16-QAM in frames of 2,048, against stock NLMS of the same shape"""
    for count in (3, 7, 15, 31, 63, 127):
        peer = compare(f"{count} taps", scenes.link(), EQUALIZERS, num_taps=count)
        for name, rate, errors in peers.liquid_equalizers(scenes.link(), count):
            show(f"{count} taps: {name}", rate, peer, errors)


def shapes() -> None:
    """samples a symbol, feedback taps and constellations"""
    for sps, count in ((2, 3), (2, 31), (2, 63), (3, 45), (4, 7), (4, 63), (8, 7), (8, 63)):
        compare(f"{sps} sps, {count} taps", scenes.link(sps=sps), num_taps=count)
    for count, feedback in ((3, 1), (11, 4), (31, 32), (3, 60)):
        compare(f"{count} + {feedback} taps", scenes.link(), num_taps=count, feedback=feedback)
    for name in scenes.GSNR_DB:
        compare(name, scenes.link(name), ("mccc",), name)
    compare("32apsk, 11 + 4 taps", scenes.link("32apsk"), ("mccc",), "32apsk", 11, 4)


def conditions() -> None:
    """15 taps, unless it says otherwise"""
    for count in (15, 63):
        compare(f"fading, {count} taps", scenes.fading_link(), num_taps=count)
        short = scenes.link(frame=100, training=32)
        compare(f"frames of 100, {count} taps", short, num_taps=count)
    bursts = scenes.link(frame=1024, training=64, bursts=True)
    compare("a new channel every 1,024", bursts)
    compare("one training in 65,536", scenes.link(), tagged=1)
    compare("blind", replace(scenes.link(), training=np.empty(0, np.complex64)), tagged=0)
    for items in (32, 256):
        compare(f"buffers of {items}", scenes.link(), buffer=items)


def detector() -> None:
    """against stock NLMS with 15 taps"""
    for name, sps in (("qpsk", 1), ("16qam", 1), ("16qam", 2), ("64qam", 1)):
        compare(f"{name}, {sps} sps", scenes.link(name, sps), ("detector",), name)
    compare("frames of 100", scenes.link(frame=100, training=32), ("detector",))


def recursions() -> None:
    """updates after every symbol, with 15 taps"""
    link, qam = scenes.link(), scenes.constellation("16qam")
    peer = compare("stock equalizer", link, ())
    for make in (robust.adaptive_algorithm_rls, robust.adaptive_algorithm_mccc):
        rate, errors = measure(stock(link, make(qam), 15), link, 7)
        show(f"stock equalizer: {make.__name__}", rate, peer, errors)
    for name, setting in (("mccc", "forgetting_factor"), ("clms", "step_size")):
        block = make_receiver(name, qam, link.training, 1, 15)
        getattr(block, f"set_{setting}")(0.999 if name == "mccc" else 0.005)
        rate, errors = measure(block, link)
        show(f"textbook {name}", rate, peer, errors)
