# SPDX-License-Identifier: GPL-3.0-or-later
"""Our algorithms in the stock equalizers, and our equalizers behind the stock synchronisers."""

import functools
from itertools import product

import harness
import numpy as np
import satellite
from gnuradio import blocks, digital, filter, gr, gr_unittest, robust
from gnuradio.robust.experiments.tuning import clip, tune
from harness import TAG, data_of, run, source_of, tag_offsets
from scipy import signal
from signals import OTHER_ECHOES, QAM16, QPSK, as_constellation, gaussian, make_link, read_wav

ALGORITHMS = (robust.adaptive_algorithm_rls, robust.adaptive_algorithm_mccc)
DELAY = 6
PICSAT = satellite.DOWNLINKS["picsat_9k6"]


def stock_equalizer(link, algorithm, feedback=0):
    shared = (1, algorithm, True, link.training.tolist(), TAG)
    if feedback:
        return digital.decision_feedback_equalizer(15, feedback, *shared)
    return digital.linear_equalizer(15, *shared)


def through_stock(link, algorithm, feedback=0):
    sink = run(
        source_of(link.samples, link.starts + DELAY), stock_equalizer(link, algorithm, feedback)
    )
    return data_of(sink)[tag_offsets(sink)[0] :]


class Algorithms(harness.TestCase):
    def setUp(self):
        self.qam = as_constellation(QAM16)

    def test_rls_is_exact_least_squares(self):
        link = make_link(self.rng, frames=1, length=400, training=400).noisy(self.rng, 15)
        block = digital.linear_equalizer(
            15, 1, ALGORITHMS[0](self.qam, 1), False, link.training.tolist(), TAG
        )
        run(source_of(link.samples, link.starts + DELAY), block)
        rows = np.lib.stride_tricks.sliding_window_view(link.samples, 15)[
            link.starts[0] + DELAY - 14 :
        ]
        expected = np.linalg.lstsq(rows[:400], link.training, rcond=None)[0]
        np.testing.assert_allclose(block.taps(), expected, atol=1e-3)

    def test_short_training_at_any_level(self):
        for make, feedback, level in product(ALGORITHMS, (0, 3), (1e-4, 1, 1e4)):
            link = make_link(self.rng, frames=2, training=48).noisy(self.rng, 30)
            link = link.with_samples(level * link.samples)
            self.assertLess(link.evm_db(through_stock(link, make(self.qam), feedback)), -23)

    def test_mccc_ignores_impulses(self):
        link = make_link(self.rng, frames=20).impulsive(self.rng, 1.2, 26)
        rls, mccc = (link.error_rate(through_stock(link, make(self.qam))) for make in ALGORITHMS)
        self.assertLess(mccc, min(0.015, rls / 1.5))

    def test_silence_and_bad_samples_cost_only_their_own_symbols(self):
        for make, feedback, filler in product(ALGORITHMS, (0, 3), (0, np.nan, np.inf)):
            link = make_link(self.rng, frames=100).trained_once().noisy(self.rng, 30)
            link.samples[5000:95_000] = filler
            symbols = through_stock(link, make(self.qam, 0.99), feedback)
            self.assertLess(link.evm_db(symbols, first_frame=96), -23)

    def test_a_tone_and_a_new_channel_end_at_the_next_training(self):
        for make, feedback in product(ALGORITHMS, (0, 3)):
            link = make_link(self.rng, frames=50).noisy(self.rng, 30)
            link.samples[5000:45_000] = np.exp(0.3j * np.arange(40_000))
            self.assertLess(link.evm_db(through_stock(link, make(self.qam), feedback), 46), -20)
            link = make_link(self.rng, echoes=OTHER_ECHOES).noisy(self.rng, 30)
            link.samples[link.starts[4] :] = np.convolve(link.samples, [-1j, 0.3])[
                link.starts[4] : -1
            ]
            self.assertLess(link.evm_db(through_stock(link, make(self.qam), feedback), 4), -18)

    def test_taps_that_have_learnt_noise_end_at_the_next_training(self):
        for make, feedback in product(ALGORITHMS, (0, 3)):
            link = make_link(self.rng, frames=12, length=2048).noisy(self.rng, 30)
            link.samples[: link.starts[10] - 100] = gaussian(self.rng, link.starts[10] - 100)
            self.assertEqual(link.error_rate(through_stock(link, make(self.qam), feedback), 10), 0)

    def test_one_object_serves_several_equalizers(self):
        link, shared = make_link(self.rng).noisy(self.rng, 25), ALGORITHMS[1](self.qam)
        graph, source = gr.top_block(), source_of(link.samples, link.starts + DELAY)
        sinks = {feedback: blocks.vector_sink_c() for feedback in (0, 3)}
        for feedback, sink in sinks.items():
            graph.connect(source, stock_equalizer(link, shared, feedback), sink)
        graph.run()
        for feedback, sink in sinks.items():
            alone = through_stock(link, ALGORITHMS[1](self.qam), feedback)
            np.testing.assert_allclose(data_of(sink)[tag_offsets(sink)[0] :], alone, atol=1e-4)

    def test_making_an_equalizer_leaves_the_running_ones_alone(self):
        link = make_link(self.rng, frames=2).trained_once().noisy(self.rng, 25)

        def second_half(newcomers):
            shared = ALGORITHMS[1](self.qam)
            block = stock_equalizer(link, shared)
            run(source_of(link.samples[:1000], link.starts + DELAY), block)
            for _ in range(newcomers):
                run(source_of(link.samples, link.starts), stock_equalizer(link, shared))
            return data_of(run(source_of(link.samples[1000:]), block))

        np.testing.assert_allclose(second_half(3), second_half(0), atol=1e-4)

    def test_an_equalizer_inherits_nothing_from_one_that_has_gone(self):
        link, shared = make_link(self.rng, frames=1).noisy(self.rng, 25), ALGORITHMS[1](self.qam)
        first = through_stock(link, shared)
        for _ in range(30):
            np.testing.assert_allclose(through_stock(link, shared), first, atol=1e-4)

    def test_bad_parameters(self):
        self.assertRaisesRegex(ValueError, "forgetting_factor", ALGORITHMS[0], self.qam, 0)
        self.assertRaisesRegex(ValueError, "kernel_width", ALGORITHMS[1], self.qam, 1, -1)
        self.assertRaisesRegex(ValueError, "constellation", ALGORITHMS[1], None)
        self.assertRaisesRegex(
            ValueError, "num_taps", digital.linear_equalizer, 257, 1, ALGORITHMS[0](self.qam)
        )


