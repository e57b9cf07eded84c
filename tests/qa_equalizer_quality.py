# SPDX-License-Identifier: GPL-3.0-or-later
"""On their defaults, the equalizers come close to the best that their taps allow."""

from dataclasses import replace

import harness
import numpy as np
import references
from gnuradio import gr_unittest, robust
from harness import EQUALIZERS, equalize
from signals import (
    APSK32,
    ECHOES,
    OTHER_ECHOES,
    QAM16,
    QPSK,
    decibels,
    make_link,
    nearest,
    power,
    recording,
    ring,
    square_qam,
)


def rotating_echo(link, cycles_per_symbol):
    turning = np.exp(2j * np.pi * cycles_per_symbol * np.arange(len(link.samples)))
    return link.with_samples(link.samples + 0.5 * turning * np.roll(link.samples, 1))


class Quality(harness.TestCase):
    def loss_db(self, link, algorithm="mccc", num_taps=21, **options):
        symbols, result = equalize(link, algorithm, num_taps=num_taps, **options)
        best = references.least_squares_evm_db(link, num_taps, result.decision_delay)
        return link.evm_db(symbols, len(link.frames) // 2) - best

    def test_gaussian_noise(self):
        link = make_link(self.rng, frames=16).noisy(self.rng, 22)
        for algorithm in EQUALIZERS:
            self.assertLess(self.loss_db(link, algorithm), 0.3, algorithm)

    def test_any_constellation_at_its_own_scale_and_no_floor_from_the_clipper(self):
        pam4, on_off = np.array([-3, -1, 1, 3]), np.array([0, 1])
        for points in (ring(2), 1e-3 * ring(8), pam4, on_off, 50 * APSK32, square_qam(16)):
            link = make_link(self.rng, points, frames=12).noisy(self.rng, 40)
            self.assertLess(self.loss_db(link, num_taps=31), 1, points[:2])

    def test_on_off_keying_with_more_zeros_than_ones_in_its_training(self):
        link = make_link(self.rng, np.array([0, 0, 1]), frames=2).noisy(self.rng, 30)
        link = replace(link, points=np.array([0, 1]))
        self.assertEqual(link.error_rate(equalize(link)[0]), 0)

    def test_every_number_of_samples_a_symbol(self):
        for sps in range(2, 9):
            link = make_link(self.rng, frames=12, training=256, sps=sps).noisy(self.rng, 22)
            self.assertLess(self.loss_db(link, num_taps=9 * sps + 1), 0.7, sps)

    def test_the_input_level_changes_nothing(self):
        link = make_link(self.rng).noisy(self.rng, 25)
        plain, _ = equalize(link)
        for gain in (1e-10, 1e10):
            scaled, _ = equalize(link.with_samples(gain * link.samples))
            self.assertLess(decibels(power(scaled - plain)), -45)

    def errors_over_clean_taps_db(self):
        """With the clipper and without it."""
        clean = make_link(self.rng, frames=25)
        link = clean.impulsive(self.rng, 1.2, 24).trained_once()
        sent = link.frames.ravel()
        quiet, hit = (
            references.regressors(x.samples, x.starts[0], len(sent), 21, 10) for x in (clean, link)
        )
        genie = link.error_rate(hit @ np.linalg.lstsq(quiet, sent, rcond=None)[0], 5)
        outputs = (equalize(link, clip_impulses=clip)[0] for clip in (True, False))
        return [decibels(link.error_rate(symbols, 5) / genie) for symbols in outputs]

    def test_impulses_cost_no_more_than_with_taps_from_a_clean_link(self):
        """Of three links: with no clipper, an impulse spoils one training sequence in 40."""
        median = np.median([self.errors_over_clean_taps_db() for _ in range(3)], axis=0)
        np.testing.assert_array_less(median, [-0.5, 0.5])

    def test_correntropy_protects_a_fit_that_least_squares_loses(self):
        link = make_link(self.rng, frames=1, training=200).noisy(self.rng, 35)
        link.samples[link.starts[0] + 100] += 3
        options = {"adapt_after_training": False, "clip_impulses": False, "num_taps": 11}
        mccc, crls = (link.evm_db(equalize(link, name, **options)[0]) for name in ("mccc", "crls"))
        self.assertLess(mccc, crls - 3)

    def test_carrier_offsets_are_found_and_reported(self):
        link = make_link(self.rng, frames=2, training=64, sps=2).noisy(self.rng, 25)
        for offset in (-0.024, 1e-3, 7e-3):
            for algorithm in EQUALIZERS:
                symbols, result = equalize(link.off_frequency(offset), algorithm)
                self.assertLess(link.evm_db(symbols), -19)
                self.assertLess(abs(result.status["carrier_offset"] - offset), 5e-5)

    def test_phase_noise_is_followed(self):
        link = make_link(self.rng, frames=30).noisy(self.rng, 25)
        wander = np.exp(1j * np.cumsum(self.rng.normal(0, 0.005, len(link.samples))))
        symbols, _ = equalize(link.with_samples(link.samples * wander))
        self.assertLess(link.evm_db(symbols, 2), link.evm_db(equalize(link)[0], 2) + 2)

    def test_training_shorter_than_the_filter(self):
        bursts = [make_link(self.rng, QPSK, frames=1, length=300, training=16) for _ in range(20)]
        bursts = [burst.noisy(self.rng, 20).off_frequency(1e-3) for burst in bursts]
        self.assertLess(max(burst.evm_db(equalize(burst)[0]) for burst in bursts), -14)

    def test_the_delay_moves_to_where_the_taps_are_needed(self):
        for echoes, delays in (([1, 0.6j], (0, 1)), ([0.6j, 1], (4, 5, 6))):
            link = make_link(self.rng, echoes=echoes, frames=3).noisy(self.rng, 40)
            symbols, result = equalize(link, num_taps=7)
            self.assertIn(result.decision_delay, delays)
            self.assertLess(link.evm_db(symbols), references.least_squares_evm_db(link, 7, 3) - 4)

    def test_memory_is_long_when_still_and_short_when_fading(self):
        still = make_link(self.rng, echoes=[1], frames=20)
        self.assertGreater(equalize(still.noisy(self.rng, 28))[1].status["memory"], 1000)
        fading = rotating_echo(still, 2e-4).noisy(self.rng, 28)
        for options in ({}, {"num_taps": 11, "num_feedback_taps": 3}):
            symbols, result = equalize(fading, **options)
            self.assertLess(result.status["memory"], 100)
            self.assertLess(fading.evm_db(symbols), -20)

    def test_feedback_opens_a_channel_with_a_null(self):
        link = make_link(self.rng, QPSK, [0.45, 0.8, 0.35]).noisy(self.rng, 25)
        linear = link.evm_db(equalize(link)[0], 4)
        for algorithm in EQUALIZERS:
            for adapt in (True, False):
                options = {"num_taps": 15, "num_feedback_taps": 4, "adapt_after_training": adapt}
                self.assertLess(link.evm_db(equalize(link, algorithm, **options)[0], 4), linear - 4)

    def test_feedback_decisions_are_those_of_a_serial_loop(self):
        link = make_link(self.rng, APSK32, [1, 0.9j, -0.5], frames=1).noisy(self.rng, 19)
        samples = link.samples[link.starts[0] - 70 :][:600] * np.sqrt(2.06 * power(APSK32))
        taps = np.array([1, -0.9j, 0.5])
        # A vanishing textbook step holds the taps and the gain still.
        options = {"num_taps": 1, "num_feedback_taps": 2, "taps": taps, "step_size": 1e-30}
        options |= dict.fromkeys(("adapt_after_training", "track_carrier", "clip_impulses"), False)
        symbols = robust.equalize(samples, APSK32, algorithm="clms", **options).symbols
        expected, past = [], [0, 0]
        for sample in samples:
            expected.append(taps @ [sample, *past])
            past = [nearest(APSK32, expected[-1]), past[0]]
        self.assertLess(decibels(power(symbols - expected)), -100)

    def test_a_new_channel_restarts_at_the_next_training(self):
        before, after = (
            make_link(np.random.default_rng(1), echoes=echoes) for echoes in (ECHOES, OTHER_ECHOES)
        )
        link = before.with_samples(np.r_[before.samples[:4700], after.samples[4700:]])
        for algorithm in EQUALIZERS:
            symbols, result = equalize(link.noisy(self.rng, 28), algorithm)
            self.assertLess(link.evm_db(symbols, 5), -22)
            self.assertEqual(result.status["restarts"], 2)

    def test_an_open_eye_needs_no_training(self):
        link = make_link(self.rng, QPSK, [1, 0.2 + 0.2j]).noisy(self.rng, 25)
        for algorithm in EQUALIZERS:
            result = robust.equalize(1e-3 * link.samples, QPSK, algorithm=algorithm)
            self.assertLess(link.evm_db(result.symbols[link.starts[0] :], 4), -22)

    def test_wrong_decisions_do_not_spoil_the_taps_of_a_noisy_link(self):
        """Of three links: where half of the decisions are wrong, the carrier can wander off."""
        links = (make_link(self.rng, QAM16, frames=30).noisy(self.rng, 8) for _ in range(3))
        self.assertLess(np.median([self.loss_db(link) for link in links]), 1)

    def test_recorded_usrp_capture_has_no_error(self):
        capture = np.fromfile(recording("usrp_qpsk.sigmf-data"), np.complex64)
        sent = np.load(recording("usrp_qpsk_symbols.npy"))[:4990]
        link = replace(
            make_link(self.rng, sps=4),
            points=np.unique(sent),
            frames=sent[None],
            training=sent[:128],
            samples=capture[:100_000].reshape(-1, 5).mean(1),
            starts=[2],
        )
        for algorithm in EQUALIZERS:
            self.assertEqual(link.error_rate(harness.receive(algorithm, link)[0]), 0)


if __name__ == "__main__":
    gr_unittest.main()
