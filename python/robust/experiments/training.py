# SPDX-License-Identifier: GPL-3.0-or-later
"""Matching known symbols to a constellation."""

from collections.abc import Iterable

import numpy as np

from .._arrays import Samples
from .constellations import POINTS, decide

TOLERANCE = 0.03
"""For symbols that were saved with two decimals."""


def match_constellation(
    symbols: Samples, names: Iterable[str]
) -> tuple[str, Samples, Samples] | None:
    """The first of the named constellations that holds the symbols: its name, its points, and
    the symbols as such points. The symbols may have any scale, and PSK may be turned.

    BPSK symbols are a preamble for any constellation, and say nothing about its rotation.
    """
    names = list(names)
    if "bpsk" not in names and (preamble := match_constellation(symbols, ["bpsk"])):
        return names[0], POINTS[names[0]], preamble[2]
    distinct, positions = np.unique(symbols, return_inverse=True)
    outermost = distinct[np.abs(distinct).argmax()]
    for name in names:
        # The outermost symbol is one of the points, most likely an outermost one.
        for point in sorted(POINTS[name], key=abs, reverse=True)[:32]:
            turn = outermost / point / abs(outermost / point)
            if abs(turn - 1) > TOLERANCE and not name.endswith(("bpsk", "qpsk", "8psk")):
                continue
            points = (POINTS[name] * (turn if abs(turn - 1) > TOLERANCE else 1)).astype(
                np.complex64
            )
            scaled = distinct * abs(point / outermost)
            if _is_near(points, scaled[:64]) and _is_near(points, scaled):
                return name, points, points[decide(points, scaled)][positions]
    return None


def _is_near(points: Samples, symbols: Samples) -> bool:
    return bool(np.abs(points[decide(points, symbols)] - symbols).max() < TOLERANCE)
