# SPDX-License-Identifier: GPL-3.0-or-later
"""Alpha-stable noise as an array, and its level."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _robust
from ._arrays import require_integers, require_reals


def alpha_stable(
    size: int | Sequence[int],
    alpha: float,
    scale: float = 1.0,
    *,
    beta: float = 0.0,
    burst_length: int = 1,
    seed: int | None = None,
    dtype: DTypeLike = np.complex64,
) -> NDArray[Any]:
    """The samples that the alpha-stable source blocks give for the same arguments.

    complex64 noise is isotropic, E exp(j Re(w* n)) = exp(-(scale |w|)^alpha), and can come in
    bursts. float32 noise follows SciPy's levy_stable (S1), and can be skewed by `beta`.
    """
    require_reals(alpha=alpha, scale=scale, beta=beta)
    require_integers(burst_length=burst_length)
    try:
        kind = np.dtype(dtype)
    except (TypeError, ValueError) as error:
        raise TypeError(f"dtype must be complex64 or float32: {error}") from error
    if kind == np.complex64:
        if beta != 0:
            raise ValueError("beta must be 0 for complex noise; pass dtype=numpy.float32")
        fill = _robust.fill_with_complex_noise
    elif kind == np.float32:
        if burst_length != 1:
            raise ValueError("burst_length must be 1 for real noise")
        fill = _robust.fill_with_real_noise
    else:
        raise ValueError(f"dtype must be complex64 or float32, not {kind}")
    try:
        noise = np.empty(size, kind)
    except (TypeError, ValueError, MemoryError) as error:
        raise ValueError(
            f"size must be the shape of an array that fits in memory: {error}"
        ) from error
    fill(noise, alpha, scale, beta, burst_length, seed)
    return noise


def scale_for_gsnr(gsnr_db: float, alpha: float, signal_power: float = 1.0) -> float:
    """The noise scale at which 10 log10(signal_power / scale^alpha) is `gsnr_db`."""
    require_reals(gsnr_db=gsnr_db, alpha=alpha, signal_power=signal_power)
    if not 0 < alpha <= 2:
        raise ValueError(f"alpha must be above 0 and at most 2, not {alpha}")
    if not 0 < signal_power < math.inf:
        raise ValueError(f"signal_power must be above 0 and finite, not {signal_power}")
    lowest = 10 * math.log10(signal_power) - 300 * alpha
    if not gsnr_db > lowest:
        raise ValueError(f"gsnr_db must be above {lowest:.3g} at this alpha, not {gsnr_db}")
    return math.pow(10, (math.log10(signal_power) - gsnr_db / 10) / alpha)
