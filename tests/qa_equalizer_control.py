# SPDX-License-Identifier: GPL-3.0-or-later
"""Parameters, setters and taps of the equalizers."""

import threading
import time

import harness
import numpy as np
from gnuradio import blocks, digital, gr, gr_unittest, robust
from harness import EQUALIZERS, data_of, equalize, make_receiver, run, source_of, wait_until
from signals import QAM16, QPSK, as_constellation, make_link


class Control(harness.TestCase):
    def test_bad_parameters_fail_at_once_with_name_and_range(self):
        link = make_link(self.rng)
        two_dimensional = digital.constellation_calcdist(list(QPSK), [], 1, 2).base()
        for name, options, message in (
            ("mccc", {"num_taps": 0}, "num_taps must be from 1 to 256, not 0"),
            ("mccc", {"num_taps": 2**31 - 1}, "num_taps must be from 1 to 256"),
            ("crls", {"num_feedback_taps": -1}, "num_feedback_taps must be from 0 to 64"),
            ("clms", {"sps": 9}, "sps must be from 1 to 8"),
            ("lad", {"constellation": None}, "constellation must be a constellation object"),
            ("lad", {"constellation": two_dimensional}, "dimensionality must be 1"),
            ("lad", {"constellation": as_constellation([1, 1, -1])}, "repeated points"),
            ("mccc", {"training_sequence": [1, np.nan]}, "training_sequence must be finite"),
            ("mccc", {"decision_delay": 21}, "decision_delay must be from -1 to 20"),
            ("mccc", {"kernel_width": -1}, "kernel_width must be from 0 to"),
            ("mccc", {"status_interval": -1}, "status_interval must be 0 or more"),
            ("crls", {"forgetting_factor": 1.1}, "forgetting_factor must be from 0 to 1"),
            ("clms", {"step_size": np.nan}, "step_size must be from 0 to"),
        ):
            with self.assertRaisesRegex(ValueError, message):
                make_receiver(name, link, **options)

    def test_a_refused_setter_changes_nothing(self):
        block = make_receiver("mccc", make_link(self.rng), kernel_width=0.5)
        taps = block.taps()
        for call, value in (
            (block.set_kernel_width, -1),
            (block.set_taps, [1]),
            (block.set_taps, [np.inf] * 21),
        ):
            with self.assertRaisesRegex(ValueError, "must be"):
                call(value)
        self.assertEqual((block.kernel_width(), block.taps()), (0.5, taps))

    def test_the_array_function_names_bad_arguments(self):
        good = {"samples": np.ones(50), "constellation": QPSK, "training_sequence": QPSK}
        for options, message in (
            ({"samples": np.ones((2, 25))}, "samples must be 1-dimensional"),
            ({"samples": ["1"]}, "samples must hold numbers"),
            ({"training_starts": [50]}, "indices into the 50 samples"),
            ({"training_starts": [9, 3]}, "ascending"),
            ({"training_starts": [1.5]}, "integers"),
            ({"training_starts": []}, "never be used"),
            ({"training_starts": 0, "training_sequence": []}, "need a training_sequence"),
            ({"algorithm": "rls"}, "algorithm must be mccc, crls, clms or lad"),
            ({"step_size": 0.1}, "step_size must be 0 for this algorithm"),
        ):
            with self.assertRaisesRegex((TypeError, ValueError), message):
                robust.equalize(**good | options)

    def test_saved_taps_work_in_a_new_equalizer_with_no_training(self):
        link = make_link(self.rng, 3 * QAM16, sps=2).noisy(self.rng, 30)
        link = link.with_samples(1e-3 * link.samples[link.starts[0] % 2 :])
        first = link.starts[0] // 2
        saved = robust.equalize(
            link.samples,
            link.points,
            link.training,
            2 * first,
            sps=2,
            num_taps=21,
            num_feedback_taps=2,
        )
        for name in EQUALIZERS:
            block = make_receiver(
                name, link, num_feedback_taps=2, decision_delay=saved.decision_delay
            )
            block.set_taps(saved.taps)
            np.testing.assert_allclose(block.taps(), saved.taps, rtol=1e-5)
            self.assertLess(link.evm_db(data_of(run(source_of(link.samples), block))[first:]), -24)

    def test_a_new_delay_moves_the_taps_with_it(self):
        block = robust.crls_equalizer(4, 1, as_constellation(QPSK), decision_delay=1)
        block.set_taps([1, 2, 3, 4])
        block.set_decision_delay(2)
        np.testing.assert_allclose(block.taps(), [0, 1, 2, 3], rtol=1e-6)

    def test_frozen_taps_keep_their_shape(self):
        link = make_link(self.rng).noisy(self.rng, 25).trained_once()
        early, late = (
            equalize(link.with_samples(link.samples[:size]), adapt_after_training=False)[1].taps
            for size in (1000, 8000)
        )
        np.testing.assert_allclose(late / late[10], early / early[10], atol=1e-4)

    def test_setters_and_reset_are_safe_while_running(self):
        link = make_link(self.rng, frames=4).noisy(self.rng, 30)
        block, graph = make_receiver("mccc", link), gr.top_block()
        graph.connect(source_of(link.samples, link.starts, repeat=True), block, blocks.null_sink(8))
        graph.start()
        for turn in range(60):
            odd = turn % 2 == 0
            block.set_forgetting_factor(0.99 if turn % 6 == 0 else 0)
            block.set_kernel_width(0.5 if odd else 0)
            block.set_decision_delay(turn % 21 if odd else -1)
            block.set_adapt_after_training(not odd)
            block.set_track_carrier(not odd)
            block.set_clip_impulses(not odd)
            block.set_taps(self.rng.normal(size=21) * 10.0 ** self.rng.integers(-15, 16))
            self.assertTrue(np.isfinite(block.taps()).all())
        recovered = wait_until(lambda: block.status()["evm_db"] < -22)
        restarts = block.status()["restarts"]
        block.reset()
        retrained = wait_until(
            lambda: block.status()["restarts"] > restarts and block.status()["locked"]
        )
        graph.stop()
        graph.wait()
        self.assertTrue(recovered and retrained)


class Threads(gr_unittest.TestCase):
    def test_the_array_functions_release_the_gil(self):
        samples = robust.alpha_stable(10_000_000, 2, seed=1)
        for work in (
            lambda: robust.equalize(samples, QPSK),
            lambda: robust.alpha_stable(50_000_000, 1.5),
        ):
            worker, turns = threading.Thread(target=work), 0
            worker.start()
            while worker.is_alive():
                turns += 1
                time.sleep(1e-4)
            self.assertGreater(turns, 20)


if __name__ == "__main__":
    gr_unittest.main()
