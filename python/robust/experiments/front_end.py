# SPDX-License-Identifier: GPL-3.0-or-later
"""Bringing a recording to the rate that the receivers take."""

import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from gnuradio import blocks, filter

from .._robust import impulse_blanker

FILTER_SYMBOLS = 8
MAX_SPS = 1000


class FrontEnd(NamedTuple):
    chain: list[Any]
    sps: int
    """After the chain."""
    margin: int
    """Zeros that must stand on each side of the input, or the filter drops its ends."""


def make_front_end(sps: float, carrier: float) -> FrontEnd:
    """`carrier` is in cycles a sample."""
    if not (sps == 1 or 1.2 <= sps <= MAX_SPS):
        raise ValueError(f"samples a symbol must be 1, or from 1.2 to {MAX_SPS}, not {sps:g}")
    if abs(carrier) > 0.5:
        raise ValueError("the carrier must be within half the sample rate")
    chain = [impulse_blanker()]
    if carrier:
        chain.append(blocks.rotator_cc(-2 * math.pi * carrier))
    if sps in (1, 2):
        return FrontEnd(chain, int(sps), 0)
    # What is left of the clock error is the equalizer's to follow.
    down, up = Fraction(sps / 2).limit_denominator(1000).as_integer_ratio()
    margin = math.ceil(FILTER_SYMBOLS * sps / 2)
    taps = np.sinc(np.arange(-margin * up, margin * up + 1) / up * min(1.5 / sps, 1))
    taps *= np.hamming(len(taps))
    chain.append(filter.rational_resampler_ccf(up, down, taps * up / taps.sum()))
    return FrontEnd(chain, 2, margin)
