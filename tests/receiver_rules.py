# SPDX-License-Identifier: GPL-3.0-or-later
"""What every receiver keeps: alignment, no loss, any buffer size, and no latch-up."""

import subprocess
import sys
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import harness
import numpy as np
from gnuradio import blocks, gr
from harness import data_of, make_receiver, receive, run, source_of, tag_offsets, wait_until
from signals import ECHOES, QPSK, gaussian, make_link


def faults(link, rng):
    """Links that are disturbed from the middle of frame 2 to, at most, that of frame 4."""
    hit = link.starts[2] + 500
    after = np.arange(len(link.samples)) >= hit

    def overwritten(values):
        samples = link.samples.copy()
        samples[hit : hit + np.size(values)] = values
        return link.with_samples(samples)

    return {
        "NaN": overwritten(np.full(50, np.nan)),
        "infinity": overwritten(complex(1, -np.inf)),
        "huge": overwritten(np.full(100, 1e14)),
        "silence": overwritten(np.zeros(2000)),
        "denormal": overwritten(np.full(2000, 1e-41)),
        "tone": overwritten(4 * np.exp(0.7j * np.arange(2000))),
        "noise": overwritten(gaussian(rng, 2000)),
        "gap": overwritten(0.01 * gaussian(rng, 2000)),
        "gain up": link.with_samples(link.samples * np.where(after, 1e3, 1)),
        "gain down": link.with_samples(link.samples * np.where(after, 1e-3, 1)),
        "3 dB down": link.with_samples(link.samples * np.where(after, 0.7, 1)),
    }