def run_chain(samples, *chain):
    graph, sink = gr.top_block(), blocks.vector_sink_c()
    graph.connect(source_of(np.pad(samples, (0, 3000))), *chain, sink)
    graph.run()
    return sink


class BehindStockBlocks(harness.TestCase):
    def test_corr_est(self):
        for name, sps in product(("mccc", "detector"), (1, 2)):
            link = make_link(self.rng, sps=sps).off_frequency(5e-4).impulsive(self.rng, 1.7, 28)
            template = signal.resample_poly(link.training, sps, 1)
            finder = digital.corr_est_cc(template.tolist(), sps, 1, 0.4)
            sink = run_chain(link.samples, finder, harness.make_receiver(name, link))
            self.assertEqual(len(tag_offsets(sink)), len(link.frames))
            self.assertLess(link.error_rate(data_of(sink)[tag_offsets(sink)[0] :]), 0.01)

    def test_symbol_sync_with_no_tags(self):
        pulse = filter.firdes.root_raised_cosine(2, 4, 1, 0.35, 45)
        for points, sps in product((QPSK, QAM16), (1, 2)):
            link = make_link(self.rng, points, frames=1, length=12_000)
            sent = signal.resample_poly(signal.upfirdn(pulse, link.samples, 4), 5001, 5000)
            link = link.with_samples(sent).off_frequency(5e-4).impulsive(self.rng, 1.5, 28)
            timing = digital.symbol_sync_cc(digital.TED_GARDNER, 4, 0.005, 1.0, 1.0, 0.01, sps)
            equalizer = robust.mccc_equalizer(15 * sps, sps, as_constellation(points))
            front = (robust.impulse_blanker(), filter.fir_filter_ccf(1, pulse), timing)
            sink = run_chain(link.samples, *front, equalizer)
            self.assertLess(link.blind_error_rate(data_of(sink), 4000), 0.02)


