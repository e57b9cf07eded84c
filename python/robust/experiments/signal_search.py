# SPDX-License-Identifier: GPL-3.0-or-later
"""Finding a signal's symbol rate and carrier.

Spectra give a few candidates, and the demodulator says which of them it can lock to.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft, ndimage, signal

from ..demodulation import Demodulation
from ..recordings import Recording

EXCERPT_SAMPLES = 1 << 19
SPS_RANGE = (1.2, 1000)
RATES_AN_ENVELOPE = 3
BURST_SIZE = 1 << 15
FEWEST_SYMBOLS = 100
"""In a frame. With fewer, a bin is wider than the demodulator's tolerance."""
RUN_BINS = 128
LINE_HEIGHT = 5
"""Over the smoothed spectrum around it. Noise seldom reaches that."""
NEAR_ZERO = 0.25
"""In symbol rates: a band whose centre is this near 0 needs no carrier."""
CLEARLY_MORE = 1.5
"""A later candidate must lock on this times as much of the excerpt."""

Spectrum = NDArray[Any]


class Tuning(NamedTuple):
    sps: float
    carrier: float
    """In cycles a sample."""


def excerpt_of(recording: Recording) -> NDArray[Any]:
    """All of a short recording, or the strongest two of sixteen runs. It has no DC."""
    if recording.length <= 2 * EXCERPT_SAMPLES:
        runs = [_tamed(recording.read(0, recording.length)[0])]
    else:
        size, runs = EXCERPT_SAMPLES // 2, []
        for start in np.linspace(0, recording.length - size, 16, dtype=np.int64).tolist():
            runs.append(_tamed(recording.read(start, start + size)[0]))
            runs = sorted(runs, key=lambda run: -float(np.abs(run).mean()))[:2]
    samples = np.concatenate(runs)
    return np.asarray(samples / (np.abs(samples).max() or 1))


def _tamed(samples: NDArray[Any]) -> NDArray[Any]:
    """With no bad sample, no DC, and no impulse that would outweigh a burst."""
    kept = np.where(np.abs(samples) < 1e15, samples, 0)
    kept -= kept.mean()
    size = np.abs(kept)
    limit = 3 * np.quantile(size, 0.99)
    return np.asarray(kept * np.divide(limit, size, out=np.ones_like(size), where=size > limit))


def _density(samples: NDArray[Any]) -> tuple[Spectrum, Spectrum]:
    """Ascending frequencies and their powers. Real samples have only the positive ones."""
    size = int(np.clip(len(samples) // 32, min(len(samples), 64), 8192))
    frequencies, powers = signal.welch(
        samples, nperseg=size, detrend=False, return_onesided=not np.iscomplexobj(samples)
    )
    order = np.argsort(frequencies)
    return frequencies[order], powers[order]


def _strongest_band(frequencies: Spectrum, powers: Spectrum) -> tuple[float, float]:
    """The edges of what stands above the noise around the highest density, tones aside."""
    smooth = ndimage.median_filter(powers, 5)
    noise = np.quantile(smooth, 0.2)
    labels, _ = ndimage.label(smooth > noise + (smooth.max() - noise) / 8)
    inside = frequencies[labels == labels[smooth.argmax()]]
    return float(inside[0]), float(inside[-1])


def _band_centre(frequencies: Spectrum, powers: Spectrum, sps: float) -> float:
    """Of the band of one symbol rate that holds the most, with tones counted for little."""
    width = max(round(1 / sps / (frequencies[1] - frequencies[0])), 1)
    held = ndimage.uniform_filter1d(np.sqrt(powers), width, mode="constant")
    return float(frequencies[held.argmax()])


def _envelopes(samples: NDArray[Any], band: tuple[float, float]) -> Iterator[NDArray[Any]]:
    """The power of the strongest band and of the whole, at twice the rate so that none aliases."""
    size = fft.next_fast_len(len(samples))
    spectrum, frequencies = fft.fft(samples, size), fft.fftfreq(size)
    inside = np.abs(frequencies - sum(band) / 2) < 0.75 * (band[1] - band[0])
    if not np.iscomplexobj(samples):
        inside &= frequencies > 0
    for part in (spectrum * inside, spectrum):
        wide = np.insert(part, (size + 1) // 2, np.zeros(size, part.dtype))
        yield np.abs(fft.ifft(wide, overwrite_x=True)) ** 2


def _line_heights(envelope: NDArray[Any], size: int) -> Spectrum:
    """Each frequency's highest in any frame of this size, over the spectrum around it."""
    frames = sliding_window_view(envelope, size)[:: size // 2]
    spectra = fft.rfft(frames - frames.mean(axis=1, keepdims=True))
    powers = ndimage.gaussian_filter1d(np.abs(spectra) ** 2, 2)
    runs = np.pad(powers, ((0, 0), (0, -powers.shape[1] % RUN_BINS)), "reflect")
    medians = np.median(runs.reshape(len(runs), -1, RUN_BINS), axis=2)
    around = np.repeat(ndimage.maximum_filter1d(medians, 3), RUN_BINS, axis=1)
    return np.asarray(
        (powers / (around[:, : powers.shape[1]] + 1e-9 * powers.max() + 1e-30)).max(0)
    )


def _lines(envelope: NDArray[Any]) -> Iterator[tuple[float, float]]:
    """The height and the samples a symbol of each spectral line, in the whole or in a burst."""
    for size in (len(envelope), min(len(envelope), BURST_SIZE)):
        heights = _line_heights(envelope, size)
        for peak in signal.find_peaks(heights, LINE_HEIGHT)[0]:
            if SPS_RANGE[0] <= (sps := size / 2 / peak) <= SPS_RANGE[1] and peak >= FEWEST_SYMBOLS:
                yield float(heights[peak]), float(sps)


def _symbol_rates(samples: NDArray[Any], band: tuple[float, float]) -> list[float]:
    """As samples a symbol, the likeliest first."""
    found: list[float] = []
    for envelope in _envelopes(samples, band):
        # Regular frames leave lines too, but far below the signal's bandwidth.
        lines = sorted(_lines(envelope), key=lambda x: (x[1] * (band[1] - band[0]) > 4, -x[0]))
        most = len(found) + RATES_AN_ENVELOPE
        for _, sps in lines:
            if len(found) < most and all(abs(sps / other - 1) > 0.005 for other in found):
                found.append(sps)
    return found


def candidates(samples: NDArray[Any], sps: float | None, carrier: float | None) -> list[Tuning]:
    """The likeliest first. What is given stays as it is."""
    if len(samples) < 64 or not samples.any():
        return [Tuning(sps, carrier or 0)] if sps else []
    frequencies, powers = _density(samples)
    found = []
    for rate in [sps] if sps else _symbol_rates(samples, _strongest_band(frequencies, powers)):
        if carrier is not None or rate == 1:
            found.append(Tuning(rate, carrier or 0))
            continue
        centre = _band_centre(frequencies, powers, rate)
        found.append(Tuning(rate, 0))
        if abs(centre) * rate > NEAR_ZERO:
            found.append(Tuning(rate, centre))
    return found


def best_tuning(tunings: list[Tuning], demodulate: Callable[[Tuning], Demodulation]) -> Tuning:
    """The one that locks best. If none does, the likeliest that suits the constellation."""
    best, most = None, 0.0
    for tuning in tunings if len(tunings) > 1 else []:
        try:
            locked = demodulate(tuning).locked
        except ValueError:  # Real samples at this carrier cannot carry the constellation.
            continue
        share = locked.sum() / max(locked.size, 1)
        if best is None or share > CLEARLY_MORE * most:
            best, most = tuning, share
    return best or tunings[0]
