# SPDX-License-Identifier: GPL-3.0-or-later
"""What the blanker leaves of simulated signals, beside the best fixed thresholds."""

import numpy as np
from gnuradio.robust import alpha_stable, scale_for_gsnr
from gnuradio.robust._arrays import Samples
from gnuradio.robust._robust import blank
from gnuradio.robust.experiments.constellations import POINTS

SIZE = 1 << 18


def snr_db(received: Samples, sent: Samples) -> float:
    wanted = sent * (np.vdot(sent, received) / np.vdot(sent, sent))
    return float(20 * np.log10(np.linalg.norm(wanted) / np.linalg.norm(received - wanted)))


def quality() -> None:
    """SNR in dB with nothing, the best clipper, the best blanker and impulse_blanker"""
    rng, t = np.random.default_rng(0), np.arange(SIZE)

    def gaussian(level_db: float) -> Samples:
        return np.asarray(rng.normal(0, 10 ** (level_db / 20) / 2**0.5, 2 * SIZE).view(complex))

    def ringing(length: int) -> Samples:
        since = (t + 5000) % 20_011
        return np.asarray(30 * (since < length) * np.exp(-4 * since / length + 0.7j * t))

    qpsk = rng.choice(POINTS["qpsk"], SIZE)
    ofdm = np.fft.ifft(rng.choice(POINTS["16qam"], (SIZE // 256, 256)), norm="ortho").ravel()
    for name, sent, impulses, max_length in (
        ("OFDM, no impulses", ofdm, 0, 128),
        ("OFDM, 1% impulses at +20 dB", ofdm, (rng.random(SIZE) < 0.01) * gaussian(20), 128),
        ("QPSK, alpha 1.5", qpsk, alpha_stable(SIZE, 1.5, scale_for_gsnr(20, 1.5), seed=0), 128),
        ("QPSK, pulses of 100", qpsk, ringing(100), 128),
        ("QPSK, pulses of 2,000", qpsk, ringing(2000), 2000),
    ):
        received = sent + impulses + gaussian(-30)
        size, limits = np.abs(received), np.geomspace(1, 5, 40)
        figures = (
            snr_db(received, sent),
            max(snr_db(received * np.minimum(1, limit / size), sent) for limit in limits),
            max(snr_db(received * (size < limit), sent) for limit in limits),
            snr_db(blank(received, max_length), sent),
        )
        print(f"  {name:30}", *(f"{figure:6.1f}" for figure in figures))
