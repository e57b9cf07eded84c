# SPDX-License-Identifier: GPL-3.0-or-later
"""The sequence detector as a stream block."""

import harness
import numpy as np
from gnuradio import blocks, gr, gr_unittest, robust
from harness import data_of, make_receiver, receive, source_of, tag_offsets, wait_until
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from receiver_rules import ReceiverRules, faults
from signals import QAM16, as_constellation, make_link, ring


class Streams(ReceiverRules, harness.TestCase):
    names = ("detector",)
    rates = (1, 2)

    def test_both_outputs_equal_the_array_functions_for_any_buffer_size(self):
        link = make_link(self.rng, frames=3, sps=2).impulsive(self.rng, 1.5, 22)
        result = robust.detect(
            link.samples, link.points, link.training, link.starts, sps=2, soft_bits=True
        )
        for chunk in (3, 5000):
            block, graph = make_receiver("detector", link), gr.top_block()
            symbols, bits = blocks.vector_sink_c(), blocks.vector_sink_f()
            block.set_max_noutput_items(chunk)
            graph.connect(source_of(link.samples, link.starts), block, symbols)
            graph.connect((block, 1), bits)
            graph.run()
            self.assert_same(data_of(symbols), result.symbols)
            self.assert_same(data_of(bits), result.soft_bits)
            self.assertEqual(tag_offsets(bits), list(4 * result.training_starts))

    def test_rides_out_each_fault_with_no_further_training(self):
        for fault, faulty in faults(make_link(self.rng).noisy(self.rng, 30), self.rng).items():
            link = faulty.trained_once()
            self.assertEqual(link.error_rate(receive("detector", link)[0], 5), 0, fault)

    def test_any_input_gives_finite_output_of_the_right_length(self):
        pieces = st.lists(
            st.tuples(arrays(np.complex64, st.integers(1, 4)), st.integers(1, 300)),
            min_size=1,
            max_size=4,
        )

        @given(pieces, st.integers(1, 2), st.integers(1, 20), st.data())
        def check(pieces, sps, effort, data):
            link = make_link(np.random.default_rng(0), frames=1, length=150, training=40, sps=sps)
            parts = [p for values, size in pieces for p in (link.samples, np.resize(values, size))]
            samples = np.concatenate(parts)
            false = data.draw(st.sets(st.integers(0, len(samples) - 1), max_size=5))
            starts = sorted({link.starts[0], *false})
            result = robust.detect(
                samples, QAM16, link.training, starts, sps=sps, effort=effort, soft_bits=True
            )
            self.assertTrue(
                np.isfinite(result.symbols).all() and (abs(result.soft_bits) < 2.61).all()
            )
            self.assertLessEqual(abs(len(result.symbols) - len(samples) / sps), len(starts) + 1)

        check()

    def test_setters_and_reset_lose_no_symbol_while_running(self):
        link = make_link(self.rng, frames=4).noisy(self.rng, 30)
        block, graph, sink = make_receiver("detector", link), gr.top_block(), blocks.null_sink(8)
        source = source_of(link.samples, link.starts, repeat=True)
        graph.connect(source, block, sink)
        graph.start()
        for turn in range(20):
            block.set_effort(1 + 13 * turn)
            block.set_adapt_after_training(turn % 2 == 1)
            block.set_track_carrier(turn % 3 > 0)
            restarts = block.status()["restarts"]
            block.reset()
            retrained = wait_until(lambda before=restarts: block.status()["restarts"] > before)
        graph.stop()
        graph.wait()
        self.assertTrue(retrained)
        self.assertLess(block.nitems_read(0) - block.nitems_written(0), 4000)

    def test_bad_parameters_are_named(self):
        link = make_link(self.rng)
        for options, message in (
            ({"sps": 3}, "sps must be from 1 to 2"),
            ({"effort": 0}, "effort must be from 1 to 256"),
            ({"training_sequence": []}, "training_sequence length must be from 32"),
            ({"constellation": as_constellation(ring(256))}, "size must be from 2 to 128"),
        ):
            with self.assertRaisesRegex(ValueError, message):
                make_receiver("detector", link, **options)
        with self.assertRaisesRegex(ValueError, "power of two for soft bits"):
            robust.detect(link.samples, ring(3), link.training, soft_bits=True)


if __name__ == "__main__":
    gr_unittest.main()
