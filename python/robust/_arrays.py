# SPDX-License-Identifier: GPL-3.0-or-later
"""What the array functions accept."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Samples = NDArray[np.complex64]


def as_numbers(name: str, values: ArrayLike, ndim: int | None) -> NDArray[Any]:
    """The values as an array, or an error that names the argument."""
    array = np.asarray(values)
    if array.dtype.kind not in "iufc":
        raise TypeError(f"{name} must hold numbers, not {array.dtype}")
    if ndim not in (None, array.ndim):
        raise ValueError(f"{name} must be {ndim}-dimensional, not of shape {array.shape}")
    return array


def as_samples(name: str, values: ArrayLike, ndim: int = 1) -> Samples:
    array = as_numbers(name, values, ndim)
    with np.errstate(over="ignore"):  # The C++ code counts or refuses what became infinite.
        return np.ascontiguousarray(array, np.complex64)


def as_points(constellation: Any) -> Samples:
    """The points of a GNU Radio constellation object, or of an array of them."""
    if hasattr(constellation, "points"):
        if (dimensions := constellation.dimensionality()) != 1:
            raise ValueError(f"the constellation's dimensionality must be 1, not {dimensions}")
        constellation = constellation.points()
    return as_samples("constellation", constellation)


def as_labels(constellation: Any) -> list[int]:
    """The value that each point stands for."""
    if hasattr(constellation, "points") and constellation.apply_pre_diff_code():
        return list(constellation.pre_diff_code())
    return list(range(len(as_points(constellation))))


def as_starts(training_starts: ArrayLike | None, num_samples: int) -> list[int]:
    """Sample indices, checked against the input. None stands for its first sample."""
    if training_starts is None:
        return [0] if num_samples else []
    starts = np.atleast_1d(training_starts)
    if starts.size and (starts.dtype.kind not in "iu" or starts.ndim != 1):
        raise TypeError("training_starts must be an integer or a list of integers")
    indices: list[int] = starts.ravel().tolist()
    if indices != sorted(indices):
        raise ValueError("training_starts must be in ascending order")
    if indices and not (indices[0] >= 0 and indices[-1] < num_samples):
        raise ValueError(f"training_starts must be indices into the {num_samples} samples")
    return indices
