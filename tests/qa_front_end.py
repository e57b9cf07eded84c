# SPDX-License-Identifier: GPL-3.0-or-later
"""The impulse blanker and the preamble detector."""

from dataclasses import replace

import harness
import numpy as np
import pmt
from gnuradio import blocks, digital, gr, gr_unittest, robust
from harness import data_of, make_receiver, run, source_of, tag_offsets
from scipy import signal
from signals import (
    QAM16,
    QPSK,
    as_constellation,
    decibels,
    gaussian,
    impulsive,
    make_link,
    nearest,
    power,
    square_qam,
)


def blank(samples, mode="taper", **options):
    block = robust.impulse_blanker(mode, **options)
    return data_of(run(source_of(samples), block)), block


def ringing(size, length, period, amplitude=30):
    """Pulses that decay by 35 dB over their length."""
    t = np.arange(size) % period - period // 2
    return amplitude * ((t >= 0) & (t < length)) * np.exp(-4 * abs(t) / length + 0.7j * t)


def best_fixed_db(received, sent):
    """Of clipping and blanking, at the best threshold."""
    size = abs(received) + 1e-12
    return max(
        snr_db(received * gain, sent)
        for limit in np.arange(1, 5, 0.25)
        for gain in (np.minimum(1, limit / size), size < limit)
    )


def snr_db(received, sent):
    gain = np.vdot(sent, received) / np.vdot(sent, sent)
    return decibels(power(gain * sent) / power(received - gain * sent))


def find(link, **options):
    return run(
        source_of(link.samples),
        robust.preamble_detector(link.training.tolist(), link.sps, **options),
    )


def values_of(sink, key):
    return np.array([pmt.to_double(tag.value) for tag in sink.tags() if str(tag.key) == key])


