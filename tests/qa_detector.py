# SPDX-License-Identifier: GPL-3.0-or-later
"""How well the sequence detector decides."""

import itertools

import harness
import numpy as np
import references
from gnuradio import gr_unittest, robust
from harness import equalize
from impairments import Scene, root_raised_cosine
from scipy import signal
from signals import (
    APSK32,
    ECHOES,
    OTHER_ECHOES,
    QAM16,
    QPSK,
    decibels,
    gaussian,
    impulsive,
    make_link,
    power,
    ring,
    shrimp_noise,
    square_qam,
)


def detect(link, **options):
    result = robust.detect(
        link.samples, link.points, link.training, link.starts, sps=link.sps, **options
    )
    return result.symbols[result.training_starts[0] :], result


def error_rate(link, first_frame=0, **options):
    return link.error_rate(detect(link, **options)[0], first_frame)


class Detector(harness.TestCase):
    def advantage_db(self, link):
        """Fewer symbol errors than the MCCC equalizer makes, with or without feedback."""
        rival = min(link.error_rate(equalize(link, num_feedback_taps=n)[0], 3) for n in (0, 3))
        return decibels(rival / (error_rate(link, 3) + 1e-5))

    def test_agrees_with_an_exhaustive_search(self):
        unknown, training = 5, self.rng.choice(QPSK, 96)
        candidates = np.array(list(itertools.product(QPSK, repeat=unknown)))
        # The next training sequence pins down what follows the unknown symbols.
        sequences = np.c_[
            np.tile(training[-20:], (1024, 1)), candidates, np.tile(training[:20], (1024, 1))
        ]
        agreements = mistakes = 0
        for _ in range(60):
            payload = self.rng.choice(QPSK, unknown)
            sent = np.r_[np.zeros(20), training, payload, training[:31]]
            samples = np.convolve(sent, [0.5, 0.7j, -0.5])[1 : len(sent) + 1]
            samples += impulsive(self.rng, len(sent), 1.6, 18)
            samples[116 + self.rng.integers(unknown, size=2)] += 1.2 * gaussian(self.rng, 2)
            frozen = {"adapt_after_training": False, "track_carrier": False, "effort": 256}
            result = robust.detect(samples, QPSK, training, 20, **frozen)
            window = samples[96 - result.cursor :][: sequences.shape[1]].copy()
            window[:16] = signal.lfilter(result.impulse_response, 1, sequences[0])[:16]
            costs = references.sequence_costs(
                window, sequences, result.impulse_response, result.noise
            )
            best = candidates[costs.argmin()]
            agreements += np.allclose(result.symbols[116:121], best)
            mistakes += not np.allclose(best, payload)
        self.assertGreaterEqual(mistakes, 5, "the cases must be hard enough to matter")
        # 57 on average: the search prunes, and knows the surge before the window.
        self.assertGreaterEqual(agreements, 50)

    def test_outvotes_impulses(self):
        for sps, gsnr_db in ((1, 25), (2, 22)):
            link = make_link(self.rng, frames=12, sps=sps).impulsive(self.rng, 1.5, gsnr_db)
            self.assertGreater(self.advantage_db(link.off_frequency(0.01)), 6, sps)

    def test_learns_runs_of_impulses_and_coloured_noise(self):
        link = make_link(self.rng, frames=14)
        runs = np.repeat(abs(impulsive(self.rng, 4000, 1.5, 24)), 4)[: len(link.samples)]
        noise = signal.lfilter([1], [1, -0.6j], runs * gaussian(self.rng, len(runs)))
        link = link.with_samples(link.samples + noise)
        model = detect(link)[1].noise
        self.assertGreater(model.persistence, 0.15)
        self.assertLess(abs(model.whitening[0] + 0.6j), 0.1)
        self.assertGreater(self.advantage_db(link), 0.7)  # 1.7 dB, with a deviation of 0.3

    def test_a_matched_filter_in_front_costs_little(self):
        scene = Scene(QAM16, 13, np.ones(1), length=8000, sps=2)
        sent, samples, starts = scene.transmit(self.rng)
        filtered = np.convolve(samples, root_raised_cosine(2), "same")
        plain, behind = (
            scene.errors(sent, scene.receive("detector", sent, x, starts).symbols).mean()
            for x in (samples, filtered)
        )
        self.assertLess(behind, 1.25 * plain)

    def test_recorded_shrimp_noise(self):
        noise = shrimp_noise("shrimp_GR01.wav", 0.08)
        link = make_link(self.rng, frames=30)
        self.assertGreater(
            self.advantage_db(link.with_samples(link.samples + noise[: len(link.samples)])), 0.5
        )

    def test_finds_the_channel_and_the_noise(self):
        link = make_link(self.rng, 3 * QAM16, frames=10)
        result = detect(link.with_samples(1e-4 * link.noisy(self.rng, 25).samples))[1]
        expected = np.zeros_like(result.impulse_response)
        expected[result.cursor - 1 :][:4] = 1e-4 / 3 * ECHOES / np.linalg.norm(ECHOES)
        self.assertLess(decibels(power(result.impulse_response - expected) / power(expected)), -33)
        self.assertLess(abs(decibels(result.noise.scale / 1e-8) + 25), 0.7)
        self.assertGreater(result.noise.freedom, 10)
        self.assertFalse(any(result.noise.whitening))
        self.assertLess(detect(link.impulsive(self.rng, 1.3, 25))[1].noise.freedom, 1.5)

    def test_every_constellation_on_a_channel_with_a_null(self):
        for points, snr_db in ((ring(2), 16), (ring(8), 27), (APSK32, 35), (square_qam(8), 38)):
            for sps in (1, 2):
                shape = {"echoes": [0.41, 0.82, 0.41], "frames": 2, "training": 64, "sps": sps}
                # One link of 64-QAM in six has a run of errors.
                links = [make_link(self.rng, points, **shape) for _ in range(5)]
                rates = [error_rate(link.noisy(self.rng, snr_db)) for link in links]
                self.assertLess(sorted(rates)[1], 2e-3, (len(points), sps))

    def test_sixteen_paths_from_64_training_symbols(self):
        for slope, sps in itertools.product((-1, 0, 1), (1, 2)):
            rates = []
            for _ in range(5):
                echoes = gaussian(self.rng, 16) * np.exp(0.12 * slope * np.arange(16))
                link = make_link(self.rng, QPSK, echoes, frames=1, length=500, training=64, sps=sps)
                rates.append(error_rate(link.noisy(self.rng, 22)))
            self.assertLess(sorted(rates)[-2], 5e-3, (slope, sps, rates))

    def test_early_paths_that_a_short_fit_imagines_do_not_stay(self):
        for _ in range(10):
            link = make_link(self.rng, frames=60, length=100, training=32)
            self.assertLessEqual(detect(link.impulsive(self.rng, 1.5, 28))[1].cursor, 2)

    def test_tracks_a_fading_echo_after_one_training(self):
        link = make_link(self.rng, echoes=[1], frames=12).trained_once()
        turning = np.exp(2j * np.pi * 1e-4 * np.arange(len(link.samples)))
        link = link.with_samples(link.samples + 0.6 * turning * np.roll(link.samples, 1))
        symbols, result = detect(link.noisy(self.rng, 26))
        self.assertEqual(link.error_rate(symbols), 0)
        self.assertLess(result.status["memory"], 200)

    def test_bursts_between_gaps_keep_their_last_symbols(self):
        training, sent, pieces = self.rng.choice(QAM16, 64), [], []
        for gap in (300, 0, 40, 7, 500, 0):
            sent.append(np.r_[training, self.rng.choice(QAM16, 150)])
            echoes = (ECHOES, OTHER_ECHOES)[len(sent) % 2] * self.rng.uniform(0.5, 2)
            pieces.append(np.r_[np.zeros(gap), np.convolve(sent[-1], echoes)])
        starts = np.cumsum([len(piece) for piece in pieces]) - 216
        samples = np.concatenate(pieces)
        result = robust.detect(
            samples + 0.01 * gaussian(self.rng, len(samples)), QAM16, training, starts
        )
        np.testing.assert_allclose(
            result.symbols[result.training_starts[:, None] + np.arange(214)], sent, atol=1e-5
        )

    def test_effort_trades_against_errors(self):
        link = make_link(self.rng, echoes=[0.4, -0.5j, 1, 0.4], frames=10).impulsive(
            self.rng, 1.5, 22
        )
        low, middle, high = (error_rate(link, effort=effort) for effort in (2, 6, 64))
        self.assertTrue(low > 1.5 * middle > 1.5 * high, (low, middle, high))


if __name__ == "__main__":
    gr_unittest.main()
