# SPDX-License-Identifier: GPL-3.0-or-later
"""What the array functions accept."""

import math
import sys
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Samples = NDArray[np.complex64]
MAX_POINTS, MAX_TRAINING = 4096, 1_000_000
LARGEST = 1e100
"""For the functions that work in double: squares and their sums must stay finite."""


def as_numbers(
    name: str, values: ArrayLike, ndim: int | None, most: float = math.inf
) -> NDArray[Any]:
    """The values as an array of at most so many, or an error that names the argument."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} is not an array: {error}") from error
    if array.dtype.kind not in "iufc":
        raise TypeError(f"{name} must hold numbers, not {array.dtype}")
    if ndim not in (None, array.ndim):
        raise ValueError(f"{name} must be {ndim}-dimensional, not of shape {array.shape}")
    if array.size > most:
        raise ValueError(f"{name} must hold at most {most:,} values, not {array.size:,}")
    return array


def as_samples(name: str, values: ArrayLike, ndim: int = 1, most: float = math.inf) -> Samples:
    array = as_numbers(name, values, ndim, most)
    with np.errstate(over="ignore"):  # The C++ code counts or refuses what became infinite.
        return np.ascontiguousarray(array, np.complex64)


def as_finite(
    name: str, values: ArrayLike, ndim: int | None = None, most: float = math.inf
) -> NDArray[np.complex128]:
    with np.errstate(over="ignore"):
        array = as_numbers(name, values, ndim, most).astype(complex, copy=False)
        if not np.abs(array).max(initial=0) <= LARGEST:
            raise ValueError(f"{name} must be finite, and at most {LARGEST:g} in magnitude")
    return array


def require_integers(**values: Any) -> None:
    """The extension's own error would not say which argument it cannot take."""
    for name, value in values.items():
        if not isinstance(value, int | np.integer):
            raise TypeError(f"{name} must be an integer, not {type(value).__name__}")
        if not -(2**31) <= value < 2**31:
            raise ValueError(f"{name} is far out of range: {value}")


def require_reals(**values: Any) -> None:
    for name, value in values.items():
        if not isinstance(value, int | float | np.integer | np.floating):
            raise TypeError(f"{name} must be a real number, not {type(value).__name__}")
        if isinstance(value, int) and abs(value) > sys.float_info.max:
            raise ValueError(f"{name} is far out of range")


def require_flags(**values: Any) -> None:
    for name, value in values.items():
        if not isinstance(value, int | np.bool_):
            raise TypeError(f"{name} must be True or False, not {type(value).__name__}")


def as_points(constellation: Any) -> Samples:
    """The points of a GNU Radio constellation object, or of an array of them."""
    if hasattr(constellation, "points"):
        if (dimensions := constellation.dimensionality()) != 1:
            raise ValueError(f"the constellation's dimensionality must be 1, not {dimensions}")
        constellation = constellation.points()
    return as_samples("constellation", constellation, most=MAX_POINTS)


def as_labels(constellation: Any) -> list[int]:
    """The value that each point stands for."""
    if hasattr(constellation, "points") and constellation.apply_pre_diff_code():
        return list(constellation.pre_diff_code())
    return list(range(len(as_points(constellation))))


def as_starts(training_starts: ArrayLike | None, num_samples: int) -> list[int]:
    """Sample indices, checked against the input. None stands for its first sample."""
    if training_starts is None:
        return [0] if num_samples else []
    starts = np.atleast_1d(as_numbers("training_starts", training_starts, None, num_samples + 1))
    if starts.size and (starts.dtype.kind not in "iu" or starts.ndim != 1):
        raise TypeError("training_starts must be an integer or a list of integers")
    indices: list[int] = starts.ravel().tolist()
    if indices != sorted(indices):
        raise ValueError("training_starts must be in ascending order")
    if indices and not (indices[0] >= 0 and indices[-1] < num_samples):
        raise ValueError(f"training_starts must be indices into the {num_samples} samples")
    return indices
