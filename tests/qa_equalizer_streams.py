# SPDX-License-Identifier: GPL-3.0-or-later
"""The equalizers as stream blocks."""

import harness
import numpy as np
import references
from gnuradio import blocks, gr, gr_unittest, robust
from harness import EQUALIZERS, data_of, equalize, make_receiver, receive, source_of, tag_offsets
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from receiver_rules import ReceiverRules, faults
from signals import QAM16, decibels, make_link, nearest, power


class Streams(ReceiverRules, harness.TestCase):
    names = EQUALIZERS
    rates = (1, 2, 3, 8)

    def test_the_array_function_gives_the_blocks_bits(self):
        link = make_link(self.rng, sps=2).impulsive(self.rng, 1.5, 25)
        for name in EQUALIZERS:
            streamed, block = receive(name, link, num_feedback_taps=2)
            symbols, result = equalize(link, name, num_feedback_taps=2)
            self.assert_same(symbols, streamed)
            self.assert_same(result.taps, block.taps())
            self.assertEqual(result.status, block.status())

    def test_rides_out_each_fault_with_no_further_training(self):
        for fault, faulty in faults(make_link(self.rng).noisy(self.rng, 30), self.rng).items():
            link = faulty.trained_once()
            for options in ({}, {"algorithm": "clms"}, {"adapt_after_training": False}):
                self.assertEqual(
                    link.error_rate(equalize(link, **options)[0], 5), 0, (fault, options)
                )

    def test_taps_and_error_outputs(self):
        link = make_link(self.rng, 3 * QAM16).noisy(self.rng, 30)
        link = link.with_samples(0.01j * link.samples)
        block, graph = make_receiver("mccc", link, num_feedback_taps=2), gr.top_block()
        sinks = [blocks.vector_sink_c(size) for size in (1, 23, 1)]
        graph.connect(source_of(link.samples, link.starts), block)
        for port, sink in enumerate(sinks):
            graph.connect((block, port), sink)
        graph.run()
        symbols, taps, errors = (data_of(sink) for sink in sinks)
        self.assertEqual([tag_offsets(sink) for sink in sinks], [list(link.starts)] * 3)

        late = np.arange(5000, 8000)
        decisions = nearest(link.points, symbols)
        self.assertLess(abs(symbols + errors - decisions)[late].max(), 1e-5)
        rows = references.regressors(link.samples, 5000, 3000, 21, block.decision_delay())
        rows = np.c_[rows, decisions[late - 1], decisions[late - 2]]
        rebuilt = np.sum(taps.reshape(-1, 23)[late] * rows, 1)
        self.assertLess(decibels(power(rebuilt - symbols[late]) / 9), -35)

    def test_any_input_gives_finite_output_of_the_right_length(self):
        pieces = st.lists(
            st.tuples(arrays(np.complex64, st.integers(1, 4)), st.integers(1, 300)),
            min_size=1,
            max_size=5,
        )

        @given(
            pieces,
            st.sampled_from(EQUALIZERS),
            st.integers(1, 40),
            st.integers(0, 5),
            st.integers(1, 8),
            st.booleans(),
            st.data(),
        )
        def check(pieces, algorithm, num_taps, feedback, sps, clip, data):
            link = make_link(np.random.default_rng(0), frames=1, length=200, training=30, sps=sps)
            parts = [
                part for values, size in pieces for part in (np.resize(values, size), link.samples)
            ]
            samples = np.concatenate(parts)
            starts = sorted(
                data.draw(st.sets(st.integers(0, len(samples) - 1), min_size=1, max_size=6))
            )
            options = {"num_taps": num_taps, "num_feedback_taps": feedback, "clip_impulses": clip}
            result = robust.equalize(
                samples, QAM16, link.training, starts, algorithm=algorithm, sps=sps, **options
            )
            self.assertTrue(np.isfinite(result.symbols).all() and np.isfinite(result.taps).all())
            self.assertLessEqual(abs(len(result.symbols) - len(samples) / sps), len(starts) + 1)

        check()


if __name__ == "__main__":
    gr_unittest.main()
