# SPDX-License-Identifier: GPL-3.0-or-later
"""Links between two free-running radios, and the stock chain that would receive them."""

from dataclasses import dataclass, field
from itertools import product

import numpy as np
from gnuradio import digital, robust
from harness import run_chain
from scipy import interpolate, signal
from signals import QAM16, QPSK, as_constellation, gaussian, impulsive, nearest, power, ring

BPSK = np.array([1, -1], complex)
MILD = np.array([1, 0.25j, -0.12 + 0.1j])
TRAINING = 128
FRAME = 2000


def root_raised_cosine(sps, symbols=6, rolloff=0.35):
    t = np.arange(-symbols * sps, symbols * sps + 1) / sps + 1e-8
    top = np.sin(np.pi * t * (1 - rolloff)) + 4 * rolloff * t * np.cos(np.pi * t * (1 + rolloff))
    return top / (np.pi * t * (1 - (4 * rolloff * t) ** 2))


def shaped(symbols, period):
    """Pulses of unit power, of which number k peaks at sample k period."""
    fine = signal.upfirdn(root_raised_cosine(8), symbols, 8)[48:]
    times = np.arange(0, 8 * len(symbols), 8 / period)
    return interpolate.CubicSpline(np.arange(len(fine)), fine)(times)


def with_pattern(rng, points, sent, pattern):
    """Puts unscrambled data in the middle third."""
    part = sent[len(sent) // 3 : 2 * len(sent) // 3]
    inner = points[abs(points).argmin()]
    if pattern == "run":
        part[:] = inner
    elif pattern == "sparse":
        part[rng.random(len(part)) < 0.9] = inner
    elif pattern == "idle":
        part[:] = np.resize(rng.choice(points, rng.choice([2, 4, 8])), len(part))
    return sent


@dataclass(frozen=True)
class Scene:
    """Rates are for each symbol: cycles for the carrier, and radians for its random walk."""

    points: np.ndarray = field(repr=False)
    snr_db: float
    echoes: np.ndarray = field(default_factory=MILD.copy)
    length: int = 12_000
    sps: int = 1
    offset: float = 0
    doppler: float = 0
    step: float = 0
    walk: float = 0
    ppm: float = 0
    level: float = 1
    impulses: bool = False
    pattern: str = "random"
    training: str = "once"
    feedback: int = 0

    def transmit(self, rng):
        """The symbols, their samples, and the samples at which training begins."""
        sent = with_pattern(rng, self.points, rng.choice(self.points, self.length), self.pattern)
        every = {"none": [], "once": [0], "frames": range(0, self.length, FRAME)}[self.training]
        for first in every:
            sent[first : first + TRAINING] = sent[:TRAINING]
        period = self.sps * (1 + 1e-6 * self.ppm)
        samples = signal.lfilter(self.echoes / np.linalg.norm(self.echoes), 1, sent)
        samples = shaped(samples, period) if self.sps > 1 else samples
        t = np.arange(len(samples)) / period
        cycles = rng.random() + self.offset * t + self.doppler * t**2 / 2
        cycles += self.step * np.maximum(t - rng.uniform(0.4, 0.6) * self.length, 0)
        walk = np.cumsum(rng.normal(0, self.walk / np.sqrt(period), len(t)))
        samples = samples * np.exp(2j * np.pi * cycles + 1j * walk)
        samples += np.sqrt(self.sps) * 10 ** (-self.snr_db / 20) * gaussian(rng, len(t))
        if self.impulses:
            samples += impulsive(rng, len(t), 1.5, self.snr_db + 10)
        return sent, self.level * samples, np.round(np.array(every) * period).astype(int)

    def receive(self, name, sent, samples, starts, **options):
        training = sent[:TRAINING] if len(starts) else ()
        if name == "detector":
            return robust.detect(samples, self.points, training, starts, sps=self.sps, **options)
        shape = {"num_taps": 10 * self.sps + 1, "num_feedback_taps": self.feedback, "sps": self.sps}
        return robust.equalize(
            samples, self.points, training, starts, algorithm=name, **shape | options
        )

    def errors(self, sent, symbols):
        """Which symbols are wrong. A blind output is first given its one best delay and turn."""
        if self.training == "none":
            symbols = aligned(self.points, sent, symbols)
        return wrong(self.points, sent, symbols)

    def stock_errors(self, sent, samples):
        """The stock chain's, at its best loop bandwidth and step. It is told the level, the
        first carrier offset, and the delay and turn of its output."""
        t = np.arange(len(samples)) / self.sps
        samples = samples * np.exp(-2j * np.pi * self.offset * t)
        limit = 2.5 * np.quantile(abs(samples), 0.6)
        samples *= np.minimum(1, limit / abs(samples))
        if self.sps > 1:
            samples = np.convolve(samples, root_raised_cosine(self.sps), "same")
        samples /= np.sqrt(power(samples[:2000]))
        if self.sps > 1:
            clock = digital.symbol_sync_cc(digital.TED_GARDNER, self.sps, 0.01, 1.0, 1.0, 0.01, 1)
            samples = np.array(run_chain(samples, clock).data())
        results = []
        for step, bandwidth in product((0, 1e-3), (0.01, 0.03, 0.063)):
            symbols = stock_symbols(self.points, samples, step, bandwidth)
            results.append(wrong(self.points, sent, aligned(self.points, sent, symbols)))
        return min(results, key=np.sum)


def stock_symbols(points, samples, step, bandwidth):
    """Stock CMA from the middle tap, then the Costas loop or the constellation receiver."""
    constellation = as_constellation(points)
    cma = digital.adaptive_algorithm_cma(constellation, step, power(points**2))
    equalizer = digital.linear_equalizer(11, 1, cma.base())
    equalizer.set_taps(np.eye(11)[5].tolist())
    if len(points) <= 4:
        loop = digital.costas_loop_cc(bandwidth, len(points))
        return np.array(run_chain(samples, equalizer, loop).data())
    loop = digital.constellation_receiver_cb(constellation, bandwidth, -1, 1)
    return points[run_chain(samples, equalizer, loop, sink="b").data()]


def wrong(points, sent, symbols):
    padded = np.pad(symbols, (0, max(len(sent) - len(symbols), 0)), constant_values=np.inf)
    return (nearest(points, padded[: len(sent)]) != sent)[:-20]


def aligned(points, sent, symbols, span=slice(2000, 4000)):
    reach = 64
    padded = np.pad(symbols, (reach, reach + max(len(sent) - len(symbols), 0)))
    fits = signal.correlate(padded[span.start : span.stop + 2 * reach], sent[span], "valid")
    delay = abs(fits).argmax()
    step = 2 * np.pi / (len(points) if len(points) <= 8 else 4)
    return padded[delay:] * np.exp(-1j * step * np.round(np.angle(fits[delay]) / step))


def draw_scene(rng):
    """Every impairment at once, each in some scenes and at any strength up to a cheap radio's."""
    # The SNR at which a few percent of the symbols are wrong, and the angle to a wrong decision.
    points, coded_db, margin = (
        (BPSK, 4, np.pi / 2),
        (QPSK, 7, np.pi / 4),
        (ring(8), 12.5, np.pi / 8),
        (QAM16, 14.5, 0.29),
    )[rng.integers(4)]

    def sometimes(most):
        return rng.uniform(-most, most) * (rng.random() < 0.5)

    sps = int(rng.choice([1, 2, 4]))
    return Scene(
        points,
        snr_db=coded_db + 16 * rng.random() ** 2,
        echoes=np.r_[1, 0.25 * rng.random() * gaussian(rng, 3)].round(2),
        sps=sps,
        offset=sometimes(0.04),
        doppler=sometimes(2e-6 * margin),
        step=sometimes(0.004 * margin),
        walk=abs(sometimes(0.03 * margin)),
        ppm=sometimes(500) if sps > 1 else 0,
        level=10 ** rng.uniform(-4, 4),
        impulses=rng.random() < 0.3,
        pattern=rng.choice(["random", "random", "run", "sparse", "idle"]),
        training=rng.choice(["none", "once", "frames"]),
        feedback=int(rng.choice([0, 0, 3])),
    )