class Blanker(harness.TestCase):
    def test_costs_under_a_tenth_of_a_db_in_gaussian_noise(self):
        sent = make_link(self.rng, square_qam(8), frames=20, sps=4).samples
        for level_db in (-10, 10, 30):
            received = sent + 10 ** (-level_db / 20) * gaussian(self.rng, len(sent))
            for mode in ("taper", "clip", "blank"):
                self.assertLess(
                    snr_db(received, sent) - snr_db(blank(received, mode)[0], sent), 0.1
                )

    def test_comes_close_to_the_best_clipper_at_any_gain(self):
        sent = make_link(self.rng, QPSK, frames=10, sps=4).samples
        for alpha, gsnr_db in ((1.2, 8), (1.5, 12), (1.5, 22)):
            received = sent + impulsive(self.rng, len(sent), alpha, gsnr_db)
            best = max(
                snr_db(received * np.minimum(1, limit / abs(received)), sent)
                for limit in np.arange(1, 3, 0.2)
            )
            for gain in (1e-6, 1e6):
                cleaned, block = blank(gain * received)
                self.assertGreater(snr_db(cleaned, sent), best - 0.5)
            hit = np.mean(abs(cleaned / gain - received) > 1e-4)
            self.assertLess(abs(decibels(block.share_hit() / hit)), 2)

    def test_spares_both_ends_of_a_strong_burst(self):
        for start in (5000, 5017, 5063):
            samples = impulsive(self.rng, 8000, 1.5, 50).astype(np.complex64)
            samples[start : start + 300] += self.rng.choice(QAM16, 300)
            burst = np.s_[start : start + 300]
            self.assertLess(decibels(power(blank(samples)[0][burst] - samples[burst]) + 1e-12), -30)

    def test_matches_the_best_fixed_threshold_on_ofdm(self):
        sent = np.fft.ifft(self.rng.choice(QAM16, (600, 64)), norm="ortho").ravel()
        received = sent + 10 * (self.rng.random(len(sent)) < 0.01) * gaussian(self.rng, len(sent))
        self.assertGreater(snr_db(blank(received)[0], sent), best_fixed_db(received, sent) - 0.7)
        self.assertGreater(snr_db(blank(sent)[0] + 1e-9, sent), 28)

    def test_removes_ringing_pulses_up_to_max_length(self):
        sent = self.rng.choice(QPSK, 40_000)
        for length, options in ((100, {}), (2000, {"max_length": 2000})):
            received = sent + ringing(len(sent), length, 10_007)
            cleaned, _ = blank(received, **options)
            self.assertGreater(snr_db(cleaned, sent), snr_db(received, sent) + 15)
            self.assertGreater(snr_db(cleaned, sent), best_fixed_db(received, sent) - 2)

    def test_what_lasts_or_comes_often_is_signal(self):
        noise = 0.01 * gaussian(self.rng, 10_000)
        burst = noise + np.pad(np.ones(60), (5000, 4940))
        keyed = noise + (np.arange(10_000) % 250 > 150)
        self.assertLess(power(blank(burst)[0]), power(burst) / 10)
        self.assertLess(power(blank(burst, max_length=16)[0] - burst), 1e-5)
        self.assertLess(power((blank(keyed)[0] - keyed)[1500:]), 1e-5)

    def test_a_given_threshold_follows_the_formulas(self):
        samples = self.rng.choice(QPSK, 2000) * np.tile([1] * 99 + [8], 20)
        for mode, left in (("taper", 0.5), ("clip", 2), ("blank", 0)):
            cleaned, _ = blank(1e3 * samples, mode, threshold=2)
            expected = np.where(abs(samples) > 2, samples / 8 * left, samples)
            np.testing.assert_allclose(cleaned / 1e3, expected, atol=1e-5)

    def test_the_float_block_spares_gaussian_noise_and_removes_impulses(self):
        sent = self.rng.normal(size=30_000)
        received = sent + 20 * (self.rng.random(30_000) < 0.01) * self.rng.normal(size=30_000)
        for samples, least_db in ((sent, 26), (received, best_fixed_db(received, sent) - 2)):
            graph, sink = gr.top_block(), blocks.vector_sink_f()
            tag = gr.python_to_tag((777, pmt.intern("mark"), pmt.PMT_T, pmt.PMT_F))
            source = blocks.vector_source_f(samples, False, 1, [tag])
            graph.connect(source, robust.impulse_blanker_f(), sink)
            graph.run()
            self.assertGreater(snr_db(data_of(sink) + 1e-9, sent), least_db)
            self.assertEqual(tag_offsets(sink, "mark"), [777])

    def test_the_buffer_size_changes_no_bit(self):
        samples = impulsive(self.rng, 6000, 1.5, 10) + ringing(6000, 100, 2000)
        trickled = run(source_of(samples), robust.impulse_blanker(), chunk=37)
        self.assert_same(data_of(trickled), blank(samples)[0])

    def test_helps_a_stock_demodulator(self):
        sent = self.rng.choice(QPSK, 20_000)
        received = np.repeat(sent, 8) + impulsive(self.rng, 160_000, 1.3, 8)
        plain, helped = (
            np.mean(nearest(QPSK, x.reshape(-1, 8).mean(1)) != sent)
            for x in (received, blank(received)[0])
        )
        self.assertLess(helped, plain / 5)


