# SPDX-License-Identifier: GPL-3.0-or-later
"""The alpha-stable sources and `alpha_stable`."""

import harness
import numpy as np
from gnuradio import blocks, gr, gr_unittest, robust
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from signals import decibels, power


def draw(source, count, chunk=None):
    size = source.output_signature().sizeof_stream_item(0)
    sink = blocks.vector_sink_c() if size == gr.sizeof_gr_complex else blocks.vector_sink_f()
    graph = gr.top_block()
    graph.connect(source, blocks.head(size, count), sink)
    if chunk:
        source.set_max_noutput_items(chunk)
    graph.run()
    return harness.data_of(sink)


def characteristic_function(noise, w):
    return np.mean(np.exp(1j * (np.conj(w) * noise.astype(complex)).real))


class Law(harness.TestCase):
    def test_complex_noise_is_isotropic_and_stable(self):
        for alpha in (0.3, 1, 1.5, 1.999, 2):
            noise = robust.alpha_stable(200_000, alpha, 0.5, seed=1)
            for w in (0.5, 2j, 2.5 - 2.5j):
                expected = np.exp(-((0.5 * abs(w)) ** alpha))
                self.assertLess(abs(characteristic_function(noise, w) - expected), 0.008)

    def test_real_noise_has_the_s1_characteristic_function(self):
        scale = 3
        for alpha, beta in ((0.5, 1), (0.9, -0.4), (1, 0), (1, -1), (1, 0.6), (1.5, 1), (2, 0.7)):
            noise = robust.alpha_stable(200_000, alpha, scale, beta=beta, seed=2, dtype="f4")
            for w in (0.1, 0.4):
                turn = -2 / np.pi * np.log(w) if alpha == 1 else np.tan(np.pi * alpha / 2)
                expected = np.exp(-((scale * w) ** alpha) * (1 - 1j * beta * turn))
                self.assertLess(abs(characteristic_function(noise, w) - expected), 0.008)

    def test_real_noise_matches_scipy(self):
        noise = robust.alpha_stable(100_000, 1.3, 2, beta=-0.6, seed=3, dtype="f4")
        peer = stats.levy_stable.rvs(1.3, -0.6, scale=2, size=100_000, random_state=self.rng)
        self.assertGreater(stats.ks_2samp(noise, peer).pvalue, 1e-3)

    def test_tails_follow_the_power_law(self):
        count, alpha, level = 2_000_000, 0.8, 1e5
        one_side = special.gamma(alpha) * np.sin(np.pi * alpha / 2) / np.pi * level**-alpha
        for dtype in ("c8", "f4"):
            noise = robust.alpha_stable(count, alpha, seed=4, dtype=dtype).real
            for beyond in (noise > level, noise < -level):
                self.assertLess(abs(decibels(beyond.mean() / one_side)), 1.5)

    def test_full_skew_has_one_sign(self):
        self.assertGreaterEqual(
            robust.alpha_stable(10**6, 0.6, beta=1, dtype="f4", seed=5).min(), 0
        )

    def test_bursts_share_an_amplitude_and_keep_the_law(self):
        noise = robust.alpha_stable((100_000, 6), 1.2, burst_length=6, seed=6)
        self.assertLess(abs(characteristic_function(noise, 1) - np.exp(-1)), 0.008)
        size = np.log(abs(noise))
        self.assertGreater(np.corrcoef(size[:, 0], size[:, 5])[0, 1], 0.4)
        self.assertLess(abs(np.corrcoef(size[1:, 0], size[:-1, 5])[0, 1]), 0.02)

    def test_output_is_finite_for_any_law(self):
        @given(st.floats(0, 2, exclude_min=True), st.floats(0, 1e30), st.floats(-1, 1))
        def check(alpha, scale, beta):
            for options in ({}, {"beta": beta, "dtype": "f4"}):
                noise = robust.alpha_stable(5000, alpha, scale, seed=7, **options)
                self.assertTrue(np.isfinite(noise).all())
                self.assertTrue(scale > 0 or not noise.any())

        check()


class Blocks(harness.TestCase):
    def test_a_seed_repeats_for_any_buffer_size_and_in_the_array_function(self):
        for chunk in (None, 5):
            source = robust.alpha_stable_noise_source_c(1.4, 2.0, seed=2**63, burst_length=3)
            expected = robust.alpha_stable(3000, 1.4, 2.0, seed=2**63, burst_length=3)
            self.assert_same(draw(source, 3000, chunk), expected)
            source = robust.alpha_stable_noise_source_f(1.4, 2.0, 0.5, seed=np.int64(0))
            expected = robust.alpha_stable(3000, 1.4, 2.0, beta=0.5, seed=0, dtype="f4")
            self.assert_same(draw(source, 3000, chunk), expected)

    def test_other_seeds_and_no_seed_differ(self):
        streams = [robust.alpha_stable(100, 1.5, seed=seed) for seed in (None, None, 0, 2**32)]
        self.assertEqual(len(np.unique(streams)), 400)

    def test_setters_act_on_a_running_source(self):
        source = robust.alpha_stable_noise_source_c(0.7, seed=1)
        graph, probe = gr.top_block(), blocks.probe_signal_vc(4096)
        graph.connect(source, blocks.stream_to_vector(gr.sizeof_gr_complex, 4096), probe)
        graph.start()
        source.set_alpha(2)
        source.set_scale(5)
        settled = harness.wait_until(lambda: abs(power(np.array(probe.level())) - 100) < 5)
        graph.stop()
        graph.wait()
        self.assertTrue(settled)

    def test_bad_parameters_are_named_and_change_nothing(self):
        for name, value in (
            ("alpha", 0),
            ("alpha", np.nan),
            ("scale", -1),
            ("beta", 2),
            ("seed", -1),
        ):
            with self.assertRaisesRegex(ValueError, f"{name} must be"):
                robust.alpha_stable_noise_source_f(**{"alpha": 1.5, name: value})
        source = robust.alpha_stable_noise_source_c(1.5)
        with self.assertRaisesRegex(ValueError, "burst_length must be from 1 to"):
            source.set_burst_length(0)
        self.assertEqual(source.burst_length(), 1)
        for name, options in (("beta", {"beta": 1}), ("dtype", {"dtype": float})):
            with self.assertRaisesRegex(ValueError, f"{name} must be"):
                robust.alpha_stable(1, 1.5, **options)


if __name__ == "__main__":
    gr_unittest.main()
