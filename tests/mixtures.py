# SPDX-License-Identifier: GPL-3.0-or-later
"""Antenna signals with known sources, and how well outputs recover them."""

import numpy as np
from scipy import optimize
from signals import APSK32, QAM16, decibels, gaussian, power


def symbols(rng, count, length, constellations=(QAM16, APSK32)):
    chosen = [constellations[i % len(constellations)] for i in range(count)]
    return np.array([rng.choice(points, length) / np.sqrt(power(points)) for points in chosen])


def pulses(rng, count, length, sps, rolloff=0.35):
    """Root-raised-cosine 16-QAM, each source with its own timing, clock and carrier."""
    rows = []
    for _ in range(count):
        time = np.arange(length) / sps * (1 + rng.uniform(-1e-4, 1e-4)) + rng.random()
        taken = time.astype(int)[:, None] + np.arange(17)
        t = time[:, None] + 8 - taken + 1e-9
        top = np.sin(np.pi * t * (1 - rolloff)) + 4 * rolloff * t * np.cos(
            np.pi * t * (1 + rolloff)
        )
        shaped = (
            rng.choice(QAM16, taken.max() + 1)[taken]
            * top
            / (np.pi * t * (1 - (4 * rolloff * t) ** 2))
        )
        rows.append(shaped.sum(1) * np.exp(2j * np.pi * rng.uniform(-0.03, 0.03) * time))
    return np.array(rows)


def tones(frequencies, length):
    return np.exp(2j * np.pi * np.outer(frequencies, np.arange(length)))


def band_noise(rng, length, width):
    """Gaussian, as OFDM and a noise jammer are. The width is in cycles a sample."""
    inside = abs(np.fft.fftfreq(length)) < width / 2
    return np.fft.ifft(inside * gaussian(rng, length)) * length / np.sqrt(inside.sum())


def fm(rng, length):
    return np.exp(0.5j * np.cumsum(band_noise(rng, length, 0.05).real))


def keyed(rng, length, duty):
    """A carrier that is keyed on and off, two samples at a time."""
    on = np.repeat(rng.random(length // 2) < duty, 2)
    return on * tones([rng.uniform(0.005, 0.05)], length)[0] / np.sqrt(duty)


def mixing_matrix(rng, antennas, sources):
    """Random, with singular values from 1 to 0.5."""
    left, right = (np.linalg.qr(gaussian(rng, size, sources))[0] for size in (antennas, sources))
    return left * np.linspace(1, 0.5, sources) @ right


def mix(rng, sources, snr_db, antennas=None, matrix=None):
    if matrix is None:
        matrix = mixing_matrix(rng, antennas or len(sources), len(sources))
    return matrix @ sources + 10 ** (-snr_db / 20) * gaussian(rng, len(matrix), sources.shape[1])


def match(outputs, sources):
    """Each source's normalized error after the best complex gain, and its output."""
    unit_outputs, unit_sources = (
        rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-30) for rows in (outputs, sources)
    )
    errors = 1 - abs(unit_sources @ unit_outputs.conj().T) ** 2
    rows, order = optimize.linear_sum_assignment(errors)
    return errors[rows, order], order


def gap_db(outputs, mixed, sources):
    """The loss against a Wiener filter that is trained on the true sources."""
    wiener = sources @ np.linalg.pinv(mixed) @ mixed
    return decibels(match(outputs, sources)[0].mean() / match(wiener, sources)[0].mean())
