# SPDX-License-Identifier: GPL-3.0-or-later
"""The receivers beside tuned stock equalizers, on simulated 16-QAM links."""

from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from .._arrays import Samples
from .._receivers import RECEIVERS
from .constellations import POINTS
from .links import Link, random_channel, simulate_link
from .plots import constellation_grid
from .receivers import DFE, LINEAR, our_payload, stock_payload, tune_stock
from .tuning import Settings

NUM_TAPS = 21
ALPHA = 1.5
GSNR_DB = 26
COMPARED = (*RECEIVERS, "stock-nlms", "stock-lms")
STARTS = (DFE, LINEAR, DFE | {"step": 0.35, "ahead": 1, "behind": 1})
"""On bursts the errors have several minima, so a search also starts from few, fast taps."""


class Comparison(NamedTuple):
    link: Link
    payloads: dict[str, Samples]
    stock_settings: dict[str, Settings]


Results = dict[str, Comparison]


def receive(link: Link) -> Comparison:
    def error_rate(name: str, **settings: float) -> float:
        return link.symbol_error_rate(stock_payload(name, link, settings))

    nlms = tune_stock("stock-nlms", partial(error_rate, "stock-nlms"), STARTS).settings
    lms = tune_stock("stock-lms", partial(error_rate, "stock-lms"), [nlms]).settings
    best = {"stock-nlms": nlms, "stock-lms": lms}
    payloads = {name: our_payload(name, link, NUM_TAPS) for name in RECEIVERS}
    payloads |= {name: stock_payload(name, link, settings) for name, settings in best.items()}
    return Comparison(link, payloads, best)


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
        results[title] = receive(link)
    return results


def plot(results: Results) -> Figure:
    rows = {
        title: {"received": link.samples}
        | {
            f"{name}: {link.symbol_error_rate(found):.2%}": found
            for name, found in payloads.items()
        }
        for title, (link, payloads, _) in results.items()
    }
    return constellation_grid("Simulated 16-QAM in impulsive noise, with symbol error rates", rows)
