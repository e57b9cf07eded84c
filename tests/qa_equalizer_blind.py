# SPDX-License-Identifier: GPL-3.0-or-later
"""The equalizers with no training sequence."""

import harness
import numpy as np
from gnuradio import digital, gr_unittest, robust
from harness import EQUALIZERS, data_of, run, source_of
from signals import APSK32, QAM16, QPSK, as_constellation, gaussian, make_link, nearest, power, ring

CLOSED_EYE = np.array([0.3 - 0.2j, 1, -0.45 + 0.4j, 0.3j, 0.15])
OTHER_CLOSED_EYE = np.array([0.5j, 0.2, -1j, 0.4 + 0.3j])


def blindly(link, **options):
    options = {"num_taps": 21 * link.sps, "sps": link.sps} | options
    return robust.equalize(link.samples, link.points, **options)


def stock_cma_outputs(link):
    """At each step size, behind a clipper, and from the middle tap as ours starts."""
    modulus, magnitude = power(link.points**2) / power(link.points), abs(link.samples)
    clipped = link.samples * np.minimum(1, 2.2 * np.median(magnitude) / magnitude)
    for step in (1e-4, 3e-4, 1e-3, 3e-3, 1e-2):
        cma = digital.adaptive_algorithm_cma(as_constellation(link.points), step, modulus)
        block = digital.linear_equalizer(21, 1, cma.base())
        block.set_taps(np.eye(21)[10].tolist())
        yield data_of(run(source_of(clipped), block))


def early_and_late(link, symbols, any_gain=False):
    """Symbol error rates. CMA cannot find the phase, so it is given the best gain."""
    spans = ((0, 2000), (20_000, None))
    return np.array([link.blind_error_rate(symbols, *span, any_gain) for span in spans])


class Blind(harness.TestCase):
    def link(self, points, echoes=CLOSED_EYE, length=8000, **options):
        return make_link(self.rng, points, echoes, frames=1, length=length, **options)

    def test_opens_a_closed_eye_from_the_first_symbols(self):
        for points, gsnr_db in (
            (ring(2), 14),
            (QPSK, 20),
            (ring(8), 25),
            (QAM16, 26),
            (APSK32, 33),
        ):
            for sps, feedback in ((1, 0), (2, 0), (1, 4)):
                link = self.link(points, sps=sps).off_frequency(0.008)
                link = link.impulsive(self.rng, 1.5, gsnr_db)
                symbols = blindly(link, num_feedback_taps=feedback).symbols
                trained, _ = harness.equalize(link, num_taps=21 * sps, num_feedback_taps=feedback)
                limit = link.error_rate(trained)
                with self.subTest(points=len(points), sps=sps, feedback=feedback):
                    self.assertLess(link.blind_error_rate(symbols, 0, 1000), 2 * limit + 0.01)
                    self.assertLess(link.blind_error_rate(symbols, 1000), 1.5 * limit + 0.001)

    def test_beats_stock_cma_at_its_best_step(self):
        for points, gsnr_db in ((QPSK, 20), (QAM16, 26)):
            link = self.link(points, length=30_000).impulsive(self.rng, 1.5, gsnr_db)
            stock = np.min([early_and_late(link, y, True) for y in stock_cma_outputs(link)], axis=0)
            for algorithm in EQUALIZERS:
                ours = early_and_late(link, blindly(link, algorithm=algorithm).symbols)
                print(f"{len(points)} points: {algorithm} {ours.round(4)}, CMA {stock.round(4)}")
                np.testing.assert_array_less(ours, stock * [0.7, 1.1])

    def test_falls_back_when_lock_is_lost(self):
        for gap in (np.zeros(0), np.zeros(3000), 0.05 * gaussian(self.rng, 40_000)):
            first = self.link(QAM16).impulsive(self.rng, 1.5, 28)
            second = (
                self.link(QAM16, OTHER_CLOSED_EYE).off_frequency(-0.01).impulsive(self.rng, 1.5, 28)
            )
            before = np.r_[first.samples, gap]
            result = robust.equalize(np.r_[before, 3 * second.samples], QAM16, num_taps=21)
            limit = 1.5 * second.error_rate(harness.equalize(second)[0]) + 0.002
            self.assertLess(second.blind_error_rate(result.symbols[len(before) :], 1000), limit)
            self.assertTrue(result.status["locked"])

    def test_a_noisy_link_does_not_slip(self):
        link = self.link(QPSK, length=100_000).noisy(self.rng, 9)
        self.assertLess(link.blind_error_rate(blindly(link).symbols, 2000), 0.08)

    def test_feedback_taps_never_lock_onto_their_own_decisions(self):
        link = self.link(ring(2)).noisy(self.rng, 20)
        oscillator = np.r_[np.eye(21)[10] * 1e-3, 0, -1]
        result = blindly(link, num_feedback_taps=2, taps=oscillator)
        self.assertEqual(link.blind_error_rate(result.symbols, 2000), 0)
        self.assertEqual(result.status["divergences"], 1)

    def test_the_block_gives_the_arrays_bits_at_any_buffer_size(self):
        link = self.link(QAM16, length=3000).impulsive(self.rng, 1.5, 26)
        samples = np.r_[link.samples, np.zeros(700), link.samples[::-1]]
        expected = robust.equalize(samples, QAM16, num_taps=21).symbols
        for chunk in (None, 37):
            block = robust.mccc_equalizer(21, 1, as_constellation(QAM16))
            self.assert_same(data_of(run(source_of(samples), block, chunk)), expected)

    def test_given_taps_that_work_are_kept(self):
        link = self.link(QAM16).noisy(self.rng, 30)
        trained = harness.equalize(link)[1]
        result = blindly(link, taps=trained.taps, decision_delay=trained.decision_delay)
        self.assertEqual(result.status["restarts"], 0)
        self.assert_same(
            nearest(QAM16, result.symbols[200:8000]), nearest(QAM16, trained.symbols[200:8000])
        )


if __name__ == "__main__":
    gr_unittest.main()
