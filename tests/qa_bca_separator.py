# SPDX-License-Identifier: GPL-3.0-or-later
"""The separator on streams."""

import harness
import numpy as np
from gnuradio import blocks, gr, gr_unittest, robust
from harness import data_of, source_of, tag_offsets, wait_until
from mixtures import (
    band_noise,
    fm,
    gap_db,
    keyed,
    match,
    mix,
    mixing_matrix,
    pulses,
    symbols,
    tones,
)
from signals import QAM16, as_constellation, decibels, gaussian, nearest, power

SIZE = 1024


def run(sources, block, chunk=None):
    """The sinks, and the status messages."""
    graph, store = gr.top_block(), blocks.message_debug()
    if chunk:
        block.set_max_noutput_items(chunk)
    trickles = [[harness.Trickle(chunk)] if chunk else [] for _ in sources]
    for port, (source, trickle) in enumerate(zip(sources, trickles, strict=True)):
        graph.connect(source, *trickle, (block, port))
    sinks = [blocks.vector_sink_c() for _ in range(block.output_signature().min_streams())]
    for port, sink in enumerate(sinks):
        graph.connect((block, port), sink)
    graph.msg_connect(block, "status", store, "store")
    graph.run()
    return sinks, harness.messages_of(store)


def stream(x, num_outputs=None, chunk=None, **options):
    block = robust.bca_separator(len(x), num_outputs or len(x), **options)
    sinks, messages = run([source_of(row) for row in x], block, chunk)
    return np.array([data_of(sink) for sink in sinks]), messages


def blocks_of(first, end):
    return np.s_[:, first * SIZE : end * SIZE]


def gain_of(output, source):
    return np.vdot(source, output) / np.vdot(source, source)


def drifting(rng, sources, snr_db, radians_per_block):
    count, length = sources.shape
    angles = np.outer(np.linspace(-1, 1, count), np.arange(length)) * radians_per_block / SIZE
    turned = np.exp(1j * angles) * (mixing_matrix(rng, count, count) @ sources)
    return mix(rng, turned, snr_db, matrix=np.linalg.qr(gaussian(rng, count, count))[0])


