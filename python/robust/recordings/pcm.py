# SPDX-License-Identifier: GPL-3.0-or-later
"""Interleaved integers or floats, which is what most formats hold."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .recording import MAX_CHANNELS, Recording
from .storage import Extents


def open_pcm(
    data: Extents,
    part: DTypeLike,
    channels: int = 1,
    is_complex: bool = True,
    *,
    zero: float | None = None,
    bits: int | None = None,
) -> Recording:
    """The whole samples in `data`. `part` is the type of I and of Q.

    Integers are centred on `zero`, by default mid-range, and use `bits`, by default all.
    """
    if not 1 <= channels <= MAX_CHANNELS:
        raise ValueError(f"it must have from 1 to {MAX_CHANNELS} channels, not {channels}")
    kind = np.dtype(part)
    sample_size = kind.itemsize * channels * (2 if is_complex else 1)
    full_scale = 2.0 ** ((bits or 8 * kind.itemsize) - 1)
    if zero is None:
        zero = full_scale if kind.kind == "u" else 0

    def read(start: int, stop: int) -> NDArray[Any]:
        stored = np.frombuffer(data.read(start * sample_size, stop * sample_size), kind)
        parts = stored.astype(np.float32, copy=False)
        if kind.kind != "f":
            parts -= np.float32(zero)
            parts /= np.float32(full_scale)
        return (parts.view(np.complex64) if is_complex else parts).reshape(-1, channels).T

    return Recording(read, data.size // sample_size, channels, is_complex)
