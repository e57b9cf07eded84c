# SPDX-License-Identifier: GPL-3.0-or-later
"""`impulsive_channel`."""

import harness
import numpy as np
from gnuradio import gr_unittest, robust
from harness import data_of, run, source_of, tag_offsets
from signals import ECHOES, decibels, gaussian, power


class Channel(harness.TestCase):
    def test_multipath_then_carrier_offset_with_tags_on_the_strongest_path(self):
        sent = gaussian(self.rng, 2000)
        channel = robust.impulsive_channel(2, np.inf, ECHOES, frequency_offset=0.01)
        sink = run(source_of(sent, [0, 500]), channel)
        expected = np.convolve(sent, ECHOES)[:2000] * np.exp(2j * np.pi * 0.01 * np.arange(2000))
        self.assertLess(decibels(power(data_of(sink) - expected)), -70)
        self.assertEqual(tag_offsets(sink), [1, 501])

    def test_gsnr_is_received_power_over_dispersion(self):
        channel = robust.impulsive_channel(2, 0, [1], seed=1)
        channel.set_alpha(1.3)
        channel.set_gsnr_db(12)
        channel.set_signal_power(4)
        channel.set_taps([3, 4j])
        noise = data_of(run(source_of(np.zeros(100_000)), channel))
        dispersion = -np.log(np.mean(np.cos(0.25 * noise.real))) / 0.25**1.3
        self.assertLess(abs(decibels(4 * 25 / dispersion) - 12), 0.1)

    def test_at_alpha_2_the_snr_is_6_db_below_the_gsnr(self):
        noise = data_of(run(source_of(np.zeros(50_000)), robust.impulsive_channel(2, 20, seed=1)))
        self.assertLess(abs(decibels(power(noise)) + 20 - 6.02), 0.1)

    def test_bursts_are_the_sources(self):
        channel = robust.impulsive_channel(1.5, 0, burst_length=8, seed=3)
        expected = robust.alpha_stable(1000, 1.5, burst_length=8, seed=3)
        self.assert_same(data_of(run(source_of(np.zeros(1000)), channel)), expected)

    def test_bad_parameters_are_named_and_change_nothing(self):
        channel = robust.impulsive_channel()
        scale = channel.noise_scale()
        bad = {"alpha": 3, "gsnr_db": np.nan, "taps": [], "frequency_offset": 1, "signal_power": 0}
        for name, value in bad.items():
            with self.assertRaisesRegex(ValueError, f"{name} must be"):
                robust.impulsive_channel(**{name: value})
            with self.assertRaisesRegex(ValueError, f"{name} must be"):
                getattr(channel, f"set_{name}")(value)
        self.assertEqual(
            (channel.noise_scale(), channel.alpha(), channel.taps()), (scale, 1.5, [1])
        )


if __name__ == "__main__":
    gr_unittest.main()
