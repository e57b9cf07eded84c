# SPDX-License-Identifier: GPL-3.0-or-later
"""The module's receivers with nothing tuned, and the stock one at its best."""

from itertools import product
from typing import Any

import numpy as np
from gnuradio import digital

from .. import _robust
from .._arrays import Samples
from .links import TAG, Link, run_through

RECEIVERS = ("Detector", "MCCC", "CRLS", "CLMS", "LAD")
STOCK_STEPS = (0.02, 0.06, 0.2, 0.5)
STOCK_CLIP_LEVELS = (1.8, 2.4, np.inf)


def make_receiver(name: str, link: Link, num_taps: int) -> Any:
    if name == "Detector":
        return _robust.sequence_detector(1, link.constellation, link.training.tolist(), TAG)
    make = getattr(_robust, f"{name.lower()}_equalizer")
    return make(num_taps, 1, link.constellation, link.training.tolist(), TAG)


def make_stock_nlms(link: Link, num_taps: int, step: float) -> Any:
    algorithm = digital.adaptive_algorithm_nlms(link.constellation, step).base()
    return digital.linear_equalizer(num_taps, 1, algorithm, True, link.training.tolist(), TAG)


def receive(name: str, link: Link, num_taps: int) -> Samples:
    """The payload symbols from one of RECEIVERS."""
    block = make_receiver(name, link, num_taps)
    return link.payload(*run_through(block, link.samples, link.starts))


def receive_with_tuned_stock(link: Link, num_taps: int) -> Samples:
    """The payload from stock NLMS behind a clipper, both tuned on the link's own errors."""
    magnitude = np.maximum(np.abs(link.samples), 1e-30)

    def attempt(clip_level: float, step: float) -> Samples:
        clipped = link.samples * np.minimum(1, clip_level * np.median(magnitude) / magnitude)
        # The stock block has no decision delay: a later tag gives it one.
        starts = link.starts + num_taps // 2
        return link.payload(*run_through(make_stock_nlms(link, num_taps, step), clipped, starts))

    attempts = (attempt(*setting) for setting in product(STOCK_CLIP_LEVELS, STOCK_STEPS))
    return min(attempts, key=link.symbol_error_rate)
