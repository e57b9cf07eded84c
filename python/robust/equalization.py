# SPDX-License-Identifier: GPL-3.0-or-later
"""The equalizers as an array function."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _robust
from ._arrays import (
    MAX_TRAINING,
    Samples,
    as_points,
    as_samples,
    as_starts,
    require_flags,
    require_integers,
    require_reals,
)


@dataclass(frozen=True)
class Equalization:
    """What `equalize` returns."""

    symbols: Samples
    """One item a symbol, at the constellation's scale."""
    training_starts: NDArray[np.int64]
    """Where each training sequence begins in `symbols`."""
    taps: Samples
    """At the end: forward taps, newest sample first, then feedback taps, newest first."""
    decision_delay: int
    """The delay that belongs to `taps`, in samples."""
    status: dict[str, Any]
    """At the end, with the keys of the blocks' status message."""
    slips: NDArray[np.int64]
    """Where the block would tag "slip": from there the alignment or rotation may differ."""


def equalize(
    samples: ArrayLike,
    constellation: Any,
    training_sequence: ArrayLike = (),
    training_starts: ArrayLike | None = None,
    *,
    algorithm: str = "mccc",
    num_taps: int = 15,
    sps: int = 1,
    num_feedback_taps: int = 0,
    adapt_after_training: bool = True,
    track_carrier: bool = True,
    carrier_bandwidth: float = 0.0,
    clip_impulses: bool = True,
    decision_delay: int = -1,
    kernel_width: float = 0.0,
    step_size: float = 0.0,
    forgetting_factor: float = 0.0,
    taps: ArrayLike | None = None,
) -> Equalization:
    """Equalize an array, with the same result as the block `<algorithm>_equalizer`.

    `constellation` is a GNU Radio constellation or its points. `training_starts` stand for
    the block's training tags: the samples at which the first training symbol arrives on its
    strongest path. By default there is one, at sample 0. `taps` are taps to start from.
    The other keywords are the block's.
    """
    require_integers(
        num_taps=num_taps,
        sps=sps,
        num_feedback_taps=num_feedback_taps,
        decision_delay=decision_delay,
    )
    require_reals(
        carrier_bandwidth=carrier_bandwidth,
        kernel_width=kernel_width,
        step_size=step_size,
        forgetting_factor=forgetting_factor,
    )
    require_flags(
        adapt_after_training=adapt_after_training,
        track_carrier=track_carrier,
        clip_impulses=clip_impulses,
    )
    received = as_samples("samples", samples)
    training = as_samples("training_sequence", training_sequence, most=MAX_TRAINING)
    if training_starts is None and not training.size:
        training_starts = []
    starts = as_starts(training_starts, received.size)
    if starts and not training.size:
        raise ValueError("training_starts need a training_sequence")
    if training.size and received.size and not starts and taps is None:
        raise ValueError("training_starts is empty, so the training_sequence would never be used")
    return Equalization(
        *_robust.equalize(
            received,
            starts,
            str(algorithm),
            num_taps,
            num_feedback_taps,
            sps,
            as_points(constellation),
            training,
            adapt_after_training,
            track_carrier,
            carrier_bandwidth,
            clip_impulses,
            decision_delay,
            kernel_width,
            step_size,
            forgetting_factor,
            None if taps is None else as_samples("taps", taps, most=num_taps + num_feedback_taps),
        )
    )
