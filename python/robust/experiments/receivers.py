# SPDX-License-Identifier: GPL-3.0-or-later
"""The module's receivers with nothing to tune, and the stock ones at each of their settings."""

from itertools import product
from typing import Any

import numpy as np
from gnuradio import digital

from .._arrays import Samples
from .._receivers import RECEIVERS, make_receiver
from .constellations import as_constellation
from .links import TAG, Link, run_through

STOCK = ("stock-nlms", "stock-lms", "stock-dfe")
STOCK_STEPS = (0.02, 0.06, 0.2, 0.5)
STOCK_CLIP_LEVELS = (1.8, 2.4, np.inf)
STOCK_FEEDBACK_TAPS = 4


def make_stock(name: str, constellation: Any, link: Link, num_taps: int, step: float) -> Any:
    """One of STOCK. The step is normalized, for LMS too."""
    if name == "stock-lms":
        algorithm = digital.adaptive_algorithm_lms(constellation, step / num_taps)
    else:
        algorithm = digital.adaptive_algorithm_nlms(constellation, step)
    shared = (link.sps, algorithm.base(), True, link.training.tolist(), TAG)
    if name == "stock-dfe":
        return digital.decision_feedback_equalizer(num_taps, STOCK_FEEDBACK_TAPS, *shared)
    return digital.linear_equalizer(num_taps, *shared)


def attempts(name: str, link: Link, num_taps: int) -> list[Samples]:
    """The payload from one of ours, or from a stock equalizer at each clip level and step."""
    constellation = as_constellation(link.points)
    if name in RECEIVERS:
        block = make_receiver(name, constellation, link.training, link.sps, num_taps)
        return [link.payload(*run_through(block, link.samples, link.starts))]

    magnitude = np.maximum(np.abs(link.samples), 1e-30)
    starts = link.starts + num_taps // 2  # A later tag is the stock blocks' decision delay.
    payloads = []
    for clip_level, step in product(STOCK_CLIP_LEVELS, STOCK_STEPS):
        clipped = link.samples * np.minimum(1, clip_level * np.median(magnitude) / magnitude)
        block = make_stock(name, constellation, link, num_taps, step)
        payloads.append(link.payload(*run_through(block, clipped, starts)))
    return payloads
