# SPDX-License-Identifier: GPL-3.0-or-later
"""When a recording was made, and to what the radio was tuned."""

import math
import re
from collections.abc import Sequence
from datetime import timezone
from typing import NamedTuple

import numpy as np
from dateutil.parser import isoparse

MOST_SECONDS = 9e9
"""From 1970, either way: what a datetime64 holds in nanoseconds."""


class Capture(NamedTuple):
    """What holds from one sample until the next capture, as in SigMF."""

    start: int
    frequency: float | None = None
    time: np.datetime64 | None = None
    """UTC, in nanoseconds."""

    def moved_to(self, start: int, sample_rate: float | None) -> "Capture":
        """The same capture, from another of its samples."""
        if start == self.start or self.time is None:
            return self._replace(start=start)
        seconds, nanoseconds = divmod(int(self.time.astype(np.int64)), 10**9)
        later = (start - self.start) / sample_rate if sample_rate else math.nan
        return Capture(start, self.frequency, utc_time(seconds, nanoseconds / 1e9 + later))

    def seconds_after(self, other: "Capture") -> float:
        """0 if this one has no time, and infinite if only the other has none."""
        if self.time is None or other.time is None:
            return 0 if self.time is None else math.inf
        return float((self.time - other.time) / np.timedelta64(1, "s"))

    def retuned(self, hertz: float) -> "Capture":
        return self if self.frequency is None else self._replace(frequency=self.frequency + hertz)


def utc_time(seconds: int, more: float = 0) -> np.datetime64 | None:
    """From seconds since 1970, in two parts since one float is too coarse."""
    if not abs(seconds + more) < MOST_SECONDS:
        return None
    return np.datetime64(seconds * 10**9 + round(more * 1e9), "ns")


def parse_time(text: str) -> np.datetime64 | None:
    """From ISO 8601, in UTC unless it has an offset. None if it is no time."""
    try:
        time = isoparse(text)
    except (ValueError, OverflowError):
        return None
    time = time.replace(microsecond=0, tzinfo=time.tzinfo or timezone.utc)
    fraction = re.search(r"[.,](\d+)", text)  # A datetime holds no nanoseconds.
    return utc_time(int(time.timestamp()), float(f"0.{fraction[1]}") if fraction else 0)


def resampled(
    captures: Sequence[Capture], sample_rate: float | None, first: float, step: float
) -> tuple[Capture, ...]:
    """For an output whose item n is the input's sample first + n step."""
    moved = {}  # Of those that fall on one item, the last holds.
    for capture in captures:
        item = max(math.ceil((capture.start - first) / step), 0)
        moved[item] = capture.moved_to(round(first + item * step), sample_rate)._replace(start=item)
    return tuple(moved.values())
