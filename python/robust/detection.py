# SPDX-License-Identifier: GPL-3.0-or-later
"""The sequence detector as an array function."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _robust
from ._arrays import (
    MAX_TRAINING,
    Samples,
    as_labels,
    as_points,
    as_samples,
    as_starts,
    require_flags,
    require_integers,
    require_reals,
)


class NoiseModel(NamedTuple):
    """The detector's model of the noise e, whitened to u[n] = e[n] + sum whitening[i] e[n-1-i].

    u has the density (1 + |u|^2 / (freedom v))^-(freedom + 1) / (pi v), where
    v = scale + persistence f, and each sample turns f into (f + |u|^2) / 2.
    """

    scale: float
    freedom: float
    persistence: float
    whitening: tuple[complex, ...]


@dataclass(frozen=True)
class Detection:
    """What `detect` returns."""

    symbols: Samples
    """The decided points; zero before the first training sequence and in silence."""
    training_starts: NDArray[np.int64]
    """Where each training sequence begins in `symbols`."""
    soft_bits: NDArray[np.float32]
    """log2(points) for each symbol, if they were asked for."""
    impulse_response: Samples
    """At the end, one sample apart."""
    cursor: int
    """The index in `impulse_response` of the path that `training_starts` refer to."""
    noise: NoiseModel
    status: dict[str, Any]
    """At the end, with the keys of the block's status message."""
    slips: NDArray[np.int64]
    """Where the block would tag "slip": from there the alignment or rotation may differ."""


def detect(
    samples: ArrayLike,
    constellation: Any,
    training_sequence: ArrayLike,
    training_starts: ArrayLike | None = None,
    *,
    sps: int = 1,
    effort: int = 64,
    adapt_after_training: bool = True,
    track_carrier: bool = True,
    carrier_bandwidth: float = 0.0,
    soft_bits: bool = False,
) -> Detection:
    """Detect the symbols in an array, with the same result as the block `sequence_detector`.

    `constellation` is a GNU Radio constellation or its points, which then carry the bits of
    their indices. `training_starts` stand for the block's training tags; by default there is
    one, at sample 0. The other keywords are the block's.
    """
    require_integers(sps=sps, effort=effort)
    require_reals(carrier_bandwidth=carrier_bandwidth)
    require_flags(
        adapt_after_training=adapt_after_training, track_carrier=track_carrier, soft_bits=soft_bits
    )
    received = as_samples("samples", samples)
    starts = as_starts(training_starts, received.size)
    if received.size and not starts:
        raise ValueError("training_starts is empty, so the training_sequence would never be used")
    symbols, symbol_starts, soft, response, cursor, noise, status, slips = _robust.detect(
        received,
        starts,
        sps,
        as_points(constellation),
        as_labels(constellation),
        as_samples("training_sequence", training_sequence, most=MAX_TRAINING),
        adapt_after_training,
        track_carrier,
        carrier_bandwidth,
        effort,
        soft_bits,
    )
    taps = np.array(response, np.complex64)
    return Detection(symbols, symbol_starts, soft, taps, cursor, NoiseModel(*noise), status, slips)
