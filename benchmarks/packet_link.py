# SPDX-License-Identifier: GPL-3.0-or-later
"""Packets delivered against level: burst_receiver beside a receiver made of stock blocks.

The stock one is given what no real one has: the true start of each burst, no carrier offset,
the true gain, no gaps (in which its taps would run away), and at every point its best structure,
length, delay, step, clip level and soft-bit limit. It shares our decoder. Ours finds everything
itself, with offsets of up to 2% of the symbol rate.
"""

import argparse
import os
from collections.abc import Callable
from functools import cache, partial
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
from gnuradio import analog, blocks, digital, filter, gr, robust
from gnuradio.robust import packet_link
from gnuradio.robust.experiments import links, packets, receivers, tuning
from gnuradio.robust.recordings import open_recording
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy import signal

Array = NDArray[Any]
SPS = 4
QPSK = digital.constellation_qpsk().base()


def lay_out(bursts: list[Array], max_offset: float, gap: int) -> tuple[Array, Array]:
    """The same channels for any offset and gap. Returns where each strongest path arrives."""
    rng, pieces, starts = np.random.default_rng(1), [np.zeros(400)], []
    for burst in bursts:
        faded, delay = packets.propagate(rng, burst, SPS, max_offset)
        starts.append(sum(map(len, pieces)) + delay + packet_link.PULSE_SYMBOLS * SPS)
        pieces += [faded, np.zeros(gap)]
    return np.concatenate([*pieces, np.zeros(400)]), np.array(starts)


def stock_delivery(samples: Array, starts: Array, settings: tuning.Settings) -> int:
    """Behind the matched filter, at 2 samples a symbol."""
    deframer = robust._robust.burst_deframer(QPSK, 2)
    equalizer = receivers.make_stock("stock-nlms", QPSK, deframer.preamble(), 2, settings)
    source = links.tagged_source(samples, receivers.delayed(starts, 2, settings))
    graph = gr.top_block()
    graph.connect(source, equalizer, deframer)
    # For Gray-coded QPSK the parts are the soft bits: imaginary first, as the map has it.
    parts, bits = blocks.complex_to_float(), blocks.interleave(gr.sizeof_float)
    graph.connect(equalizer, parts, (bits, 1))
    graph.connect((parts, 1), bits)
    limit = settings["soft_limit"]
    graph.connect(bits, analog.rail_ff(-limit, limit), (deframer, 1))
    graph.run()
    return int(deframer.status()["packets"])


class StockReceiver:
    """Each search for the best settings begins where the one at the last level ended."""

    def __init__(self, samples: Array, starts: Array, has_clipper: bool) -> None:
        self.samples, self.starts = samples, starts
        self.choices = {**receivers.CHOICES, "soft_limit": (0.01, 1.0, 1.6, 2.5)}
        start = {"soft_limit": 1.6, "ahead": 3}
        if not has_clipper:
            self.choices["clip_level"], start["clip_level"] = [np.inf], np.inf
        self.best = [structure | start for structure in (receivers.LINEAR, receivers.DFE)]

    def __call__(self, noise: Array) -> int:
        @cache
        def filtered(clip_level: float) -> Array:
            clipped = tuning.clip(self.samples + noise[: len(self.samples)], clip_level)
            matched = filter.fir_filter_ccf(SPS // 2, np.divide(packet_link._pulse(SPS, 0.35), SPS))
            return np.asarray(links.run_through(matched, 2 * clipped, self.starts[:0])[0])

        def lost(**settings: float) -> int:
            starts = self.starts * 2 // SPS
            return len(starts) - stock_delivery(filtered(settings["clip_level"]), starts, settings)

        found = receivers.search_structures(lost, self.best, self.choices)
        self.best = [tuned.settings for tuned in found]
        return len(self.starts) - int(min(tuned.errors for tuned in found))


def noise_kinds(size: int) -> dict[str, Callable[[float], Array]]:
    """Each gives noise for a signal of unit power, at a level in dB."""

    def stable(alpha: float, offset_db: float, level: float) -> Array:
        scale = robust.scale_for_gsnr(level + offset_db, alpha)
        return np.asarray(robust.alpha_stable(size, alpha, scale, seed=2))

    kinds: dict[str, Callable[[float], Array]] = {
        "Gaussian noise, SNR": partial(stable, 2, 6.02),
        "Alpha 1.5, GSNR": partial(stable, 1.5, 0),
    }
    clips = []
    if "ROBUST_RECORDINGS" in os.environ:
        for path in sorted(Path(os.environ["ROBUST_RECORDINGS"]).glob("shrimp_*.wav")):
            recording = open_recording(path)
            [audio], rate = recording.read(0, recording.length), int(recording.sample_rate or 0)
            shifted = audio * np.exp(-2j * np.pi * 9000 / rate * np.arange(len(audio)))
            clip = signal.resample_poly(shifted, 12000, rate)[500:-500]
            clips.append(clip / np.median(np.abs(clip)))
    if clips:
        shrimp = np.resize(np.concatenate(clips), size)
        kinds["Recorded shrimp noise, signal over median"] = lambda db: shrimp * 10 ** (-db / 20)
    return kinds


def level_for_90_percent(levels: Array, shares: Array) -> str:
    if shares.max() < 0.9:
        return f"over {levels[-1]} dB"
    return f"{np.interp(0.9, np.maximum.accumulate(shares), levels):.1f} dB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--packets", type=int, default=100)
    parser.add_argument("--plot", type=Path, default=Path("packet_link.png"))
    args = parser.parse_args()
    gr.logging().set_default_level(gr.log_levels.warn)

    rng = np.random.default_rng(0)
    bursts = packets.transmit([rng.bytes(100) for _ in range(args.packets)], QPSK, SPS)
    turning, (still, starts) = lay_out(bursts, 0.02, 400)[0], lay_out(bursts, 0, 0)

    def ours(receiver: str, noise: Array) -> int:
        block = robust.burst_receiver(QPSK, SPS, receiver=receiver)
        return len(packets.receive(turning + noise, block))

    kinds, levels = noise_kinds(len(turning)), np.arange(-2, 21, 2)
    figure = Figure(figsize=(4.2 * len(kinds), 3.6), layout="constrained")
    for axes, (title, noise) in zip(figure.subplots(1, len(kinds)), kinds.items(), strict=True):
        print(title, "for 90% of the packets")
        rivals: dict[str, Callable[[Array], int]] = {
            "burst_receiver": partial(ours, "mccc"),
            "burst_receiver, detector": partial(ours, "detector"),
            "Stock with a clipper": StockReceiver(still, starts, has_clipper=True),
            "Stock": StockReceiver(still, starts, has_clipper=False),
        }
        for name, delivered in rivals.items():
            # From the top down, until nothing arrives: a search needs some packets to go by.
            counts = list(takewhile(bool, (delivered(noise(level)) for level in levels[::-1])))
            shares = np.pad(counts[::-1], (len(levels) - len(counts), 0)) / args.packets
            print(f"  {name:26}{level_for_90_percent(levels, shares)}", flush=True)
            axes.plot(levels, shares, ".-", label=name)
        axes.set(xlabel=f"{title} (dB)", ylabel="Share of packets delivered")
        axes.grid(alpha=0.3)
    figure.axes[0].legend(loc="lower right", fontsize=9)
    figure.savefig(args.plot, dpi=90)


if __name__ == "__main__":
    main()
