# SPDX-License-Identifier: GPL-3.0-or-later
"""Blind source separation as an array function, and its criterion."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _robust
from ._arrays import (
    Samples,
    as_finite,
    as_numbers,
    as_points,
    as_samples,
    require_integers,
    require_reals,
)


class SeparationWarning(UserWarning):
    """The result is not a clean separation, or an antenna is faulty."""


@dataclass(frozen=True)
class Separation:
    """What `separate` returns: sources = matrix @ (x - offset)."""

    sources: Samples
    """A source a row, the most evident first."""
    matrix: Samples
    offset: Samples
    """The antennas' DC offsets, as a column."""
    snr_db: NDArray[np.float64]
    """A blind estimate for each source."""
    separated: bool
    """False if the sources are still mixtures, or some are only noise."""
    problem: str
    """What is wrong, in words; empty if nothing is."""


def separate(
    x: ArrayLike,
    num_sources: int | None = None,
    constellations: Iterable[Any] | None = None,
    sps: float | None = None,
    rolloff: float = 0.35,
) -> Separation:
    """Separate the sources in `x`, which is antennas x samples, over one flat channel.

    With no `num_sources`, they are counted. `constellations` (GNU Radio objects or arrays of
    points) refine the sources that fit one by their decisions. `sps` and `rolloff` describe
    root-raised-cosine pulses, and let each source be solved at its own symbol instants.

    Raises ValueError if no source is found, and warns with SeparationWarning of any other problem.
    """
    require_integers(num_sources=0 if num_sources is None else num_sources)
    require_reals(sps=0 if sps is None else sps, rolloff=rolloff)
    signals = as_numbers("x", x, ndim=2)
    antennas, length = signals.shape
    if not 2 <= antennas <= _robust.max_antennas:
        hint = " Is it transposed?" if antennas > length else ""
        raise ValueError(
            f"x must be antennas x samples, with 2 to {_robust.max_antennas} antennas,"
            f" not of shape {signals.shape}.{hint}"
        )
    if length < (fewest := _robust.fewest_samples(antennas)):
        raise ValueError(f"x is too short: {antennas} antennas need {fewest} samples, not {length}")
    if num_sources is not None and not 1 <= num_sources <= antennas:
        raise ValueError(
            f"num_sources must be from 1 to the {antennas} antennas, not {num_sources}"
        )
    if not (constellations is None or np.iterable(constellations)):
        raise TypeError("constellations must be a list of constellations")
    points = [] if constellations is None else [as_points(c).tolist() for c in constellations]

    sources, status = _robust.separate(
        as_samples("x", signals, 2), num_sources or 0, points, sps or 0, rolloff
    )
    found, problem = len(sources), status["problem"]
    if found == 0:
        raise ValueError(f"cannot separate x: {problem}")
    if num_sources and found < num_sources:
        raise ValueError(
            f"x spans only {found} dimensions, too few for {num_sources} sources. {problem}"
        )
    if problem:
        warnings.warn(problem, SeparationWarning, stacklevel=2)
    return Separation(
        sources,
        np.array(status["matrix"], np.complex64).reshape(antennas, antennas)[:found],
        np.array(status["offset"], np.complex64)[:, None],
        np.array(status["snr_db"][:found]),
        status["separated"],
        problem,
    )


def perimeter(y: ArrayLike) -> float:
    """The length of the boundary of the convex hull of complex samples."""
    return float(_robust.perimeter(as_finite("y", y, 1)))


def perimeter_contrast(y: ArrayLike) -> float:
    """The minimum-perimeter contrast of outputs x samples, which separation minimises.

    It is the product of the rows' perimeters over the square root of the determinant of their
    covariance, and does not change when rows are scaled or reordered.
    """
    rows = as_finite("y", y, 2)
    if not 0 < len(rows) < rows.shape[1]:
        raise ValueError(f"y must be outputs x samples, with more samples, not {rows.shape}")
    perimeters = np.array([perimeter(row) for row in rows])
    if not perimeters.all():
        return float("inf")
    _, log_determinant = np.linalg.slogdet(
        np.atleast_2d(np.cov(rows / perimeters[:, None], bias=True))
    )
    return float(np.exp(-log_determinant / 2))
