# SPDX-License-Identifier: GPL-3.0-or-later
"""Bit error rate against GSNR, a point at a time."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np
from gnuradio import gr
from numpy.typing import NDArray
from scipy.special import betaincinv

from .constellations import POINTS, count_bit_errors
from .links import Link, random_channel, simulate_link
from .parallel import batches, run_tasks
from .receivers import STOCK, describe, our_payload, stock_payload, tune_stock
from .tuning import Settings

FRAME_LENGTH, TRAINING_LENGTH = 1024, 128
MOST_TUNING_TRIALS = 40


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
    tuned: str
    """Which of the receiver's settings were tuned: "none" for ours, and "all" for stock."""


class Measurement(NamedTuple):
    bits: int
    errors: int
    ber: float
    ber_low: float
    ber_high: float
    stock_tuning: str = ""


def make_trial(setting: Setting, trial: int) -> Link:
    """Its channel, symbols and noise follow from its number alone: all receivers share them."""
    rng = np.random.default_rng([setting.seed, trial])
    return simulate_link(
        rng,
        POINTS[setting.constellation],
        [random_channel(rng)],
        frames_per_channel=setting.frames,
        frame_length=FRAME_LENGTH,
        training_length=TRAINING_LENGTH,
        alpha=setting.alpha,
        gsnr_db=setting.gsnr_db,
        sps=setting.sps,
    )


def bit_errors(setting: Setting, link: Link, tuning: Settings) -> int:
    gr.logging().set_default_level(gr.log_levels.err)
    if setting.receiver in STOCK:
        payload = stock_payload(setting.receiver, link, tuning)
    else:
        payload = our_payload(setting.receiver, link, setting.num_taps)
    return count_bit_errors(link.points, payload, link.sent)


def best_tuning(setting: Setting) -> Settings:
    """For a stock receiver, on the point's first trials."""
    if setting.receiver not in STOCK:
        return {}
    links = [make_trial(setting, trial) for trial in range(min(setting.trials, MOST_TUNING_TRIALS))]
    return tune_stock(
        setting.receiver, lambda **tuning: sum(bit_errors(setting, link, tuning) for link in links)
    ).settings


def count_errors(setting: Setting, tuning: Settings, trials: range) -> list[int]:
    return [bit_errors(setting, make_trial(setting, trial), tuning) for trial in trials]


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
    for _, of_one_receiver in groupby(settings, lambda setting: setting.receiver):
        yield from measure_together(executor, list(of_one_receiver))


def measure_together(executor: Executor, settings: Sequence[Setting]) -> Iterator[Measurement]:
    tunings = list(run_tasks(executor, best_tuning, [(setting,) for setting in settings]))
    points = [
        (setting, tuning, batches(setting.trials, 5))
        for setting, tuning in zip(settings, tunings, strict=True)
    ]
    tasks = [(setting, tuning, part) for setting, tuning, parts in points for part in parts]
    results = run_tasks(executor, count_errors, tasks)
    for setting, tuning, parts in points:
        errors = np.concatenate(list(islice(results, len(parts))))
        bits_per_symbol = len(POINTS[setting.constellation]).bit_length() - 1
        bits = setting.frames * (FRAME_LENGTH - TRAINING_LENGTH) * bits_per_symbol
        described = describe(tuning, setting.sps) if tuning else ""
        yield summarise(errors, bits)._replace(stock_tuning=described)
