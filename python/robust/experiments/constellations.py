# SPDX-License-Identifier: GPL-3.0-or-later
"""Common constellations by name, at unit power. A point's index is its bits."""

from typing import Any

import numpy as np
from gnuradio import digital
from numpy.typing import ArrayLike, NDArray

from .._arrays import Samples


def _gray(values: NDArray[Any]) -> NDArray[Any]:
    """Reordered so that neighbours' indices differ in one bit."""
    position = np.arange(len(values))
    return values[np.argsort(position ^ (position >> 1))]


def _qam(side: int) -> NDArray[Any]:
    levels = _gray(2.0 * np.arange(side) - side + 1)
    return np.add.outer(levels, 1j * levels).ravel()


def _ring(count: int, radius: float = 1, half_step: bool = True) -> NDArray[Any]:
    return np.asarray(radius * np.exp(2j * np.pi * (np.arange(count) + half_step / 2) / count))


_SHAPES = {
    "bpsk": np.array([-1, 1]),
    "qpsk": _qam(2),
    "8psk": _gray(_ring(8, half_step=False)),
    "16qam": _qam(4),
    "16apsk": np.r_[_ring(4), _ring(12, 2.85)],
    "32apsk": np.r_[_ring(4), _ring(12, 2.84), _ring(16, 5.27, half_step=False)],
    "64qam": _qam(8),
    "256qam": _qam(16),
}
POINTS: dict[str, Samples] = {
    name: (shape / np.sqrt(np.mean(np.abs(shape) ** 2))).astype(np.complex64)
    for name, shape in _SHAPES.items()
}
"""Gray-coded, but for APSK."""


def as_constellation(points: Samples) -> Any:
    """GNU Radio's object for these points, in this order."""
    kept = digital.constellation.NO_NORMALIZATION
    return digital.constellation_calcdist(points.tolist(), [], 1, 1, kept).base()


def decide(points: Samples, symbols: ArrayLike) -> NDArray[np.intp]:
    """The index of the point nearest to each symbol."""
    pieces = np.array_split(np.ravel(symbols), np.size(symbols) // 4096 + 1)  # to spare memory
    indices = np.concatenate([np.abs(piece[:, None] - points).argmin(1) for piece in pieces])
    return np.reshape(indices, np.shape(symbols))


def wrong_bits(points: Samples, symbols: ArrayLike, sent: ArrayLike) -> NDArray[np.uint8]:
    """For each symbol that is decided wrongly, its point's index XOR the sent one's."""
    symbols, sent = np.asarray(symbols), np.asarray(sent)
    least_distance = np.sort(np.abs(points[:, None] - points))[:, 1].min()
    doubtful = ~(np.abs(symbols - sent) < least_distance / 2)  # Deciding is slow.
    differences = decide(points, symbols[doubtful]) ^ decide(points, sent[doubtful])
    return np.asarray(differences[differences != 0], np.uint8)


def count_bit_errors(points: Samples, symbols: ArrayLike, sent: ArrayLike) -> int:
    return int(np.unpackbits(wrong_bits(points, symbols, sent)).sum())
