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
    """Of the magnitudes, or the converter's step if that is more."""
    is_coarse: bool
    """Most samples are within a step of the DC offset."""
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


def _some_parts(samples: Array) -> Array:
    """A few thousand rows of I and Q, or of one real value."""
    return samples.view(np.float32).reshape(len(samples), -1)[:: len(samples) // 8192 | 1]


def _step(samples: Array) -> float:
    """The converter's, or 0 if it does not show."""
    gaps = np.diff(np.sort(_some_parts(samples), axis=0), axis=0)
    return float(gaps[gaps > 0].min()) if gaps.any() else 0.0


def centred(samples: Array) -> Array:
    """Without gaps, non-finite samples and the DC offset."""
    samples = np.ascontiguousarray(samples)
    runs = samples[: len(samples) // SILENCE * SILENCE].reshape(-1, SILENCE)
    silent = np.repeat((runs == runs[:, :1]).all(1), SILENCE)
    usable = np.isfinite(samples)
    usable[: len(silent)] &= ~silent
    if not usable.all():
        samples = samples[usable]
    if not samples.size:
        return samples
    # A clipped mean ignores impulses, yet falls between a coarse converter's steps.
    parts = _some_parts(samples)
    low, high = np.quantile(parts, [0.1, 0.9], axis=0)
    offset = np.clip(parts, low, high).mean(0, dtype=float).astype(np.float32).view(samples.dtype)
    return np.asarray(samples - offset)


def _hits_by_burst_length(hits: Array) -> Array:
    firsts = np.flatnonzero(np.diff(hits, prepend=-np.inf) > LONGEST_GAP + 1)
    sizes = np.diff(firsts, append=len(hits))
    lengths = np.minimum(hits[firsts + sizes - 1] - hits[firsts] + 1, LONGEST_BURST)
    return np.bincount(lengths, sizes, LONGEST_BURST + 1)


def _fit_law(histogram: Array, is_complex: bool, step: float) -> tuple[float, float]:
    """alpha and scale, from the line log(-log phi(t)) = alpha log(scale t).

    phi is the characteristic function. Over the angle of complex noise, it averages to J0.
    A converter makes it periodic, so t stays below 1 / step.
    """
    used = histogram > 0
    levels, shares = LEVELS[used], histogram[used] / histogram.sum()
    alpha, scale = 2.0, LEVELS[_middle(histogram)]
    for _ in range(3):  # The range of t that is well measured depends on the answer.
        t = np.linspace(0.1, 1, 12) ** (1.5 / np.clip(alpha, 0.5, 1.5)) / max(scale, step)
        phi = (j0 if is_complex else np.cos)(np.outer(t, levels)) @ shares
        alpha, intercept = np.polyfit(np.log(t), np.log(-np.log(np.clip(phi, 1e-3, 1 - 1e-12))), 1)
        scale = np.exp(intercept / max(alpha, 0.05))
    return float(alpha), float(scale)


def measure(chunks: Iterable[Array], is_complex: bool) -> Impulsiveness:
    """Hits are judged against the median of their own chunk, so the level may drift.

    Behind a coarse converter the median can be near 0, so it counts as one step at least.
    """
    threshold = float(
        np.sqrt(-np.log2(GAUSSIAN_HIT_RATE))
        if is_complex
        else ndtri(GAUSSIAN_HIT_RATE / 2) / ndtri(0.25)
    )
    histogram, bursts = np.zeros(len(LEVELS), np.int64), np.zeros(LONGEST_BURST + 1)
    steps = []
    for samples in filter(len, map(centred, chunks)):
        magnitudes = np.abs(samples)
        histogram += (counts := count_levels(magnitudes))
        steps.append(_step(samples))
        hits = np.flatnonzero(magnitudes > threshold * max(LEVELS[_middle(counts)], steps[-1]))
        bursts += _hits_by_burst_length(hits)
    if (usable := int(histogram.sum())) < FEWEST_SAMPLES:
        raise ValueError(f"it has {usable} finite samples that vary; {FEWEST_SAMPLES} are needed")
    middle, step = _middle(histogram), float(np.median(steps))
    if middle == step == 0:
        raise ValueError("most samples are equal: the noise is below one step of the converter")
    alpha, scale = _fit_law(histogram, is_complex, step)
    median, rate = float(LEVELS[middle]), float(bursts.sum() / usable)
    return Impulsiveness(
        alpha, scale, max(median, step), median < step, threshold, rate, _middle(bursts), histogram
    )
