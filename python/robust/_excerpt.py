# SPDX-License-Identifier: GPL-3.0-or-later
"""Choosing the parts of a long recording that a separation is solved on."""

import numpy as np
from numpy.typing import NDArray

from ._arrays import Samples

STRIDE = 4
"""The survey reads every fourth sample."""
CELL = 32
"""Surveyed samples that share one level. A burst must fill half of them to count as one."""
IMPULSE = 8
"""A sample with this many times its cell's median power is limited to that."""
LOADING = 1e-9
"""Keeps the determinant finite if an antenna is dead."""


def covariance(piece: Samples) -> NDArray[np.complex128]:
    """Of antennas x samples, with the impulses limited and the missing samples left out."""
    cells = piece[:, ::STRIDE].astype(complex).reshape(len(piece), -1, CELL)
    cells[:, ~np.isfinite(cells).all(axis=0)] = 0
    power = np.sum(cells.real**2 + cells.imag**2, axis=0)
    limit = IMPULSE * np.partition(power, CELL // 2)[:, CELL // 2, None]
    gain = np.divide(limit, power, out=np.ones_like(power), where=power > limit)
    rows = (cells * np.sqrt(gain)).reshape(len(piece), -1)
    return np.asarray(rows @ rows.conj().T)


def excerpt(x: Samples, length: int, piece: int) -> Samples:
    """At most `length` samples of x, in pieces that between them hold every direction.

    Each piece is the one that most raises the determinant of the covariance so far. A burst from
    a new direction does that far more than noise, or more of a source that is already there.
    """
    if x.shape[1] <= length:
        return x
    starts = np.minimum(np.arange(0, x.shape[1], piece), x.shape[1] - piece)
    covariances = np.array([covariance(x[:, start : start + piece]) for start in starts])
    strongest = np.trace(covariances, axis1=1, axis2=2).real.max()
    total = np.eye(len(x), dtype=complex) * (LOADING * strongest or 1)
    chosen: list[int] = []
    for _ in range(length // piece):
        gains = np.linalg.slogdet(total + covariances)[1]
        gains[chosen] = -np.inf
        chosen.append(int(gains.argmax()))
        total += covariances[chosen[-1]]
    return np.hstack([x[:, start : start + piece] for start in np.sort(starts[chosen])])
