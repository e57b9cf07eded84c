# SPDX-License-Identifier: GPL-3.0-or-later
"""How impulsive a noise is, from one pass over it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import j0, ndtri

Array = NDArray[Any]
# A float32's leading 16 bits number 128 bins an octave, in ascending order.
LEVELS = ((np.arange(0x7F80, dtype=np.uint32) << 16) + 0x8000).view(np.float32).astype(float)
GAUSSIAN_HIT_RATE = 1e-6
LONGEST_GAP = 3
"""Quiet samples that do not end a burst."""
LONGEST_BURST = 4096
SILENCE = 64
"""So many equal samples are a gap in the recording."""
FEWEST_SAMPLES = 1000


@dataclass(frozen=True)
class Impulsiveness:
    alpha: float
    """Of the fitted law. Above 2, the tails are lighter than any noise's."""
    scale: float
    median: float
    hit_threshold: float
    """In medians: Gaussian noise exceeds it at GAUSSIAN_HIT_RATE."""
    hit_rate: float
    burst_length: int
    """Of the burst that holds the typical hit, in samples; 0 with no hits."""
    histogram: Array
    """Of the magnitudes, at LEVELS."""


def count_levels(magnitudes: Array) -> Array:
    bins = magnitudes.astype(np.float32, copy=False).view(np.uint32) >> 16
    return np.bincount(bins, minlength=len(LEVELS))[: len(LEVELS)]


def _middle(histogram: Array) -> int:
    return int(np.searchsorted(np.cumsum(histogram), histogram.sum() / 2))


def _magnitudes(samples: Array) -> Array:
    """Without gaps, non-finite samples and the DC offset."""
    runs = samples[: len(samples) // SILENCE * SILENCE].reshape(-1, SILENCE)
    silent = np.repeat((runs == runs[:, :1]).all(1), SILENCE)
    usable = np.isfinite(samples)
    usable[: len(silent)] &= ~silent
    if not usable.all():
        samples = samples[usable]
    if not samples.size:
        return np.empty(0, np.float32)
    # A clipped mean ignores impulses, yet falls between a coarse converter's steps.
    parts = samples.view(np.float32).reshape(len(samples), -1)[:: len(samples) // 8192 | 1]
    low, high = np.quantile(parts, [0.1, 0.9], axis=0)
    offset = np.clip(parts, low, high).mean(0, dtype=float).astype(np.float32).view(samples.dtype)
    return np.asarray(np.abs(samples - offset))


def _hits_by_burst_length(hits: Array) -> Array:
    firsts = np.flatnonzero(np.diff(hits, prepend=-np.inf) > LONGEST_GAP + 1)
    sizes = np.diff(firsts, append=len(hits))
    lengths = np.minimum(hits[firsts + sizes - 1] - hits[firsts] + 1, LONGEST_BURST)
    return np.bincount(lengths, sizes, LONGEST_BURST + 1)


def _fit_law(histogram: Array, is_complex: bool) -> tuple[float, float]:
    """alpha and scale, from the line log(-log phi(t)) = alpha log(scale t).

    phi is the characteristic function. Over the angle of complex noise, it averages to J0.
    """
    used = histogram > 0
    levels, shares = LEVELS[used], histogram[used] / histogram.sum()
    alpha, scale = 2.0, LEVELS[_middle(histogram)]
    for _ in range(3):  # The range of t that is well measured depends on the answer.
        t = np.linspace(0.1, 1, 12) ** (1.5 / np.clip(alpha, 0.5, 1.5)) / scale
        phi = (j0 if is_complex else np.cos)(np.outer(t, levels)) @ shares
        alpha, intercept = np.polyfit(np.log(t), np.log(-np.log(np.clip(phi, 1e-3, 1 - 1e-12))), 1)
        scale = np.exp(intercept / max(alpha, 0.05))
    return float(alpha), float(scale)


def measure(chunks: Iterable[Array], is_complex: bool) -> Impulsiveness:
    """Hits are judged against the median of their own chunk, so the level may drift."""
    threshold = float(
        np.sqrt(-np.log2(GAUSSIAN_HIT_RATE))
        if is_complex
        else ndtri(GAUSSIAN_HIT_RATE / 2) / ndtri(0.25)
    )
    histogram, bursts = np.zeros(len(LEVELS), np.int64), np.zeros(LONGEST_BURST + 1)
    for chunk in chunks:
        magnitudes = _magnitudes(np.ascontiguousarray(chunk))
        histogram += (counts := count_levels(magnitudes))
        hits = np.flatnonzero(magnitudes > threshold * LEVELS[_middle(counts)])
        bursts += _hits_by_burst_length(hits)
    if (usable := int(histogram.sum())) < FEWEST_SAMPLES:
        raise ValueError(f"it has {usable} finite samples that vary; {FEWEST_SAMPLES} are needed")
    if (middle := _middle(histogram)) == 0:
        raise ValueError("most samples are equal: the noise is below one step of the converter")
    alpha, scale = _fit_law(histogram, is_complex)
    rate = float(bursts.sum() / usable)
    return Impulsiveness(alpha, scale, LEVELS[middle], threshold, rate, _middle(bursts), histogram)