class Separator(harness.TestCase):
    def assert_carries(self, output, source, gain, error_db=-20):
        """The output is the source at this gain, with no refitting of level or phase."""
        self.assertLess(decibels(power(output / gain - source) / power(source)), error_db)

    def test_tracks_a_drifting_channel_with_continuous_phase_and_level(self):
        sources = symbols(self.rng, 3, 30 * SIZE)
        x = drifting(self.rng, sources, 30, 0.02) + 0.2
        y, messages = stream(x)
        parts = [blocks_of(k, k + 1) for k in range(30)]
        self.assertLess(np.mean([gap_db(y[p], x[p] - 0.2, sources[p]) for p in parts]), 0.6)
        order = match(y[parts[0]], sources[parts[0]])[1]
        gains = np.array([[*map(gain_of, y[p][order], sources[p])] for p in parts])
        self.assertLess(abs(gains[1:] / gains[:-1] - 1).max(), 0.04)
        self.assertLess(abs(abs(gains) - 1).max(), 0.1)
        self.assertEqual(messages[-1]["restarts"], 1)

    def test_sources_come_and_go_and_keep_their_outputs(self):
        sources = symbols(self.rng, 3, 24 * SIZE)
        sources[1, : 4 * SIZE + 300] = 0
        sources[0, 9 * SIZE + 700 : 15 * SIZE - 40] = 0
        sources[:, 19 * SIZE + 200 : 21 * SIZE + 500] = 0
        for antennas in (3, 8):
            y, messages = stream(mix(self.rng, sources, 35, antennas), 3)
            self.assertEqual([m["num_sources"] for m in messages][:-1], [2, 3, 2, 3, 0, 3])
            steady = blocks_of(6, 9)
            order = match(y[steady], sources[steady])[1]
            self.assertEqual(order[1], 2)
            for output, source in zip(y[order], sources, strict=True):
                gain = gain_of(output[steady[1]], source[steady[1]])
                self.assert_carries(output, source, gain)
                # The burst that begins 40 samples before a block's end is whole too.
                self.assert_carries(
                    output[15 * SIZE - 40 :][:40], source[15 * SIZE - 40 :][:40], gain, -15
                )

    def test_fewer_outputs_than_sources(self):
        sources = symbols(self.rng, 3, 8 * SIZE)
        y, messages = stream(mix(self.rng, sources, 30), 1)
        self.assertLess(decibels(match(sources, y)[0][0]), -22)
        self.assertEqual(messages[-1]["num_sources"], 3)

    def test_recovers_from_each_fault_on_the_same_outputs(self):
        sources = symbols(self.rng, 2, 12 * SIZE)
        clean = mix(self.rng, sources, 30)
        hit, after = np.s_[:, 3500:6000], np.arange(12 * SIZE) >= 3500
        tone = np.outer([3, 2j], np.exp(0.4j * np.arange(2500)))
        faults = {
            "gain up": clean * np.where(after, 1e4, 1),
            "gain down": clean * np.where(after, 1e-4, 1),
        }
        for name, values in (
            ("NaN", np.nan),
            ("huge", 1e14),
            ("silence", 0),
            ("tone", tone),
            ("noise", gaussian(self.rng, 2, 2500)),
        ):
            faults[name] = clean.copy()
            faults[name][hit] = values
        for name, x in faults.items():
            with self.subTest(name):
                y, messages = stream(x)
                self.assertTrue(np.isfinite(y).all() and messages[-1]["separated"])
                before, late = blocks_of(0, 3), blocks_of(8, 12)
                errors, order = match(y[late], sources[late])
                self.assertLess(decibels(errors.max()), -23)
                self.assertLess(abs(decibels(power(y[late]))), 1)
                self.assert_same(order, match(y[before], sources[before])[1])

    def test_a_still_channel_is_averaged_and_followed_when_it_moves(self):
        sources = pulses(self.rng, 2, 100 * SIZE, 4)
        angles = 0.02 * np.maximum(np.arange(100 * SIZE) / SIZE - 60, 0)
        turned = np.exp(1j * np.outer([-1, 1], angles)) * (mixing_matrix(self.rng, 2, 2) @ sources)
        x = mix(self.rng, turned, 35, matrix=np.eye(2))
        y, _ = stream(x)

        def gap(first, end):
            parts = [blocks_of(k, k + 1) for k in range(first, end)]
            return np.mean([gap_db(y[p], x[p], sources[p]) for p in parts])

        # One block alone leaves these pulses about 6 dB from the Wiener filter.
        self.assertLess(gap(40, 60), 1.5)
        self.assertLess(gap(90, 100), 8)

    def test_a_source_under_a_jammer_keeps_its_output_and_gain(self):
        length, late = 40 * SIZE, slice(12 * SIZE, None)
        for wanted, jammer in (
            (pulses(self.rng, 1, length, 4)[0], band_noise(self.rng, length, 0.3)),
            (band_noise(self.rng, length, 0.2), fm(self.rng, length)),
            (keyed(self.rng, length, 0.2), fm(self.rng, length)),
        ):
            y, messages = stream(mix(self.rng, np.array([wanted, 10 * jammer]), 25))
            output = y[match(y, wanted[None])[1][0], late]
            self.assert_carries(output, wanted[late], gain_of(output, wanted[late]), -17)
            self.assertTrue(messages[-1]["separated"])

    def test_sources_that_take_turns_have_an_output_each(self):
        first = np.arange(12 * SIZE) // (3 * SIZE) % 2 == 0
        sources = pulses(self.rng, 2, 12 * SIZE, 4) * [first, ~first]
        y, _ = stream(mix(self.rng, sources, 30, matrix=np.array([[1, 1], [0.7j, -0.2]])))
        self.assertLess(decibels(match(y, sources)[0].max()), -22)

    def test_spare_outputs_carry_what_remains(self):
        x = mix(self.rng, symbols(self.rng, 1, 3 * SIZE), 20, 3)
        y, messages = stream(x)
        self.assertEqual(list(messages[-1]["active"]), [1, 0, 0])
        x, y = x[:, -SIZE:], np.r_[y[:, -SIZE:], np.ones((1, SIZE))]
        self.assertLess(decibels(power(x @ np.linalg.pinv(y) @ y - x)), -90)
        self.assertLess(abs(decibels(power(y[1:3])) + 20), 1)

    def test_num_sources_limits_the_active_outputs(self):
        sources = symbols(self.rng, 3, 4 * SIZE)
        y, messages = stream(mix(self.rng, sources, 30), num_sources=2)
        self.assertEqual((messages[-1]["num_sources"], sum(messages[-1]["active"])), (2, 2))
        self.assertLess(decibels(match(y, sources)[0].max()), -22)

    def test_the_wanted_source_takes_output_0_when_it_comes(self):
        length = 12 * SIZE
        sources = pulses(self.rng, 3, length, 8) * tones([-0.25, 0, 0.25], length)
        sources[2, : 3 * SIZE] = 0
        x, late = mix(self.rng, sources, 30), blocks_of(7, 12)
        preamble = (sources[2] * tones([0.001], length)[0])[6 * SIZE - 200 :][:400]
        for outputs in (1, 3):
            for pin in ({"wanted_band": (0.15, 0.35)}, {"wanted_preamble": preamble}):
                y, messages = stream(x, outputs, **pin)
                self.assertLess(decibels(match(y[:1][late], sources[2:][late])[0][0]), -15)
                self.assertEqual([messages[k]["wanted_found"] for k in (0, -1)], [False, True])

    def test_a_stop_in_the_final_flush_leaks_nothing_into_the_next_run(self):
        x = mix(self.rng, symbols(self.rng, 2, 60_000), 30)
        graph, block = gr.top_block(), robust.bca_separator(2, 1, 65536)
        for port, row in enumerate(x):
            graph.connect(source_of(row, [59_000]), (block, port))
        graph.connect(block, stall := harness.Stall(10), blocks.null_sink(gr.sizeof_gr_complex))
        graph.start()
        flushing = wait_until(lambda: stall.left == 0)
        graph.stop()
        graph.wait()
        graph.disconnect_all()
        sinks, _ = run([source_of(row[:2000]) for row in x], block)
        self.assertEqual((flushing, len(sinks[0].data()), tag_offsets(sinks[0])), (True, 2000, []))

    def test_a_new_channel_is_solved_afresh(self):
        sources = symbols(self.rng, 3, 8 * SIZE)
        x = np.c_[mix(self.rng, sources[:, :3500], 30), mix(self.rng, sources[:, 3500:], 30)]
        late = blocks_of(5, 8)
        self.assertLess(gap_db(stream(x)[0][late], x[late], sources[late]), 0.6)

    def test_correlated_sources_stay_separated(self):
        rows = symbols(self.rng, 3, 20 * SIZE, [QAM16])
        sources = np.where(self.rng.random(rows.shape) < 0.4, rows[0], rows)
        x, late = mix(self.rng, sources, 40), blocks_of(15, 20)
        self.assertLess(gap_db(stream(x)[0][late], x[late], sources[late]), 3)

    def test_hints_work_on_a_stream(self):
        sources = pulses(self.rng, 2, 8 * 2048, 4)
        x = mix(self.rng, sources, 40)
        self.assertLess(gap_db(stream(x, block_size=2048, sps=4)[0], x, sources), 0.8)
        x = drifting(self.rng, symbols(self.rng, 2, 10 * SIZE, [QAM16]), 30, 0.02)
        y, _ = stream(x, constellations=[as_constellation(3 * QAM16)])
        self.assertLess(decibels(power(y - nearest(3 * QAM16, y)) / 9), -24)

    def test_status_carries_the_solution_and_the_problems(self):
        x = mix(self.rng, symbols(self.rng, 2, 4 * SIZE), 30, 3) + 1j
        x[0, 9] = np.inf
        y, messages = stream(np.r_[x, x[1:2] * 0], 3, status_interval=2 * SIZE)
        self.assertEqual([m["samples"] // SIZE for m in messages], [1, 2, 4, 4])
        last = messages[-1]
        rebuilt = last["matrix"].reshape(3, 4)[:, :3] @ (x[:, -SIZE:] - last["offset"][:3, None])
        self.assertLess(decibels(power(rebuilt - y[:, -SIZE:])), -90)
        self.assertEqual((list(last["active"]), list(last["dead_antennas"])), ([1, 1, 0], [3]))
        self.assertEqual((last["problem"], last["bad_samples"]), ("antenna 3 is dead", 1))

    def test_does_not_pass_off_a_mixture(self):
        _, messages = stream(gaussian(self.rng, 2, 6 * SIZE))
        self.assertFalse(any(messages[-1]["active"]) or messages[-1]["separated"])
        self.assertIn("no source found", messages[-1]["problem"])
        matrix = np.array([[1, 0.2, 0.6], [0.1j, 1, -0.6j]])
        _, messages = stream(
            mix(self.rng, symbols(self.rng, 3, 80 * SIZE), 30, matrix=matrix), status_interval=SIZE
        )
        self.assertFalse(any(message["separated"] for message in messages[8:]))

    def test_nothing_is_lost_tags_follow_and_the_buffer_size_changes_no_bit(self):
        x = mix(self.rng, symbols(self.rng, 2, 2 * SIZE + 333), 30)
        whole, _ = stream(x)
        self.assert_same(stream(x, chunk=37)[0], whole)
        for length in (0, 1, SIZE, SIZE + 1):
            self.assertEqual(stream(x[:, :length])[0].shape, (2, length))
        sources = [source_of(x[0], [5, 2380]), source_of(x[1, :2381], [5, 1024])]
        sinks, _ = run(sources, robust.bca_separator(2, 2), chunk=100)
        self.assertEqual([tag_offsets(sink) for sink in sinks], [[5, 1024, 2380]] * 2)

    def test_live_control_and_latency(self):
        x = drifting(self.rng, symbols(self.rng, 2, 4 * SIZE), 30, 0.01)
        graph, block = gr.top_block(), robust.bca_separator(2, 1)
        stalls, sink = [harness.Stall(2 * SIZE + 9) for _ in x], blocks.vector_sink_c()
        for port, row in enumerate(x):
            graph.connect(source_of(row, repeat=True), stalls[port], (block, port))
        graph.connect(block, sink)

        def let_through(count, expected):
            for stall in stalls:
                stall.left += count
            return wait_until(lambda: len(sink.data()) == expected), block.status()

        graph.start()
        steps = [let_through(0, 2 * SIZE)]
        block.set_adapt(False)
        steps.append(let_through(SIZE, 3 * SIZE))
        block.set_adapt(True)
        block.reset()
        steps.append(let_through(SIZE, 4 * SIZE))
        graph.stop()
        graph.wait()
        arrived, (first, frozen, fresh) = zip(*steps, strict=True)
        self.assertTrue(all(arrived))
        self.assertEqual((frozen["matrix"], fresh["restarts"]), (first["matrix"], 2))

    def test_bad_parameters_are_named(self):
        for name, value in (
            ("num_inputs", 17),
            ("num_inputs", -1),
            ("num_outputs", 3),
            ("block_size", 2**31 - 1),
            ("sps", 64),
            ("rolloff", 0),
            ("num_sources", 3),
            ("wanted_band", [0.1]),
            ("wanted_preamble", [1] * 8),
        ):
            with self.assertRaisesRegex(ValueError, f"{name} must be"):
                robust.bca_separator(**{"num_inputs": 2, "num_outputs": 2, name: value})


if __name__ == "__main__":
    gr_unittest.main()
