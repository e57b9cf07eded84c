# SPDX-License-Identifier: GPL-3.0-or-later
"""Bursts as a receiver hears them, in each modulation that the demodulator takes."""

from dataclasses import dataclass, field

import numpy as np
from gnuradio import robust
from impairments import BPSK, shaped
from scipy import signal
from signals import decibels, gaussian, nearest, power

PAM4 = np.array([-3, -1, 1, 3]) / np.sqrt(5) + 0j


def gmsk(symbols, period, bandwidth_time):
    """A frequency modulator behind a Gaussian filter. The bits are the symbols' changes."""
    t = np.arange(-48, 49) / 16
    shape = np.exp(-2 * (np.pi * bandwidth_time * t) ** 2 / np.log(2))
    frequency = np.convolve(np.repeat((symbols[1:] * symbols[:-1]).real, 16), shape / shape.sum())
    phase = np.cumsum(frequency) * np.pi / 32
    return np.exp(1j * np.interp(np.arange(0, len(phase), 16 / period), range(len(phase)), phase))


@dataclass(frozen=True)
class Burst:
    """Rates are in cycles a symbol, and the SNR is that of the symbols behind a matched filter."""

    points: np.ndarray = field(repr=False, default_factory=BPSK.copy)
    snr_db: float = 15
    modulation: str = "linear"
    kind: str = "iq"  # or "audio", or "levels"
    sps: float = 4.3
    length: int = 3000
    ppm: float = 3000
    offset: float = 0.3
    drift: float = 0
    step: float = 0
    echo: complex = 0
    training: int = 0

    @property
    def carrier(self):
        return 0.25 if self.kind == "audio" else 0

    def modulate(self, sent, period):
        if self.modulation == "msk":
            return gmsk(sent, period, 0.4)
        if self.modulation == "pi/4":
            sent = sent * np.exp(1j * np.pi / 4 * np.arange(len(sent)))
        sent = np.pad(np.convolve(sent, [1, self.echo]) / np.hypot(1, abs(self.echo)), 6)
        if self.modulation == "oqpsk":
            fine = shaped(sent, 16)
            fine = fine.real + 1j * np.roll(fine.imag, 8)
            return np.interp(np.arange(0, len(fine), 16 / period), range(len(fine)), fine)
        return shaped(sent, period)

    def transmit(self, rng):
        """The symbols, and their samples between two stretches of noise."""
        sent = rng.choice(self.points, self.length)
        gaps = (rng.uniform(300, 900, 2) * self.sps).astype(int)
        samples = np.pad(self.modulate(sent, self.sps * (1 + 1e-6 * self.ppm)), gaps)
        t = (np.arange(len(samples)) - len(samples) / 2) / self.sps
        noise = np.sqrt(self.sps) * 10 ** (-self.snr_db / 20) * gaussian(rng, len(t))
        if self.kind == "levels":
            return sent, samples.real + np.sqrt(2) * noise.real + 0.5 * np.sin(t / 2000) + 2
        cycles = self.offset * t + self.drift * t**2 / 2 + self.step * np.maximum(t, 0)
        samples = samples * np.exp(
            2j * np.pi * (cycles + self.carrier * self.sps * t + rng.random())
        )
        return sent, samples.real + noise.real / np.sqrt(
            2
        ) if self.kind == "audio" else samples + noise

    def receive(self, sent, samples, **options):
        known = sent[: self.training]
        return robust.demodulate(
            samples,
            self.sps,
            self.points,
            self.carrier,
            known,
            modulation=self.modulation,
            **options,
        )

    def align(self, sent, symbols):
        """The symbols that belong to the sent ones, at their one best turn."""
        choices = [symbols]
        if self.modulation == "oqpsk":  # Either axis may come first.
            choices.append(symbols.imag[:-1] - 1j * symbols.real[1:])
        fits = [signal.correlate(choice, sent, "valid") for choice in choices]
        choice, fit = max(zip(choices, fits, strict=True), key=lambda pair: abs(pair[1]).max())
        first, step = abs(fit).argmax(), 2 * np.pi / (8 if len(self.points) == 8 else 4)
        turn = np.exp(-1j * step * np.round(np.angle(fit[first]) / step))
        return turn * choice[first : first + len(sent)]

    def loss_db(self, sent, symbols):
        """From the ideal receiver's EVM. Real symbols escape half of a carrier's noise."""
        is_halved = self.kind != "levels" and not self.points.imag.any()
        error = power((self.align(sent, symbols) - sent)[2:-2])
        return decibels(error * (2 if is_halved else 1)) + self.snr_db

    def errors(self, sent, symbols):
        return np.sum((nearest(self.points, self.align(sent, symbols)) != sent)[2:-2])
