# SPDX-License-Identifier: GPL-3.0-or-later
"""The module's receivers with nothing to tune, and the stock equalizers at their best."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gnuradio import digital

from .._arrays import Samples
from .._receivers import make_receiver
from .constellations import as_constellation
from .links import TAG, Link, Starts, run_through
from .tuning import Choices, Settings, Tuned, clip, tune

STOCK = ("stock-nlms", "stock-lms", "stock-dfe")
"""The first two are linear or have feedback taps, whichever is better. The last is NLMS too."""

FEEDBACK_TAPS = (1, 2, 3, 4, 6)
CHOICES: Choices = {
    "step": (0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.8),
    "ahead": (0, 1, 2, 3, 5, 8),
    "behind": (0, 1, 2, 3, 5, 8, 12),
    "clip_level": (1.5, 1.8, 2.1, 2.4, 3, np.inf),
}
"""The forward taps reach `ahead` of a symbol and `behind` it, by so many symbols."""
LINEAR = {"step": 0.1, "ahead": 2, "behind": 5, "clip_level": 2.1, "feedback": 0}
DFE = LINEAR | {"behind": 0, "feedback": 3}


def make_stock(
    name: str, constellation: Any, training: Sequence[complex], sps: int, settings: Settings
) -> Any:
    """One of STOCK. The step is normalized, for LMS too."""
    forward, feedback = (settings["ahead"] + 1 + settings["behind"]) * sps, settings["feedback"]
    if name == "stock-lms":
        step = settings["step"] / (forward + feedback)
        algorithm = digital.adaptive_algorithm_lms(constellation, step)
    else:
        algorithm = digital.adaptive_algorithm_nlms(constellation, settings["step"])
    shared = (sps, algorithm.base(), True, training, TAG)
    if feedback:
        return digital.decision_feedback_equalizer(forward, feedback, *shared)
    return digital.linear_equalizer(forward, *shared)


def delayed(starts: Starts, sps: int, settings: Settings) -> Starts:
    """The stock equalizers have no decision delay: a later tag gives them one."""
    return starts + int(settings["ahead"]) * sps


def search_structures(
    count_errors: Callable[..., float], starts: Sequence[Settings], choices: Choices = CHOICES
) -> list[Tuned]:
    """A search from each start. Linear ones stay linear, as a DFE's best settings differ."""
    return [
        tune(
            count_errors,
            {**choices, "feedback": FEEDBACK_TAPS if start["feedback"] else [0]},
            start,
        )
        for start in starts
    ]


def tune_stock(
    name: str, count_errors: Callable[..., float], starts: Sequence[Settings] = (DFE, LINEAR)
) -> Tuned:
    allowed = [start for start in starts if start["feedback"] or name != "stock-dfe"]
    return min(search_structures(count_errors, allowed), key=lambda tuned: tuned.errors)


def describe(settings: Settings, sps: int) -> str:
    forward = (settings["ahead"] + 1 + settings["behind"]) * sps
    level = settings["clip_level"]
    return (
        f"{forward} + {settings['feedback']} taps, delay {settings['ahead'] * sps},"
        f" step {settings['step']}, {f'clip level {level}' if level < np.inf else 'no clipper'}"
    )


def stock_payload(name: str, link: Link, settings: Settings) -> Samples:
    constellation = as_constellation(link.points)
    block = make_stock(name, constellation, link.training.tolist(), link.sps, settings)
    clipped = clip(link.samples, settings["clip_level"])
    return link.payload(*run_through(block, clipped, delayed(link.starts, link.sps, settings)))


def our_payload(name: str, link: Link, num_taps: int) -> Samples:
    block = make_receiver(name, as_constellation(link.points), link.training, link.sps, num_taps)
    return link.payload(*run_through(block, link.samples, link.starts))
