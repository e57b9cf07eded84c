# SPDX-License-Identifier: GPL-3.0-or-later
"""Test signals with known content, made in NumPy without the module."""

import os
import unittest
import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from gnuradio import digital
from scipy import signal
from scipy.io import wavfile

ECHOES = np.array([0.2 - 0.15j, 1, -0.3 + 0.35j, 0.1j])
OTHER_ECHOES = np.array([-0.3j, 0.9j, 0.2, 0.3 - 0.2j])


def square_qam(side):
    levels = 2 * np.arange(side) - side + 1
    return np.add.outer(levels, 1j * levels).ravel()


def ring(count, radius=1.0, phase=0.0):
    return radius * np.exp(1j * (2 * np.pi * np.arange(count) / count + phase))


QPSK = square_qam(2) / np.sqrt(2)
QAM16 = square_qam(4) / np.sqrt(10)
APSK32 = np.r_[ring(4, 1, np.pi / 4), ring(12, 2.84, np.pi / 12), ring(16, 5.27)] / 4.1


def as_constellation(points):
    kept = digital.constellation.NO_NORMALIZATION
    return digital.constellation_calcdist(list(map(complex, points)), [], 1, 1, kept).base()


def decibels(ratio):
    return 10 * np.log10(ratio)


def power(x):
    return np.mean(abs(x) ** 2)


def gaussian(rng, *shape):
    """Circular, of unit power."""
    return (rng.normal(size=shape) + 1j * rng.normal(size=shape)) / np.sqrt(2)


def impulsive(rng, size, alpha, gsnr_db):
    """Isotropic alpha-stable noise for a signal of unit power, by Kanter's formula."""
    a, angle = alpha / 2, rng.uniform(0, np.pi, size)
    shape = (np.sin(a * angle) ** a * np.sin(angle - a * angle) ** (1 - a) / np.sin(angle)) ** (
        1 / a
    )
    mixing = shape * rng.exponential(size=size) ** (1 - 1 / a)
    return 2 * 10 ** (-gsnr_db / 10 / alpha) * np.sqrt(mixing) * gaussian(rng, size)


def nearest(points, values):
    return points[abs(np.asarray(values)[..., None] - points).argmin(-1)]


def recording(name):
    if "ROBUST_RECORDINGS" not in os.environ:
        raise unittest.SkipTest("ROBUST_RECORDINGS does not name a folder of recordings")
    return Path(os.environ["ROBUST_RECORDINGS"]) / name


def read_wav(name):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", wavfile.WavFileWarning)  # about metadata chunks
        return wavfile.read(recording(name))


def shrimp_noise(name, median):
    """Recorded impulsive noise: 3 to 15 kHz of a hydrophone clip, as complex samples."""
    rate, audio = read_wav(name)
    shifted = audio * np.exp(-2j * np.pi * 9000 * np.arange(len(audio)) / rate)
    noise = signal.resample_poly(shifted, 12000, rate)[500:-500]
    return median * noise / np.median(abs(noise))


@dataclass(frozen=True)
class Link:
    """Frames (one a row) that each begin with `training`, and their samples at unit power."""

    points: np.ndarray
    frames: np.ndarray
    training: np.ndarray
    samples: np.ndarray
    starts: np.ndarray
    sps: int

    def with_samples(self, samples):
        return replace(self, samples=samples)

    def noisy(self, rng, snr_db):
        noise = 10 ** (-snr_db / 20) * gaussian(rng, len(self.samples))
        return self.with_samples(self.samples + noise)

    def impulsive(self, rng, alpha, gsnr_db):
        return self.with_samples(self.samples + impulsive(rng, len(self.samples), alpha, gsnr_db))

    def off_frequency(self, cycles_per_symbol):
        turns = cycles_per_symbol * np.arange(len(self.samples)) / self.sps
        return self.with_samples(self.samples * np.exp(2j * np.pi * turns))

    def trained_once(self):
        return replace(self, starts=self.starts[:1])

    def payloads(self, symbols, first_frame):
        """Received and sent payloads, from output that begins with the first frame."""
        part = np.s_[first_frame:, len(self.training) :]
        return symbols[: self.frames.size].reshape(self.frames.shape)[part], self.frames[part]

    def evm_db(self, symbols, first_frame=0):
        received, sent = self.payloads(symbols, first_frame)
        return decibels(power(received - sent) / power(self.points))

    def error_rate(self, symbols, first_frame=0):
        received, sent = self.payloads(symbols, first_frame)
        return np.mean(nearest(self.points, received) != sent)

    def blind_error_rate(self, symbols, start, stop=None, any_gain=False):
        """Of part of the first frame, at the best delay and the best turn by the constellation's
        symmetry, or the best complex gain."""
        sent = self.frames[0, start:stop]
        near = symbols[start : start + len(sent) + 120]
        delay = abs(signal.correlate(near, sent, "valid")).argmax()
        found = symbols[start + delay :][: len(sent)]
        gain = np.vdot(sent, found) / np.vdot(sent, sent)
        step = 2 * np.pi / (len(self.points) if len(self.points) <= 8 else 4)
        turn = gain if any_gain else np.exp(1j * step * np.round(np.angle(gain) / step))
        return np.mean(nearest(self.points, found / turn) != sent)


def make_link(
    rng, points=QAM16, echoes=ECHOES, frames=8, length=1000, training=128, sps=1, payloads=None
):
    sequence = rng.choice(points, training)
    sent = rng.choice(points, (frames, length))
    sent[:, :training] = sequence
    if payloads is not None:
        sent[:, training:] = payloads
    guard = 60
    stream = np.r_[rng.choice(points, guard), sent.ravel(), rng.choice(points, guard)]
    pulse = np.sinc(np.arange(-4 * sps, 4 * sps + 1) / sps) * np.hanning(8 * sps + 1)
    response = signal.upfirdn(pulse, np.asarray(echoes, complex), sps)
    response *= np.sqrt(sps / power(points)) / np.linalg.norm(response)
    samples = signal.upfirdn(response, stream, sps)[: len(stream) * sps]
    starts = (guard + length * np.arange(frames)) * sps + abs(response).argmax()
    return Link(points, sent, sequence, samples, starts, sps)
