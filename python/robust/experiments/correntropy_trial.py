# SPDX-License-Identifier: GPL-3.0-or-later
"""One trial of the correntropy paper's equalization experiment."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter

from ..equalization import equalize
from ..similarity import mccc_fit
from .constellations import POINTS, count_bit_errors
from .links import impulsive

READING = """\
16-QAM with levels +-1 and +-3, Gray-coded, through the channel [1.1-1.1j, 0.9-0.2j].
The noise is isotropic, and the GSNR refers to the received power. A 2-tap inverse
filter with no delay is trained from zero on 500 symbols, frozen, and tested on 500.
MCCC is equation 36, whose weight is exp(-|e|^2 / (4 sigma^2)). CRLS is exact least
squares. CLMS and LAD step by 0.01."""
CHANNEL = np.array([1.1 - 1.1j, 0.9 - 0.2j])
SYMBOLS = POINTS["16qam"] * np.sqrt(10)
LENGTH = 500
STEP = 0.01
Array = NDArray[Any]


def transmit(rng: np.random.Generator, alpha: float, gsnr_db: float) -> tuple[Array, Array, Array]:
    """Training and test symbols, the same after the channel, and with noise."""
    sent = rng.choice(SYMBOLS, 2 * LENGTH)
    distorted = np.convolve(sent, CHANNEL)[: len(sent)]
    power = float(np.mean(np.abs(SYMBOLS) ** 2) * np.sum(np.abs(CHANNEL) ** 2))
    return sent, distorted, distorted + impulsive(rng, len(sent), alpha, gsnr_db, power)


def recover(method: str, received: Array, training: Array) -> Array:
    """The test symbols, by "MCCC <sigma>", "MCCC auto", "CRLS", "CLMS", "LAD" or "ZF"."""
    rows = np.c_[received, np.r_[0, received[:-1]]]
    match method.split():
        case ["MCCC", sigma]:
            width = 0 if sigma == "auto" else np.sqrt(2) * float(sigma)
            taps: Array = mccc_fit(rows[:LENGTH], training, width, max_iterations=30).taps
        case ["CRLS"]:
            taps = np.linalg.lstsq(rows[:LENGTH], training, rcond=None)[0]
        case ["ZF"]:  # The true channel, inverted as far as two taps can.
            taps = lfilter([1], CHANNEL, [1, 0])
        case _:
            taps = equalize(
                received[:LENGTH],
                SYMBOLS,
                training,
                algorithm=method.lower(),
                num_taps=2,
                decision_delay=0,
                step_size=STEP,
                clip_impulses=False,
                track_carrier=False,
            ).taps
    return np.asarray(rows[LENGTH:] @ taps)


def error_rate_moments(
    methods: Sequence[str], alpha: float, gsnr_db: float, seed: int, trials: range
) -> Array:
    """The sums over trials of each method's bit error rate, and of its square."""
    rates = np.empty((len(trials), len(methods)))
    for row, trial in zip(rates, trials, strict=True):
        sent, _, received = transmit(np.random.default_rng([seed, trial]), alpha, gsnr_db)
        for column, method in enumerate(methods):
            symbols = recover(method, received, sent[:LENGTH])
            row[column] = count_bit_errors(SYMBOLS, symbols, sent[LENGTH:]) / (4 * LENGTH)
    return np.array([rates.sum(0), (rates**2).sum(0)])
