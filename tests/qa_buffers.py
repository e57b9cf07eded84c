# SPDX-License-Identifier: GPL-3.0-or-later
"""The sizes of the blocks' output buffers."""

from gnuradio import blocks, digital, gr, gr_unittest, robust
from harness import Stall, source_of, wait_until

LARGER = 16384


def run_with_three_outputs(block):
    graph = gr.top_block()
    graph.connect(source_of([0] * 100), block)
    for port in range(3):
        item_size = block.output_signature().sizeof_stream_item(port)
        graph.connect((block, port), blocks.null_sink(item_size))
    graph.run()


class Buffers(gr_unittest.TestCase):
    def setUp(self):
        self.equalizer = robust.mccc_equalizer(64, 1, digital.constellation_qpsk().base())

    def test_every_port_of_samples_gets_the_larger_buffer(self):
        graph, block = gr.top_block(), robust.bca_separator(3, 3)
        source, stalls = source_of([0] * 100, repeat=True), [Stall(0) for _ in range(3)]
        for port, stall in enumerate(stalls):
            graph.connect(source, (block, port))
            graph.connect((block, port), stall, blocks.null_sink(gr.sizeof_gr_complex))
        graph.start()
        filled = wait_until(lambda: block.nitems_written(2) >= LARGER - 1)
        graph.stop()
        graph.wait()
        self.assertTrue(filled)

    def test_a_port_of_vectors_does_not(self):
        run_with_three_outputs(self.equalizer)
        requested = [self.equalizer.min_output_buffer(port) for port in range(3)]
        self.assertEqual(requested, [LARGER, -1, LARGER])

    def test_the_users_choice_stands(self):
        self.equalizer.set_min_output_buffer(2 * LARGER)
        run_with_three_outputs(self.equalizer)
        requested = [self.equalizer.min_output_buffer(port) for port in range(3)]
        self.assertEqual(requested, [2 * LARGER] * 3)


if __name__ == "__main__":
    gr_unittest.main()
