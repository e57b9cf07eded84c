# SPDX-License-Identifier: GPL-3.0-or-later
"""The demodulator as an array function."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _robust
from ._arrays import (
    MAX_TRAINING,
    Samples,
    as_labels,
    as_numbers,
    as_points,
    as_samples,
    require_flags,
    require_integers,
    require_reals,
)

MAX_OFFSET = 0.45
MAX_CLOCK_ERROR = 0.005
MODULATIONS = ("linear", "pi/4", "oqpsk", "msk")


@dataclass(frozen=True)
class Demodulation:
    """What `demodulate` returns."""

    symbols: Samples
    """One item a symbol, at the constellation's scale, from the first sample to the last."""
    soft_bits: NDArray[np.float32]
    """As `soft_demapper` gives them, and empty unless they were asked for."""
    locked: NDArray[np.bool_]
    """For each symbol, whether it is usable. Between bursts it is not."""
    training_starts: NDArray[np.int64]
    """Where each training sequence begins in `symbols`."""
    slips: NDArray[np.int64]
    """Where the block would tag "slip": from there the alignment or rotation may differ."""
    status: dict[str, Any]
    """At the end, with the keys of the block's status message."""


class DemodulationStream:
    """`demodulate` for samples that come in pieces. Real ones need `is_real`."""

    def __init__(
        self,
        sps: float,
        constellation: Any,
        carrier: float = 0.0,
        training_sequence: ArrayLike = (),
        *,
        is_real: bool = False,
        modulation: str = "linear",
        rolloff: float = 0.0,
        max_offset: float = MAX_OFFSET,
        max_clock_error: float = MAX_CLOCK_ERROR,
        receiver: str = "auto",
        num_taps: int = 0,
        num_feedback_taps: int = 0,
        soft_bits: bool = False,
    ) -> None:
        require_reals(sps=sps, carrier=carrier, rolloff=rolloff)
        require_reals(max_offset=max_offset, max_clock_error=max_clock_error)
        require_integers(num_taps=num_taps, num_feedback_taps=num_feedback_taps)
        require_flags(soft_bits=soft_bits)
        self._engine = _robust.demodulator_stream(
            sps,
            as_points(constellation),
            as_labels(constellation),
            carrier,
            as_samples("training_sequence", training_sequence, most=MAX_TRAINING),
            is_real,
            str(modulation),
            rolloff,
            max_offset,
            max_clock_error,
            str(receiver),
            num_taps,
            num_feedback_taps,
            soft_bits,
        )

    def process(self, samples: ArrayLike, is_last: bool = False) -> Demodulation:
        """The symbols that these samples complete. Indices count from the first of them."""
        return Demodulation(*self._engine.process(as_samples("samples", samples), is_last))


def demodulate(
    samples: ArrayLike,
    sps: float,
    constellation: Any,
    carrier: float = 0.0,
    training_sequence: ArrayLike = (),
    *,
    modulation: str = "linear",
    rolloff: float = 0.0,
    max_offset: float = MAX_OFFSET,
    max_clock_error: float = MAX_CLOCK_ERROR,
    receiver: str = "auto",
    num_taps: int = 0,
    num_feedback_taps: int = 0,
    soft_bits: bool = False,
) -> Demodulation:
    """From IQ samples or receiver audio to symbols, with the same result as the block.

    `sps` is any number from 1.2 to 1,000, right to a share `max_clock_error`. `carrier` is in
    cycles a sample, right to `max_offset` cycles a symbol. Real samples with carrier 0 are baseband
    levels, such as an FM receiver's output. `constellation` is a GNU Radio constellation or its
    points.

    A `training_sequence` of 48 symbols or more trains the receiver. One of 24 or more is a sync
    word, which only resolves the rotation. `modulation` is "linear", "pi/4", "oqpsk" or "msk".
    With a `rolloff` of 0 the pulse is learnt. `receiver` is "auto", the name of an equalizer, or
    "detector".
    """
    received = as_numbers("samples", samples, 1)
    stream = DemodulationStream(
        sps,
        constellation,
        carrier,
        training_sequence,
        is_real=not np.iscomplexobj(received),
        modulation=modulation,
        rolloff=rolloff,
        max_offset=max_offset,
        max_clock_error=max_clock_error,
        receiver=receiver,
        num_taps=num_taps,
        num_feedback_taps=num_feedback_taps,
        soft_bits=soft_bits,
    )
    return stream.process(received, is_last=True)
