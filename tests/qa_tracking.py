# SPDX-License-Identifier: GPL-3.0-or-later
"""What two free-running radios and unscrambled data do to a link, one thing at a time."""

from dataclasses import replace
from itertools import product

import harness
import numpy as np
from gnuradio import gr_unittest, robust
from harness import EQUALIZERS, data_of, run, source_of, tag_offsets
from impairments import BPSK, MILD, TRAINING, Scene, shaped, wrong
from signals import ECHOES, QAM16, QPSK, as_constellation, decibels, gaussian, power, ring

RECEIVERS = (*EQUALIZERS, "detector")


class Tracking(harness.SeededTestCase):
    def outcomes(self, scene, names=RECEIVERS, **options):
        """For each receiver, the symbols that were sent and its result."""
        sent, samples, starts = scene.transmit(self.rng)
        return [(sent, scene.receive(name, sent, samples, starts, **options)) for name in names]

    def assert_holds(self, scene, names=RECEIVERS):
        """These links have no errors from noise. A slip would spoil all that follows it."""
        for name, (sent, result) in zip(names, self.outcomes(scene, names), strict=True):
            self.assertLess(scene.errors(sent, result.symbols).mean(), 3e-3, (name, scene))
            self.assertTrue(result.status["locked"], (name, scene))


class Carrier(Tracking):
    def test_phase_noise_doppler_and_steps(self):
        for scene in (
            Scene(QAM16, 30, walk=0.015),
            Scene(QPSK, 22, walk=0.03, sps=2),
            Scene(QAM16, 28, doppler=1e-6),
            Scene(BPSK, 15, length=6000, doppler=2e-5, offset=-0.04),
            Scene(BPSK, 16, step=0.02),
            Scene(ring(8), 26, step=-0.002, sps=2),
        ):
            self.assert_holds(scene)

    def test_impulses_do_not_turn_a_still_carrier(self):
        scene = Scene(ring(8), 21, ECHOES, length=8000, offset=0.008, impulses=True)
        runs = [self.outcomes(scene, ["mccc"])[0] for _ in range(40)]
        slipped = sum(scene.errors(sent, out.symbols)[-500:].mean() > 0.3 for sent, out in runs)
        self.assertLessEqual(slipped, 2)

    def test_offsets_up_to_the_stated_range_are_found(self):
        for offset, training in product((-0.049, 0.031), ("once", "none")):
            scene = Scene(QAM16, 26, length=5000, offset=offset, training=training)
            self.assert_holds(scene, RECEIVERS if training == "once" else EQUALIZERS)

    def test_the_loop_widens_only_when_it_has_to(self):
        for walk, (low, high) in ((0, (0, 0.006)), (0.02, (0.03, 0.2))):
            for _, result in self.outcomes(Scene(QPSK, 25, walk=walk)):
                self.assertTrue(low < result.status["carrier_bandwidth"] < high, result.status)

    def test_a_given_bandwidth_is_kept(self):
        scene = Scene(QPSK, 25, walk=0.03)
        for sent, result in self.outcomes(scene, carrier_bandwidth=0.0625):
            self.assertEqual(result.status["carrier_bandwidth"], 0.0625)
            self.assertEqual(scene.errors(sent, result.symbols).sum(), 0)
        with self.assertRaisesRegex(ValueError, "carrier_bandwidth.*0.2"):
            robust.equalize(QPSK, QPSK, carrier_bandwidth=0.3)

    def test_false_tags_and_an_offset_cost_nothing_at_coded_levels(self):
        for scene in (Scene(QAM16, 15, training="frames"), Scene(QPSK, 7, training="frames")):
            sent, samples, starts = scene.transmit(self.rng)
            turned = samples * np.exp(2j * np.pi * 3e-3 * np.arange(len(samples)))
            with_false_tags = np.sort(np.r_[starts, starts + 700])
            for name in RECEIVERS:
                plain, troubled = (
                    scene.errors(sent, scene.receive(name, sent, *given).symbols).mean()
                    for given in ((samples, starts), (turned, with_false_tags))
                )
                self.assertLess(troubled, 1.25 * plain, name)


class Clock(Tracking):
    def test_drift_costs_no_symbol_and_is_reported(self):
        for sps, ppm, training in ((2, 500, "once"), (2, -60, "none"), (5, -500, "none")):
            scene = Scene(QAM16, 26, length=40_000, sps=sps, ppm=ppm, training=training)
            names = RECEIVERS if training == "once" else EQUALIZERS
            for sent, result in self.outcomes(scene, names):
                self.assertLess(scene.errors(sent, result.symbols)[2000:].mean(), 1e-4)
                self.assertLess(abs(result.status["clock_error_ppm"] - ppm), 10)
                self.assertLess(abs(len(result.symbols) - len(sent)), 3)

    def test_tags_stay_on_their_symbols(self):
        scene = Scene(QPSK, 25, np.ones(1), length=20_000, sps=2, ppm=-450)
        sent, samples, starts = scene.transmit(self.rng)
        symbols = np.arange(3000, 20_000, 1111)
        tags = [(round(2 * (1 - 450e-6) * symbol), "other") for symbol in symbols]
        shared = (2, as_constellation(QPSK), sent[:TRAINING].tolist())
        for block in (robust.mccc_equalizer(21, *shared), robust.sequence_detector(*shared)):
            sink = run(source_of(samples, starts, tags), block)
            self.assertEqual(scene.errors(sent, data_of(sink)).sum(), 0)
            self.assertEqual(tag_offsets(sink, "other"), symbols.tolist())


