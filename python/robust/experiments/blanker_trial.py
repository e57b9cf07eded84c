# SPDX-License-Identifier: GPL-3.0-or-later
"""What impulse_blanker does to a noise, at several settings."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.linalg import norm

from .._robust import blank
from .impulsiveness import Array, centred

MAX_LENGTHS = (128, 512, 2048, 8192, 32768)
"""The block's default comes first."""
WORTHWHILE_DB = 0.5


class Trial(NamedTuple):
    max_length: int
    removed_db: float
    """How far the noise's power falls."""


def _energy(samples: Array) -> float:
    return float(norm(samples, check_finite=False)) ** 2


def _energies_left(samples: Array) -> list[float]:
    """Where the longest max_length gains under 0.1 dB, those between need no trial."""
    default, longest = (_energy(blank(samples, MAX_LENGTHS[n])) for n in (0, -1))
    has_long_pulses = longest < 0.98 * default
    between = (
        _energy(blank(samples, n)) if has_long_pulses else default for n in MAX_LENGTHS[1:-1]
    )
    return [default, *between, longest]


def best_trial(chunks: Iterable[Array]) -> Trial:
    """The shortest max_length that is about as good as any: it has the least latency."""
    before, after = 0.0, np.zeros(len(MAX_LENGTHS))
    for chunk in chunks:
        samples = centred(chunk).astype(np.complex64, copy=False)
        before += _energy(samples)
        after += _energies_left(samples)
    removed_db = 10 * np.log10(before / np.maximum(after, 1e-30 * before))
    chosen = np.argmax(removed_db > removed_db.max() - WORTHWHILE_DB)
    return Trial(MAX_LENGTHS[chosen], float(removed_db[chosen]))
