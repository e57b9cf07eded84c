# SPDX-License-Identifier: GPL-3.0-or-later
"""Bit error rate against GSNR, a point at a time."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from itertools import islice
from typing import NamedTuple

import numpy as np
from gnuradio import gr
from numpy.typing import NDArray
from scipy.special import betaincinv

from .constellations import POINTS, count_bit_errors
from .links import random_channel, simulate_link
from .parallel import batches, run_tasks
from .receivers import attempts

FRAME_LENGTH, TRAINING_LENGTH = 1024, 128


class Setting(NamedTuple):
    """Everything that decides a point's result."""

    receiver: str
    gsnr_db: float
    alpha: float
    constellation: str
    sps: int
    num_taps: int
    frames: int
    trials: int
    seed: int


class Measurement(NamedTuple):
    bits: int
    errors: int
    ber: float
    ber_low: float
    ber_high: float


def count_errors(setting: Setting, trials: range) -> list[list[int]]:
    """Bit errors in each trial, for each of the receiver's tunings.

    A trial's channel, symbols and noise follow from its number alone: all receivers share them.
    """
    gr.logging().set_default_level(gr.log_levels.err)
    points, counts = POINTS[setting.constellation], []
    for trial in trials:
        rng = np.random.default_rng([setting.seed, trial])
        link = simulate_link(
            rng,
            points,
            [random_channel(rng)],
            frames_per_channel=setting.frames,
            frame_length=FRAME_LENGTH,
            training_length=TRAINING_LENGTH,
            alpha=setting.alpha,
            gsnr_db=setting.gsnr_db,
            sps=setting.sps,
        )
        payloads = attempts(setting.receiver, link, setting.num_taps)
        counts.append([count_bit_errors(points, payload, link.sent) for payload in payloads])
    return counts


def summarise(errors: NDArray[np.int64], bits_per_trial: int) -> Measurement:
    """The rate and its 95% interval, from each trial's errors.

    Errors cluster in the bad channels. So this is Clopper and Pearson's interval for the number
    of independent bits that would give the same variance between trials.
    """
    bits, rates = bits_per_trial * len(errors), errors / bits_per_trial
    rate, variance = float(rates.mean()), float(rates.var(ddof=1)) / len(errors)
    effective = min(rate * (1 - rate) / variance, bits) if variance > 0 else bits
    wrong, right = rate * effective, (1 - rate) * effective
    low = betaincinv(wrong, right + 1, 0.025) if wrong > 0 else 0
    high = betaincinv(wrong + 1, right, 0.975) if right > 0 else 1
    return Measurement(bits, int(errors.sum()), rate, float(low), float(high))


def measure(executor: Executor, settings: Sequence[Setting]) -> Iterator[Measurement]:
    """Each point as it is finished. A stock receiver gets the tuning that is best there."""
    parts = [batches(setting.trials, 5) for setting in settings]
    tasks = [(setting, part) for setting, own in zip(settings, parts, strict=True) for part in own]
    results = run_tasks(executor, count_errors, tasks)
    for setting, own in zip(settings, parts, strict=True):
        errors = np.concatenate(list(islice(results, len(own))))
        bits_per_symbol = len(POINTS[setting.constellation]).bit_length() - 1
        bits = setting.frames * (FRAME_LENGTH - TRAINING_LENGTH) * bits_per_symbol
        yield summarise(errors[:, errors.sum(0).argmin()], bits)