class Data(Tracking):
    def test_runs_idle_patterns_and_sparse_files(self):
        for pattern, sps in product(("run", "idle", "sparse"), (1, 2)):
            self.assert_holds(Scene(QAM16, 28, sps=sps, offset=0.004, pattern=pattern))

    def test_the_echoes_behind_a_plain_preamble_are_learnt_from_the_data(self):
        corner = QAM16[0]
        for period, length, sps, echoes in product(
            ([corner], [corner, -corner]), (64, 300), (1, 2), (MILD, ECHOES)
        ):
            preamble = np.resize(period, length)
            sent = np.r_[preamble, self.rng.choice(QAM16, 2000)]
            samples = np.convolve(np.pad(sent, (50, 0)), echoes)[abs(echoes).argmax() :]
            samples = shaped(samples, sps) if sps > 1 else samples
            cycles = self.rng.random() + 0.003 * np.arange(len(samples)) / sps
            samples = samples * np.exp(2j * np.pi * cycles) + 0.04 * gaussian(self.rng, len(cycles))
            given = (samples, QAM16, preamble, 50 * sps)
            for result in (
                robust.equalize(*given, sps=sps, num_taps=14 * sps + 1),
                robust.detect(*given, sps=sps),
            ):
                errors = wrong(QAM16, sent, result.symbols[result.training_starts[0] :])
                self.assertLess(errors[length:].mean(), 0.01, (period, length, sps, echoes))


class Status(Tracking):
    def test_noise_is_never_a_lock(self):
        for points, sps in product((BPSK, QPSK, ring(8), QAM16), (1, 2)):
            scene = Scene(points, 28, ECHOES, length=3000, sps=sps)
            sent, samples, starts = scene.transmit(self.rng)
            samples = np.r_[samples, gaussian(self.rng, 30_000 * sps)]
            for name, tags in (("mccc", starts), ("mccc", ()), ("detector", starts)):
                status = scene.receive(name, sent, samples, tags).status
                self.assertFalse(status["locked"], (name, scene))
                self.assertEqual(status["slips"], 0, (name, scene))

    def test_a_static_crash_costs_little_more_than_its_own_symbols(self):
        scene = Scene(QAM16, 28, ECHOES, length=4000, offset=0.002)
        for start, (length, amplitude) in product((400, 2000), ((40, 30), (300, 3), (700, 1))):
            sent, samples, starts = scene.transmit(self.rng)
            samples[start : start + length] += amplitude * gaussian(self.rng, length)
            for name in ("mccc", "detector"):
                result = scene.receive(name, sent, samples, starts)
                # After a long one the phase may be a quarter turn off, which counts as a slip.
                turns = 1j ** np.arange(4 if length > 500 and result.status["slips"] else 1)
                errors = (scene.errors(sent, turn * result.symbols) for turn in turns)
                self.assertLess(
                    min(e[start + length + 150 :].mean() for e in errors), 0.01, (name, length)
                )

    def test_a_possible_slip_is_counted_and_tagged(self):
        scene = Scene(QPSK, 22, length=5000, training="none")
        first, second = (scene.transmit(self.rng)[1] for _ in range(2))
        samples = np.r_[first, 0.01 * gaussian(self.rng, 2000), second]
        result = robust.equalize(samples, QPSK)
        self.assertEqual(result.status["slips"], 1)
        self.assertTrue(6900 < result.slips[0] < 7500, result.slips)
        sink = run(source_of(samples), robust.mccc_equalizer(15, 1, as_constellation(QPSK)))
        self.assertEqual(tag_offsets(sink, "slip"), list(result.slips))

    def test_tracking_adds_little_noise_to_a_still_link(self):
        scene = Scene(QAM16, 24, np.ones(1), length=30_000)
        for sps in (1, 2):
            for sent, result in self.outcomes(replace(scene, sps=sps), EQUALIZERS):
                error = (result.symbols[: len(sent)] - sent)[10_000:-20]
                # The taps' own noise is 0.1 to 0.8 dB.
                self.assertLess(decibels(power(error)), -24 + 1)


if __name__ == "__main__":
    gr_unittest.main()
