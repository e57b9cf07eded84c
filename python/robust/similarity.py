# SPDX-License-Identifier: GPL-3.0-or-later
"""Complex correntropy, and the linear fit that maximises it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _robust
from ._arrays import LARGEST, as_finite, as_numbers, require_flags, require_integers, require_reals

Values = NDArray[np.complex128]
Kernel = Callable[[Values, Values, float], NDArray[Any]]


def gaussian_kernel(a: Values, b: Values, sigma: float) -> NDArray[np.float64]:
    """exp(-|a - b|^2 / (2 sigma^2)) / (2 pi sigma^2)"""
    with np.errstate(over="ignore"):
        return np.asarray(np.exp(-0.5 * (np.abs(a - b) / sigma) ** 2) / (2 * math.pi * sigma**2))


def _from_polar(name: str, pair: Any) -> Values:
    if not (isinstance(pair, tuple) and len(pair) == 2):
        raise TypeError(f"with polar=True, {name} must be a tuple (magnitudes, angles)")
    magnitudes, angles = (as_finite(name, part) for part in pair)
    if magnitudes.imag.any() or angles.imag.any():
        raise TypeError(f"with polar=True, the magnitudes and angles of {name} must be real")
    return np.asarray(magnitudes * np.exp(1j * angles))


def correntropy(
    a: Any,
    b: Any,
    sigma: float,
    kernel: Kernel = gaussian_kernel,
    *,
    axis: int | tuple[int, ...] | None = -1,
    polar: bool = False,
) -> Any:
    """The mean of kernel(a, b, sigma) along `axis`; None takes all axes. `a` and `b` broadcast.

    `kernel` is any positive-definite function that works item by item on complex arrays.
    With `polar`, `a` and `b` are each a tuple (magnitudes, angles in radians).
    """
    require_reals(sigma=sigma)
    require_flags(polar=polar)
    if not callable(kernel):
        raise TypeError("kernel must be a function of a, b and sigma")
    if not 1 / LARGEST <= sigma <= LARGEST:
        raise ValueError(f"sigma must be from {1 / LARGEST:g} to {LARGEST:g}, not {sigma}")
    convert = _from_polar if polar else as_finite
    first, second = np.broadcast_arrays(*np.atleast_1d(convert("a", a), convert("b", b)))
    if not first.size:
        raise ValueError("a and b must not be empty")
    values = np.asarray(kernel(first, second, float(sigma)))
    if values.shape != first.shape:
        raise ValueError(f"kernel must give an array of shape {first.shape}, not {values.shape}")
    try:
        return values.mean(axis)
    except (TypeError, OverflowError) as error:
        raise TypeError(f"axis must be None, or one or more of the axes: {error}") from error


@dataclass(frozen=True)
class Fit:
    """What `mccc_fit` returns: desired is about regressors @ taps."""

    taps: Values
    kernel_width: float
    """In the last iteration."""
    iterations: int
    converged: bool


def mccc_fit(
    regressors: ArrayLike,
    desired: ArrayLike,
    kernel_width: float = 0.0,
    *,
    max_iterations: int = 100,
) -> Fit:
    """The taps that maximise correntropy(desired, regressors @ taps, kernel_width).

    `regressors` has a row for each desired value, and up to 256 columns. A `kernel_width` of 0
    is automatic, as in `mccc_equalizer`: twice the median error magnitude of each iteration.
    """
    require_reals(kernel_width=kernel_width)
    require_integers(max_iterations=max_iterations)
    rows, columns = as_numbers("regressors", regressors, 2).shape
    if not 1 <= columns <= min(rows, _robust.max_taps):
        raise ValueError(
            f"regressors must have 1 to {_robust.max_taps} columns, and no fewer rows,"
            f" not {rows} x {columns}"
        )
    x, d = as_finite("regressors", regressors, 2), as_finite("desired", desired, 1, rows)
    return Fit(*_robust.mccc_fit(x.copy("F"), d.copy(), kernel_width, max_iterations))