def stock_cma(ahead, behind, step):
    algorithm = digital.adaptive_algorithm_cma(satellite.BPSK, step, 1).base()
    block = digital.linear_equalizer(behind + 1 + ahead, 1, algorithm)
    block.set_taps([0] * behind + [1] + [0] * ahead)  # The oldest sample comes first.
    return block


class Satellite(gr_unittest.TestCase):
    """The stock receivers get their best tunings. With our blocks, the chain keeps its defaults."""

    def frames(self, symbols, *equalizer, carrier_bandwidth=0.03):
        loop = digital.costas_loop_cc(carrier_bandwidth, 2)
        return satellite.count_frames(satellite.through(symbols, *equalizer, loop))

    def best_stock(self, samples, with_cma):
        choices = {
            "clip_level": (1.2, 1.5, 2.2, 3, np.inf),
            "timing_bandwidth": (0.005, 0.01, 0.02, 0.05),
            "carrier_bandwidth": (0.003, *satellite.COSTAS_BANDWIDTHS),
        }
        start = {"clip_level": 2.2, "timing_bandwidth": 0.02, "carrier_bandwidth": 0.03}
        if with_cma:
            choices |= {"ahead": (0, 2, 5), "behind": (2, 5, 10), "step": (3e-4, 1e-3, 3e-3, 1e-2)}
            start |= {"ahead": 0, "behind": 10, "step": 1e-3}

        @functools.cache
        def synchronized(clip_level, timing_bandwidth):
            return satellite.synchronized(clip(samples, clip_level), timing_bandwidth)

        def frames_lost(clip_level, timing_bandwidth, carrier_bandwidth, **cma):
            symbols = synchronized(clip_level, timing_bandwidth)
            equalizer = [stock_cma(**cma)] if cma else []
            found = self.frames(symbols, *equalizer, carrier_bandwidth=carrier_bandwidth)
            return PICSAT.frames - found

        return PICSAT.frames - tune(frames_lost, choices, start).errors

    def counts(self, samples):
        plain, cma = (self.best_stock(samples, with_cma) for with_cma in (False, True))
        symbols = satellite.synchronized(satellite.through(samples, robust.impulse_blanker()))
        ours = self.frames(symbols, robust.mccc_equalizer(11, 1, satellite.BPSK))
        print(f"\nAX.25 frames: stock {plain}, with CMA {cma}, with blanker and MCCC {ours}")
        return plain, cma, ours

    def test_no_fewer_frames_from_the_recording(self):
        plain, cma, ours = self.counts(satellite.read_baseband("picsat_9k6"))
        self.assertGreater(plain, 50)
        self.assertGreaterEqual(ours, max(plain, cma))

    def test_an_echo_and_recorded_shrimp(self):
        clean = satellite.read_baseband("picsat_9k6")
        shrimp = satellite.baseband(np.resize(read_wav("shrimp_GR01.wav")[1], len(clean)), PICSAT)
        shrimp *= 0.1 * np.median(abs(clean)) / np.median(abs(shrimp))
        echo = 0.5 * np.exp(1j) * np.roll(clean, 2 * satellite.SPS)
        plain, cma, ours = self.counts(clean + echo + shrimp)
        self.assertGreater(ours, plain)
        self.assertGreaterEqual(ours, 0.85 * cma)


if __name__ == "__main__":
    gr_unittest.main()
