# SPDX-License-Identifier: GPL-3.0-or-later
"""The receivers beside a tuned stock equalizer, on simulated 16-QAM links."""

import numpy as np
from matplotlib.figure import Figure

from .._arrays import Samples
from .._receivers import RECEIVERS
from .constellations import POINTS
from .links import Link, random_channel, simulate_link
from .plots import constellation_grid
from .receivers import attempts

NUM_TAPS = 21
ALPHA = 1.5
GSNR_DB = 26
COMPARED = (*RECEIVERS, "stock-nlms")

Results = dict[str, tuple[Link, dict[str, Samples]]]


def compare(seed: int) -> Results:
    """Each link, and the payload that each receiver makes of it."""
    rng = np.random.default_rng(seed)
    shapes = {"One long link": (1, 40, 2048, 128), "Short bursts": (60, 1, 512, 64)}
    results = {}
    for title, (channels, frames, length, training) in shapes.items():
        link = simulate_link(
            rng,
            POINTS["16qam"],
            [random_channel(rng) for _ in range(channels)],
            frames_per_channel=frames,
            frame_length=length,
            training_length=training,
            alpha=ALPHA,
            gsnr_db=GSNR_DB,
        )
        payloads = {
            name: min(attempts(name, link, NUM_TAPS), key=link.symbol_error_rate)
            for name in COMPARED
        }
        results[title] = link, payloads
    return results


def plot(results: Results) -> Figure:
    rows = {
        title: {"received": link.samples}
        | {
            f"{name}: {link.symbol_error_rate(found):.2%}": found
            for name, found in payloads.items()
        }
        for title, (link, payloads) in results.items()
    }
    return constellation_grid("Simulated 16-QAM in impulsive noise, with symbol error rates", rows)
