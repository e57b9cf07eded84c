# SPDX-License-Identifier: GPL-3.0-or-later
"""The signals that are timed."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from gnuradio import digital
from gnuradio.robust._arrays import Samples
from gnuradio.robust.experiments import links
from gnuradio.robust.experiments.constellations import POINTS, as_constellation

SYMBOLS = 65536
GSNR_DB = {"bpsk": 20, "qpsk": 22, "8psk": 26, "16qam": 28, "32apsk": 33, "64qam": 34}


@cache
def constellation(name: str) -> Any:
    """GNU Radio's own object where it has one, since those decide fastest."""
    if name == "64qam":
        return digital.qam_constellation(64, differential=False).base()
    make = getattr(digital, f"constellation_{name}", None)
    return make().base() if make else as_constellation(POINTS[name])


@cache
def link(
    name: str = "16qam", sps: int = 1, frame: int = 2048, training: int = 128, bursts: bool = False
) -> links.Link:
    """Alpha 1.5 on a five-path channel. With `bursts`, each frame has a new one."""
    rng, frames = np.random.default_rng(0), SYMBOLS // frame
    points = np.array(constellation(name).points(), np.complex64)
    return links.simulate_link(
        rng,
        points,
        [links.random_channel(rng) for _ in range(frames if bursts else 1)],
        frames_per_channel=1 if bursts else frames,
        frame_length=frame,
        training_length=training,
        alpha=1.5,
        gsnr_db=GSNR_DB[name] - 10 * np.log10(np.mean(np.abs(points) ** 2)) * 0.75,
        sps=sps,
    )


def fading_link(turns: int = 7) -> links.Link:
    """One more echo, of amplitude 0.3, turns so many times in a pass: 1e-4 cycles a symbol."""
    still = link()
    turning = np.exp(2j * np.pi * turns * np.arange(len(still.samples)) / len(still.samples))
    echo = np.zeros_like(still.samples)
    echo[still.starts[0] + 1 :][: still.frames.size] = still.frames.ravel()
    return replace(still, samples=(still.samples + 0.3 * turning * echo).astype(np.complex64))


def mixture(antennas: int, length: int, snr_db: float, seed: int = 0) -> tuple[Samples, Samples]:
    """Antenna signals through a random matrix, and their 16-QAM sources."""
    rng = np.random.default_rng(seed)
    sources = rng.choice(POINTS["16qam"], (antennas, length))
    mixed = links.gaussian(rng, antennas, antennas) @ sources / np.sqrt(antennas)
    noise = 10 ** (-snr_db / 20) * links.gaussian(rng, antennas, length)
    return (mixed + noise).astype(np.complex64), sources
