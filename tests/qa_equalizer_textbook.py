# SPDX-License-Identifier: GPL-3.0-or-later
"""With a fixed step or forgetting factor, each equalizer is its textbook recursion."""

import harness
import numpy as np
import references
from gnuradio import gr_unittest
from harness import equalize, receive
from signals import QPSK, decibels, make_link, power, square_qam

PLAIN = {"track_carrier": False, "clip_impulses": False}


class Textbook(harness.TestCase):
    def check(self, name, make_update, **options):
        for sps, feedback in ((1, 0), (2, 0), (1, 3)):
            link = make_link(self.rng, square_qam(4), frames=1, length=900, training=600, sps=sps)
            link = link.impulsive(self.rng, 1.7, 32)
            link = link.with_samples(2 * link.samples)
            shape = {"num_taps": 9, "num_feedback_taps": feedback, "decision_delay": 5}
            # The feedback taps start on zeros only at the start of the stream.
            start = link.starts[0]
            samples = np.r_[link.samples[start:][: 900 * sps], np.zeros(9)]
            rows = references.regressors(samples, 0, 900, 9, 5, sps)
            expected, taps = references.textbook_equalizer(
                rows, link.points, link.training, feedback, make_update()
            )
            block = harness.make_receiver(name, link, **shape, **PLAIN, **options)
            sink = harness.run(harness.source_of(samples[: 900 * sps], [0]), block)
            self.assertLess(decibels(power(harness.data_of(sink) - expected) / 10), -80)
            self.assertLess(decibels(power(block.taps() - taps) / power(taps)), -80)

    def test_clms(self):
        self.check("clms", lambda: references.clms(0.004), step_size=0.004)

    def test_lad(self):
        self.check("lad", lambda: references.lad(0.001), step_size=0.001)

    def test_crls(self):
        self.check("crls", lambda: references.weighted_rls(0.99, 9), forgetting_factor=0.99)

    def test_mccc(self):
        options = {"forgetting_factor": 0.99, "kernel_width": 2}
        self.check("mccc", lambda: references.weighted_rls(0.99, 9, 2), **options)

    def test_rls_survives_what_winds_up_its_inverse(self):
        link = make_link(self.rng, QPSK, frames=30).noisy(self.rng, 25)
        for stress in (0, np.exp(0.3j * np.arange(20_000))):
            link.samples[3500:23_500] = stress
            for name in ("mccc", "crls"):
                symbols, _ = equalize(link, name, num_taps=11, forgetting_factor=0.98)
                self.assertTrue(np.isfinite(symbols).all())
                self.assertLess(link.evm_db(symbols, 26), -18)

    def test_a_step_that_is_too_long_is_counted_and_stays_finite(self):
        symbols, block = receive("clms", make_link(self.rng), step_size=10)
        self.assertTrue(np.isfinite(symbols).all() and np.isfinite(block.taps()).all())
        self.assertEqual(block.status()["divergences"], 8)


if __name__ == "__main__":
    gr_unittest.main()
