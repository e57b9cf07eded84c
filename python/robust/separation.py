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
    MAX_TRAINING,
    Samples,
    as_finite,
    as_numbers,
    as_points,
    as_samples,
    require_integers,
    require_reals,
)
from ._excerpt import excerpt


class SeparationWarning(UserWarning):
    """The result is not a clean separation, or an antenna is faulty."""


@dataclass(frozen=True)
class Separation:
    """What `separate` returns: sources = matrix @ (x - offset)."""

    sources: Samples
    """A source a row: the wanted one first, or else the most evident."""
    matrix: Samples
    offset: Samples
    """The antennas' DC offsets, as a column."""
    snr_db: NDArray[np.float64]
    """A blind estimate of each source's SINR."""
    separated: bool
    """False if the sources are still mixtures, or some are only noise."""
    problem: str
    """What is wrong, in words; empty if nothing is."""
    residual: Samples
    """What is not a source, a direction a row. With the sources, it spans all of x."""
    skew: NDArray[np.float64]
    """The samples by which each antenna is late; 0 unless a skew is found."""


def separate(
    x: ArrayLike,
    num_sources: int | None = None,
    constellations: Iterable[Any] | None = None,
    sps: float | None = None,
    rolloff: float = 0.35,
    *,
    wanted_band: ArrayLike | None = None,
    wanted_preamble: ArrayLike | None = None,
) -> Separation:
    """Separate the sources in `x`, which is antennas x samples, over one flat channel.

    With no `num_sources`, they are counted. `constellations` (GNU Radio objects or arrays of
    points) refine the sources that fit one by their decisions. `sps` and `rolloff` describe
    root-raised-cosine pulses, and let each source be solved at its own symbol instants.
    The first source is the one in `wanted_band`, two edges in cycles a sample, or the one that
    sends `wanted_preamble`, samples at the rate of `x`.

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

    band = as_numbers("wanted_band", [] if wanted_band is None else wanted_band, 1, most=2)
    if np.iscomplexobj(band):
        raise TypeError("wanted_band must hold real numbers")
    preamble = as_samples(
        "wanted_preamble", [] if wanted_preamble is None else wanted_preamble, most=MAX_TRAINING
    )

    samples = as_samples("x", signals, 2)
    # The search for the symbol instants needs longer pieces; shorter ones hold more bursts.
    piece = _robust.symbol_window // (1 if sps else 2)
    outputs, status = _robust.separate(
        samples,
        excerpt(samples, _robust.max_block_size, piece),
        points,
        sps or 0,
        rolloff,
        num_sources or 0,
        band.tolist(),
        preamble.tolist(),
    )
    matrix = np.array(status["matrix"], np.complex64).reshape(antennas, antennas)
    active = np.array(status["active"], bool)
    found, problem = active.sum(), status["problem"]
    if found == 0:
        raise ValueError(f"cannot separate x: {problem}")
    if num_sources and found < num_sources:
        raise ValueError(
            f"x spans only {found} dimensions, too few for {num_sources} sources. {problem}"
        )
    if problem:
        warnings.warn(problem, SeparationWarning, stacklevel=2)
    return Separation(
        outputs if active.all() else outputs[active],
        matrix[active],
        np.array(status["offset"], np.complex64)[:, None],
        np.array(status["snr_db"])[active],
        status["separated"],
        problem,
        outputs[~active & matrix.any(axis=1)],
        np.array(status["skew"]),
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
