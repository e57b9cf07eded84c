# SPDX-License-Identifier: GPL-3.0-or-later
"""A recording of any format."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .captures import Capture

CHUNK_VALUES = 1 << 18
MAX_CHANNELS = 64


@dataclass(frozen=True)
class Recording:
    read: Callable[[int, int], NDArray[Any]]
    """(start, stop) to channels x samples, as complex64 or float32. Full scale is 1."""
    length: int
    channels: int
    is_complex: bool
    sample_rate: float | None = None
    frequency: float | None = None
    """The first that is known."""
    captures: tuple[Capture, ...] = ()
    """Their frequencies are relative to `frequency`."""
    notice: str | None = None
    """What is amiss with the file."""

    def with_captures(self, captures: Iterable[Capture]) -> "Recording":
        """From captures with absolute frequencies."""
        kept = list(captures)
        frequency = next((c.frequency for c in kept if c.frequency is not None), None)
        relative = tuple(capture.retuned(-(frequency or 0)) for capture in kept)
        return replace(self, frequency=frequency, captures=relative)

    def chunks(self) -> Iterator[NDArray[Any]]:
        """All samples, in pieces of about one size."""
        pieces = -(-self.length * self.channels // CHUNK_VALUES)
        for start, stop in pairwise(self.length * n // pieces for n in range(pieces + 1)):
            yield self.read(start, stop)

    def survey(self) -> NDArray[Any]:
        """A few thousand samples, in runs from all over."""
        run, runs = 384, 16
        if self.length <= run * runs:
            return self.read(0, self.length)
        starts = ((self.length - run) * n // (runs - 1) for n in range(runs))
        return np.hstack([self.read(start, start + run) for start in starts])

    def channel(self, number: int | None) -> "Recording":
        """None stands for the only one."""
        if number is None and self.channels == 1:
            return self
        if number is None or number >= self.channels:
            raise ValueError(
                f"the recording has {self.channels} channel(s);"
                f" choose one with --channel, from 0 to {self.channels - 1}"
            )
        return replace(self, read=lambda *span: self.read(*span)[[number]], channels=1)

    def as_iq_pairs(self) -> "Recording":
        def read(start: int, stop: int) -> NDArray[Any]:
            return np.ascontiguousarray(self.read(start, stop).T).view(np.complex64).T

        return replace(self, read=read, channels=self.channels // 2, is_complex=True)


def length_notice(declared: int, found: int) -> str | None:
    if declared == found:
        return None
    return f"its header gives {declared:,} samples; the {found:,} that are there are read"


def side_by_side(recordings: Sequence[Recording]) -> Recording:
    """The channels of them all, as far as the shortest goes."""
    rates = {recording.sample_rate for recording in recordings if recording.sample_rate}
    if len(rates) > 1:
        raise ValueError(f"the recordings have different sample rates: {sorted(rates)}")
    return Recording(
        lambda *span: np.vstack([recording.read(*span) for recording in recordings]),
        min(recording.length for recording in recordings),
        sum(recording.channels for recording in recordings),
        all(recording.is_complex for recording in recordings),
        rates.pop() if rates else None,
        recordings[0].frequency,
        recordings[0].captures,
        next((recording.notice for recording in recordings if recording.notice), None),
    )