class ReceiverRules:
    names = ()
    rates = ()  # samples a symbol

    def test_tags_follow_their_symbols(self):
        for name, sps in zip(cycle(self.names), self.rates):
            link = make_link(self.rng, frames=3, sps=sps).noisy(self.rng, 30)
            # An extra sample moves the later frames off the grid of the first.
            samples = np.insert(link.samples, link.starts[2] - 30, 0)
            starts = link.starts + np.array([0, 0, 1])
            others = [
                (0, "other"),
                (starts[1] + 78 * sps - 1, "other"),
                (len(samples) - 1, "other"),
            ]
            sink = run(source_of(samples, starts, others), make_receiver(name, link))
            marks, symbols = tag_offsets(sink), data_of(sink)
            self.assertEqual(tag_offsets(sink, "other"), [0, marks[1] + 77, len(symbols) - 1])
            self.assertEqual(len(marks), 3)
            for mark, frame in zip(marks, link.frames, strict=True):
                self.assertLess(np.mean(abs(symbols[mark : mark + 900] - frame[:900]) > 0.3), 0.03)

    def test_every_length_of_input_comes_out_whole(self):
        link = make_link(self.rng, frames=1, sps=2)
        for size in (0, 1, 2, 63, 64, 65, 300, 1001):
            starts = [10] if size > 10 else []
            sink = run(source_of(link.samples[:size], starts), make_receiver(self.names[0], link))
            self.assertEqual(len(sink.data()), (size + 1) // 2)
            self.assertEqual(tag_offsets(sink), [5] * len(starts))

    def test_the_last_symbol_of_a_finite_input_is_right(self):
        link = make_link(self.rng, QPSK, frames=2).noisy(self.rng, 30)
        link = link.with_samples(link.samples[: link.starts[0] + link.frames.size + 2])
        for name in self.names:
            self.assertEqual(link.error_rate(receive(name, link)[0]), 0)

    def test_a_live_input_is_delayed_by_the_stated_latency_at_most(self):
        link = make_link(self.rng, frames=3, sps=2).noisy(self.rng, 30)
        block, graph, sink = (
            make_receiver(self.names[0], link),
            gr.top_block(),
            blocks.vector_sink_c(),
        )
        stall = harness.Stall(len(link.samples))
        graph.connect(source_of(np.tile(link.samples, 2), link.starts), stall, block, sink)
        graph.start()
        due = (len(link.samples) - block.latency()) // 2
        arrived = wait_until(lambda: len(sink.data()) >= due)
        graph.stop()
        graph.wait()
        self.assertTrue(arrived)
        self.assertLess(block.latency(), 1000)

    def test_the_buffer_size_changes_no_bit(self):
        link = make_link(self.rng, frames=6, sps=2).impulsive(self.rng, 1.5, 28)
        link = faults(link.off_frequency(2e-3), self.rng)["gap"]
        starts = sorted([*link.starts, link.starts[5] + 301, link.starts[5] + 305])
        for name, chunk in zip(cycle(self.names), (3, 61, 17, 500)):
            whole, cut = (
                run(source_of(link.samples, starts), make_receiver(name, link), size)
                for size in (None, chunk)
            )
            self.assert_same(data_of(cut), data_of(whole))
            self.assertEqual(tag_offsets(cut), tag_offsets(whole))

    def test_frames_with_a_plain_preamble_come_out_whole_at_any_buffer_size(self):
        link = make_link(self.rng, QPSK, frames=3, training=200)
        link.frames[:, :200] = np.resize(QPSK[[0, 3]], 200)
        samples = np.convolve(np.pad(link.frames.ravel(), 60), ECHOES)
        link = replace(link, training=link.frames[0, :200], samples=samples).noisy(self.rng, 25)
        starts = 61 + 1000 * np.arange(3)
        whole, cut = (
            data_of(run(source_of(link.samples, starts), make_receiver(self.names[0], link), size))
            for size in (None, 23)
        )
        self.assert_same(cut, whole)
        self.assertEqual(len(whole), len(samples))
        self.assertEqual(link.error_rate(whole[61:]), 0)

    def test_a_finished_flowgraph_runs_again(self):
        link = make_link(self.rng, QPSK, frames=2).noisy(self.rng, 30)
        graph, source, sink = (
            gr.top_block(),
            source_of(link.samples, link.starts),
            blocks.vector_sink_c(),
        )
        graph.connect(source, make_receiver(self.names[0], link), sink)
        for _ in range(2):
            source.rewind()
            sink.reset()
            graph.run()
            self.assertEqual(len(sink.data()), len(link.samples))
            self.assertEqual(link.error_rate(data_of(sink)[link.starts[0] :]), 0)

    def test_recovers_from_each_fault_by_the_next_training(self):
        link = make_link(self.rng).noisy(self.rng, 30)
        for fault, faulty in faults(link, self.rng).items():
            for name in self.names:
                symbols, _ = receive(name, faulty)
                self.assertTrue(np.isfinite(symbols).all(), (name, fault))
                self.assertEqual(link.error_rate(symbols, 5), 0, (name, fault))

    def test_false_tags_are_counted_and_cost_no_symbol(self):
        link = make_link(self.rng).noisy(self.rng, 30)
        false = link.starts[2] + np.array([40, 500, 501, 502, 900])
        faulty = replace(link, starts=np.sort(np.r_[link.starts, link.starts, false]))
        for name in self.names:
            symbols, block = receive(name, faulty)
            self.assertEqual(link.error_rate(symbols), 0)
            self.assertEqual((block.status()["false_tags"], block.status()["trainings"]), (5, 8))

    def test_a_false_first_tag_is_forgotten_at_the_first_true_one(self):
        link = make_link(self.rng).noisy(self.rng, 30)
        for false in link.starts[0] + np.arange(200, 800, 75):
            faulty = replace(link, starts=np.r_[false, link.starts[1:]])
            for name in self.names:
                symbols, _ = receive(name, faulty)
                from_start = np.r_[np.zeros(false - link.starts[0]), symbols]
                self.assertEqual(link.error_rate(from_start, 1), 0)

    def test_status_messages(self):
        link = make_link(self.rng, frames=12).noisy(self.rng, 25).off_frequency(-3e-3)
        link.samples[2500:2503] = np.nan
        link.samples[4400:4900] = 0
        block = make_receiver(self.names[0], link, status_interval=5000)
        graph, store, sink = gr.top_block(), blocks.message_debug(), blocks.vector_sink_c()
        graph.connect(source_of(link.samples, link.starts), block, sink)
        graph.msg_connect(block, "status", store, "store")
        graph.run()
        _, second, last = harness.messages_of(store)
        self.assertEqual(last, block.status())
        self.assertEqual(last["symbols"], len(link.samples))
        self.assertTrue(10_000 <= second["symbols"] < 10_256 and second["locked"])
        self.assertEqual((second["bad_samples"], second["dropouts"]), (3, 1))
        self.assertLess(abs(second["carrier_offset"] + 3e-3), 5e-5)

    def test_a_missing_tag_and_faults_are_logged_once(self):
        script = f"""
import harness, numpy as np, signals
from gnuradio import gr
gr.logging().set_default_level(gr.log_levels.info)
link = signals.make_link(np.random.default_rng(0), frames=250)
link.samples[::1000] = np.nan
block = harness.make_receiver({self.names[0]!r}, link, training_start_tag="sync")
harness.run(harness.source_of(link.samples, link.starts), block)
"""
        done = subprocess.run(
            [sys.executable, "-c", script],
            cwd=Path(__file__).parent,
            capture_output=True,
            text=True,
            check=True,
        )
        log = done.stdout + done.stderr
        self.assertEqual((log.count('no training tag "sync"'), log.count("bad samples")), (1, 1))
