# SPDX-License-Identifier: GPL-3.0-or-later
"""`demodulator` and `demodulate`."""

from dataclasses import replace

import harness
import numpy as np
import satellite
from downlinks import PAM4, Burst
from gnuradio import blocks, digital, gr, gr_unittest, robust
from gnuradio.robust.demodulation import DemodulationStream
from harness import data_of, source_of, tag_offsets
from hypothesis import given
from hypothesis import strategies as st
from impairments import BPSK, shaped
from scipy import signal
from signals import QAM16, QPSK, as_constellation, gaussian, impulsive, read_wav, ring

# Each with the most dB that it may lose against an ideal receiver.
BURSTS = (
    (Burst(BPSK, 4, offset=-0.4, ppm=-5000), 0.7),
    (Burst(BPSK, 10, kind="audio", sps=5, drift=4e-5, step=0.02, offset=0), 0.7),
    (Burst(BPSK, 15, echo=0.5j, sps=333.3, length=600), 2.5),
    (Burst(QPSK, 8, offset=0.4, ppm=5000), 0.5),
    (Burst(QPSK, 14, drift=-3e-5, step=0.01, offset=0), 0.5),
    (Burst(QPSK, 20, echo=0.7j), 7),
    (Burst(QPSK, 35, sps=2, offset=0.2), 2),
    (Burst(QPSK, 15, sps=1.4, offset=0), 0.7),
    (Burst(QPSK, 12, "pi/4"), 0.5),
    (Burst(QPSK, 14, "oqpsk"), 1.5),
    (Burst(BPSK, 8, "msk"), 0.7),
    (Burst(ring(8), 20), 0.7),
    (Burst(QAM16, 22, echo=0.2j), 1.5),
    (Burst(QAM16, 22, training=128, ppm=-5000), 2),
    (Burst(BPSK, 10, kind="levels"), 0.7),
    (Burst(PAM4, 20, kind="levels"), 0.7),
)


class Quality(harness.SeededTestCase):
    def median_of_three(self, measure, burst, spoil=lambda samples: samples):
        results = []
        for _ in range(3):
            sent, samples = burst.transmit(self.rng)
            results.append(measure(sent, burst.receive(sent, spoil(samples)).symbols))
        return np.median(results)

    def test_every_modulation_comes_close_to_the_ideal_receiver(self):
        for burst, most_db in BURSTS:
            with self.subTest(burst, points=len(burst.points)):
                self.assertLess(self.median_of_three(burst.loss_db, burst), most_db)

    def test_short_bursts_lose_no_opening(self):
        for burst in (Burst(BPSK, 11), Burst(QPSK, 15), Burst(BPSK, 16, kind="levels")):
            short = replace(burst, length=200, ppm=1000)
            self.assertEqual(self.median_of_three(short.errors, short), 0)

    def test_a_cheap_radio_with_impulses_costs_little(self):
        def spoil(samples):
            samples = samples + impulsive(self.rng, len(samples), 1.2, 38)
            return 1e-4 * (samples + 0.08j * samples.conj() + 4 - 3j)

        burst = Burst(QPSK, 22, length=10_000, offset=0.2)
        self.assertLess(self.median_of_three(burst.loss_db, burst, spoil), 2)

    def test_impulses_that_ring_outside_the_band_are_left_to_the_filter(self):
        def spoil(samples):
            ringing = np.hanning(41) * np.cos(2.2 * np.arange(41))
            clicks = 30 * (self.rng.random(len(samples)) < 2e-3)
            clicks[200] = 30
            return samples + signal.lfilter(ringing, 1, clicks)

        burst = Burst(BPSK, 18, kind="levels", sps=6)
        self.assertEqual(self.median_of_three(burst.errors, burst, spoil), 0)

    def test_a_dc_offset_that_has_gone_is_forgotten(self):
        burst = Burst(QPSK, 18, training=128)
        for offset in (3, 1e4):
            sent, samples = burst.transmit(self.rng)
            before = offset + 0.01 * gaussian(self.rng, 20_000)
            result = burst.receive(sent, np.r_[before, samples])
            self.assertEqual(burst.errors(sent, result.symbols[result.training_starts[0] :]), 0)

    def test_status_and_lock_describe_the_burst(self):
        for burst in (Burst(QPSK, 14), Burst(QAM16, 22, training=128)):
            result = burst.receive(*burst.transmit(self.rng))
            status = result.status
            self.assertFalse(status["locked"])
            self.assertEqual(status["locked_symbols"], result.locked.sum())
            self.assertAlmostEqual(status["locked_symbols"], burst.length, delta=150)
            self.assertAlmostEqual(status["sps"] / burst.sps, 1.003, delta=7e-4)
            self.assertAlmostEqual(status["carrier"] * burst.sps, burst.offset, delta=3e-3)

    def test_it_never_locks_on_noise_a_tone_or_the_wrong_rate(self):
        noise = gaussian(self.rng, 80_000)
        tone = np.exp(0.1j * np.arange(len(noise))) + 0.1 * noise
        other = shaped(self.rng.choice(QPSK, 15_000), 5.7)
        for samples in (noise, tone, other, np.zeros(5000, complex)):
            for points in (BPSK, QPSK):
                self.assertLess(robust.demodulate(samples, 4, points).locked.mean(), 0.01)
        for points in (BPSK, PAM4):
            self.assertFalse(robust.demodulate(noise.real, 4, points).locked.any())

    def test_training_and_sync_words_fix_the_place_and_the_rotation(self):
        for points, training, receiver in (
            (BPSK, 24, "auto"),
            (QPSK, 32, "auto"),
            (QAM16, 128, "auto"),
            (QAM16, 128, "detector"),
        ):
            burst = Burst(points, 25, training=training, length=700, ppm=300)
            sent, samples = burst.transmit(self.rng)
            result = burst.receive(sent, samples, receiver=receiver, soft_bits=True)
            [start], bits = result.training_starts, len(points).bit_length() - 1
            labels = abs(sent[:, None] - points).argmin(1)
            expected = labels[:, None] >> np.arange(bits)[::-1] & 1
            found = result.soft_bits.reshape(-1, bits)[start:][: len(sent)] > 0
            self.assertLess(np.mean(found[training:] != expected[training:]), 0.01)

    def test_recorded_satellites_give_all_their_frames(self):
        for name, link in (satellite.DOWNLINKS | satellite.FM_DOWNLINKS).items():
            rate, audio = read_wav(f"{name}.wav")
            result = robust.demodulate(audio, rate / link.baud, BPSK, link.carrier_hz / rate)
            self.assertGreaterEqual(satellite.count_frames(result.symbols), link.frames, name)