class PreambleDetector(harness.TestCase):
    def test_one_tag_a_burst_on_the_strongest_path_at_any_gain(self):
        for sps, gain, offset in ((1, 1e-8, 0.02), (2, 1, -0.013), (4, 1e8, 0)):
            link = (
                make_link(self.rng, QPSK, sps=sps)
                .impulsive(self.rng, 1.2, 12)
                .off_frequency(offset)
            )
            sink = find(link.with_samples(gain * link.samples))
            self.assertEqual(len(tag_offsets(sink)), 8)
            self.assertLessEqual(abs(tag_offsets(sink) - link.starts).max(), sps // 2)
            self.assertLess(
                abs(values_of(sink, "freq_est") * sps / (2 * np.pi) - offset).max(), 1.2e-3
            )

    def test_estimates(self):
        link = make_link(self.rng, QPSK, [1], sps=4)
        late = signal.resample(link.samples, 4 * len(link.samples))[1::4]  # the peak is 1/4 early
        sink = find(
            link.with_samples(0.2 * np.exp(1j) * late + 0.02 * gaussian(self.rng, len(late)))
        )
        self.assertEqual(tag_offsets(sink, "corr_start"), list(link.starts))
        for key, expected, tolerance in (
            ("phase_est", 1, 0.1),
            ("time_est", -0.25, 0.15),
            ("amp_est", 5, 0.6),
            ("snr_est", 20, 1.5),
        ):
            self.assertLess(abs(np.median(values_of(sink, key)) - expected), tolerance, key)

    def test_false_alarms_stay_under_the_rate_in_any_white_noise(self):
        link = make_link(self.rng, QPSK)
        for noise in (gaussian(self.rng, 300_000), impulsive(self.rng, 300_000, 0.8, 0)):
            count = len(tag_offsets(find(link.with_samples(noise), false_alarm_rate=3e-4)))
            self.assertTrue(9 < count < 100, count)
        self.assertEqual(tag_offsets(find(link.with_samples(np.exp(0.01j * np.arange(5000))))), [])

    def test_a_wide_search_hands_the_offset_to_each_receiver(self):
        link = make_link(self.rng, QPSK, frames=2, sps=2).noisy(self.rng, 15).off_frequency(-0.11)
        found = find(link, max_offset=0.15)
        tags = [(tag.offset, str(tag.key), pmt.to_double(tag.value)) for tag in found.tags()]
        for name in ("mccc", "detector"):
            sink = run(source_of(link.samples, other_tags=tags), make_receiver(name, link))
            self.assertEqual(link.error_rate(data_of(sink)[tag_offsets(sink)[0] :]), 0)

    def test_drives_the_stock_equalizer(self):
        link = make_link(self.rng, QPSK, [1, 0.4j], frames=3).noisy(self.rng, 25)
        algorithm = digital.adaptive_algorithm_nlms(as_constellation(QPSK), 0.2).base()
        stock = digital.linear_equalizer(7, 1, algorithm, True, link.training.tolist(), "corr_est")
        symbols = data_of(run(source_of(link.samples, tag_offsets(find(link))), stock))
        self.assertEqual(link.error_rate(symbols[link.starts[0] :]), 0)

    def test_bad_parameters_are_named(self):
        good = {"preamble": [1, -1] * 32, "sps": 2}
        for name, value in (
            ("preamble", [1]),
            ("preamble", [0] * 64),
            ("sps", 0),
            ("false_alarm_rate", 1),
            ("max_offset", 0.6),
        ):
            with self.assertRaisesRegex(ValueError, f"{name}.* must be"):
                robust.preamble_detector(**good | {name: value})
        with self.assertRaisesRegex(ValueError, "mode must be"):
            robust.impulse_blanker("soft")


class Streams(harness.TestCase):
    def test_nothing_is_lost_all_is_finite_and_the_buffer_size_changes_no_bit(self):
        link = make_link(self.rng, QPSK, frames=3, sps=2).impulsive(self.rng, 1.5, 15)
        link.samples[1000:1004] = np.nan, np.inf, 1e38, 1e-42
        link.samples[2600:3300] = 0
        for make in (
            robust.impulse_blanker,
            lambda: robust.preamble_detector(link.training.tolist(), 2),
        ):
            whole, cut = (
                run(source_of(link.samples, other_tags=[(777, "other")]), make(), n)
                for n in (None, 11)
            )
            self.assert_same(data_of(cut), data_of(whole))
            self.assertTrue(np.isfinite(data_of(whole)).all())
            self.assertEqual(
                (tag_offsets(cut), tag_offsets(cut, "other")), (tag_offsets(whole), [777])
            )
            for size in (0, 1, 257, 1500):
                self.assertEqual(len(run(source_of(link.samples[:size]), make()).data()), size)
        self.assertEqual(len(tag_offsets(whole)), 3)
        ends_with_it = replace(link, samples=link.samples[: link.starts[0] + 256])
        self.assertEqual(len(tag_offsets(find(ends_with_it))), 1)


if __name__ == "__main__":
    gr_unittest.main()
