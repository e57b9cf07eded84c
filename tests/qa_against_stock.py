# SPDX-License-Identifier: GPL-3.0-or-later
"""Never worse than the stock blocks, and a status that tells the truth."""

import harness
import numpy as np
import satellite
from gnuradio import blocks, channels, digital, gr, gr_unittest, robust
from harness import EQUALIZERS
from impairments import draw_scene

SCENES = 40
SETTLED = 4000
"""Symbols that the stock loops are given to pull in."""
STRETCH = 500


def silent_slips(errors, result):
    """True if the symbols went bad for good, with a status that shows nothing of it."""
    status = result.status
    return status["locked"] and status["slips"] == 0 and errors[-STRETCH:].mean() > 0.3


class AgainstStock(harness.SeededTestCase):
    def test_all_impairments_together(self):
        """In 300 such scenes a receiver lost to the stock chain in 3%, and slipped
        unawares in 0.7%. At those rates, one seed in 200 would exceed the bounds."""
        losses, wins, lies = [], 0, []
        for index in range(SCENES):
            scene = draw_scene(self.rng)
            sent, samples, starts = scene.transmit(self.rng)
            stock = scene.stock_errors(sent, samples)[SETTLED:].mean()
            detects = scene.sps <= 2 and len(starts) > 0 and index % 2
            name = "detector" if detects else EQUALIZERS[index % 4]
            result = scene.receive(name, sent, samples, starts)
            errors = scene.errors(sent, result.symbols)
            ours = errors[SETTLED:].mean()
            if ours > 1.3 * stock + 2e-3:
                losses.append((name, scene, ours, stock))
            wins += stock > 1.3 * ours + 2e-3
            if silent_slips(errors, result):
                lies.append((name, scene))
        print(f"{SCENES} scenes: {wins} wins, {len(losses)} losses, {len(lies)} silent slips")
        self.assertLessEqual(len(losses), 5, losses)
        self.assertGreater(wins, len(losses))
        self.assertLessEqual(len(lies), 2, lies)

    def test_one_block_replaces_the_psk_tutorials_three(self):
        points = [1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j]
        qpsk = digital.constellation_rect(points, [0, 1, 2, 3], 4, 2, 2, 1, 1).base()
        data = self.rng.integers(256, size=5000, dtype=np.uint8)
        sent = np.unpackbits(data).reshape(-1, 2) @ [2, 1]
        for clock in (1.0, 1.0005, 0.999):
            graph, sink = gr.top_block(), blocks.vector_sink_b()
            graph.connect(
                blocks.vector_source_b(data.tolist()),
                digital.generic_mod(qpsk, True, 4, True, 0.35),
                channels.channel_model(0.15, 0.004, clock, [1, 0, 0.25 - 0.25j, 0.5 + 0.1j, -0.3]),
                robust.mccc_equalizer(45, 4, qpsk),
                digital.constellation_decoder_cb(qpsk),
                digital.diff_decoder_bb(4),
                sink,
            )
            graph.run()
            received = np.array(sink.data())
            errors = (np.sum(received[delay:][50:19_000] != sent[50:19_000]) for delay in range(40))
            self.assertEqual(min(errors), 0, clock)

    def test_recorded_satellites_in_place_of_the_costas_loop(self):
        for name in satellite.DOWNLINKS:
            stock = satellite.frames_with_costas_loop(name)
            ours = satellite.frames_with(name, lambda: robust.mccc_equalizer(11, 1, satellite.BPSK))
            print(f"{name}: {ours} frames, and {stock} with the Costas loop")
            # Symbol Sync slips on pwsat2, so a frame or two turn on the version of GNU Radio.
            self.assertGreaterEqual(ours, stock - min(stock // 8, 2), name)


if __name__ == "__main__":
    gr_unittest.main()