class Streams(harness.TestCase):
    def test_the_block_equals_the_function_however_the_input_is_cut(self):
        for burst in (Burst(QPSK, length=500), Burst(QAM16, 25, length=500, training=64)):
            sent, samples = burst.transmit(self.rng)
            samples[1000] = np.nan
            expected = burst.receive(sent, samples)
            for chunk in (None, 37):
                block = robust.demodulator(
                    burst.sps, as_constellation(burst.points), 0, sent[: burst.training]
                )
                sink = harness.run(source_of(samples), block, chunk)
                self.assert_same(data_of(sink), expected.symbols)
                self.assert_same(tag_offsets(sink), expected.training_starts)
                changes = np.flatnonzero(np.diff(expected.locked, prepend=False))
                self.assert_same(tag_offsets(sink, "lock"), changes)
                self.assertEqual(block.status(), expected.status | {"bad_samples": 1})


class Block(harness.SeededTestCase):
    def test_float_input_soft_bits_and_a_second_run(self):
        burst = Burst(PAM4, 20, kind="levels", length=500)
        sent, samples = burst.transmit(self.rng)
        expected = burst.receive(sent, samples, soft_bits=True)
        block = robust.demodulator(burst.sps, as_constellation(PAM4), input_type="float")
        for _ in range(2):
            graph, soft = gr.top_block(), blocks.vector_sink_f()
            graph.connect(blocks.vector_source_f(samples.tolist()), block, blocks.null_sink(8))
            graph.connect((block, 1), soft)
            graph.run()
            graph.disconnect_all()
            np.testing.assert_array_equal(data_of(soft), expected.soft_bits)

    def test_tags_move_to_their_symbols(self):
        sent = self.rng.choice(QPSK, 4000)
        samples = shaped(sent, 7.03)
        tags = [(round(7.03 * k), "mark") for k in (0, 1500, 3999)] + [(len(samples) - 1, "end")]
        sink = harness.run(
            source_of(samples, (), tags), robust.demodulator(7, as_constellation(QPSK))
        )
        self.assertEqual(tag_offsets(sink, "mark"), [0, 1500, 3999])
        self.assertEqual(tag_offsets(sink, "end"), [len(sink.data()) - 1])

    def test_symbols_come_within_the_stated_latency(self):
        for burst in (Burst(QPSK), Burst(QPSK, 15, "oqpsk"), Burst(QAM16, 25), Burst(training=128)):
            sent, samples = replace(burst, length=8000, ppm=0).transmit(self.rng)
            known = sent[: burst.training]
            options = {"training_sequence": known, "modulation": burst.modulation}
            latency = robust.demodulator(
                burst.sps, as_constellation(burst.points), **options
            ).latency()
            stream, given, made = DemodulationStream(burst.sps, burst.points, **options), 0, 0
            for piece in np.array_split(samples, 700):
                given, made = given + len(piece), made + len(stream.process(piece).symbols)
                self.assertLess(given - made * burst.sps, latency)
            self.assertGreater(given - made * burst.sps, latency / 2)

    @given(st.floats(1.2, 1000), st.integers(0, 6000), st.booleans())
    def test_any_length_at_any_rate_gives_its_symbols(self, sps, size, is_real):
        samples = gaussian(np.random.default_rng(size), size)
        symbols = robust.demodulate(samples.real if is_real else samples, sps, BPSK).symbols
        self.assertAlmostEqual(len(symbols), size / sps, delta=2 + 0.04 * size / sps)

    def test_bad_parameters_are_named(self):
        good = {"samples": np.ones(9, complex), "sps": 4, "constellation": QPSK}
        for cause, changes in (
            ("sps", {"sps": 1.1}),
            ("carrier", {"carrier": 0.6}),
            ("carrier of real samples", {"samples": np.ones(9), "carrier": 0.01}),
            ("baseband levels", {"samples": np.ones(9)}),
            ("training_sequence length", {"training_sequence": QPSK}),
            ("sync word", {"training_sequence": [1] * 30}),
            ("for the detector", {"receiver": "detector"}),
            ("modulation", {"modulation": "fm"}),
            ("2 for MSK", {"modulation": "msk"}),
            ("diagonals", {"modulation": "oqpsk", "constellation": ring(4)}),
            ("power of two", {"constellation": ring(3), "soft_bits": True}),
        ):
            with self.assertRaisesRegex(ValueError, cause):
                robust.demodulate(**good | changes)
        with self.assertRaisesRegex(ValueError, "input_type"):
            robust.demodulator(4, digital.constellation_qpsk().base(), input_type="short")


if __name__ == "__main__":
    gr_unittest.main()
