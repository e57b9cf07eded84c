# SPDX-License-Identifier: GPL-3.0-or-later
"""`separate` loses no kind of source, and says truly how well it did."""

import warnings

import harness
import numpy as np
from gnuradio import gr_unittest, robust
from hypothesis import given, settings
from hypothesis import strategies as st
from mixtures import band_noise, fm, gap_db, keyed, match, mix, pulses, symbols, tones
from signals import QPSK, decibels, gaussian, power, recording

warnings.simplefilter("error", robust.SeparationWarning)
N = 8192


def quietly(x, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return robust.separate(x, **options)


def sinr_db(outputs, sources):
    """For each output, of the source that fits it best."""
    errors = np.array([match(sources, output[None])[0][0] for output in outputs])
    return decibels((1 - errors) / errors)


class Sources(harness.TestCase):
    def assert_separates(self, x, sources, most_gap_db=1.5, scored=np.s_[:]):
        result = robust.separate(x)
        self.assertEqual(len(result.sources), len(sources))
        for source in sources:
            gap = gap_db(result.sources[:, scored], x[:, scored], source[None, scored])
            self.assertLess(gap, most_gap_db)

    def test_any_one_source_comes_out_from_under_a_bounded_jammer(self):
        for name, wanted in {
            "white": gaussian(self.rng, N),
            "coloured": band_noise(self.rng, N, 0.4),
            "keyed": keyed(self.rng, N, 0.5),
            "rare pulses": keyed(self.rng, N, 0.02),
        }.items():
            for antennas in (2, 4):
                with self.subTest(name, antennas=antennas):
                    sources = np.array([wanted, 10 * fm(self.rng, N)])
                    self.assert_separates(mix(self.rng, sources, 22, antennas), sources, 2)

    def test_real_sources_and_keyed_ones(self):
        for sources in (
            self.rng.uniform(-1.7, 1.7, (3, N)) + 0j,
            np.array([keyed(self.rng, N, duty) for duty in (0.2, 0.4)]),
        ):
            self.assert_separates(mix(self.rng, sources, 25), sources)

    def test_keyed_sources_whose_principal_axes_are_even_mixtures(self):
        sources = np.array([keyed(self.rng, N, 0.5) for _ in range(2)])
        matrix = np.array([[1, 1], [1, 1j], [1j, 1]])
        self.assert_separates(mix(self.rng, sources, 25, matrix=matrix), sources)

    def test_two_equally_strong_sources_in_noise(self):
        """Their principal axes are their sum and their difference."""
        for _ in range(3):
            sources = symbols(self.rng, 2, 4 * N, [QPSK]) * tones([0.01, -0.01], 4 * N)
            matrix = np.exp(2j * np.pi * self.rng.random((5, 2)))
            self.assert_separates(mix(self.rng, sources, 2, matrix=matrix), sources, 0.3)

    def test_a_narrow_source_below_the_noise(self):
        sources = pulses(self.rng, 1, N, 40)
        self.assert_separates(mix(self.rng, sources, 0, 2), sources, 0.2)

    def test_an_iq_image_is_not_a_source(self):
        for count, snr_db in ((1, 30), (2, 30), (2, 45)):
            sources = symbols(self.rng, count, N) * tones([0.1, 0.11][:count], N)
            x = mix(self.rng, sources, snr_db, 5)
            self.assert_separates(x + 0.04 * gaussian(self.rng, 5, 1) * x.conj(), sources, 2)

    def test_noise_that_the_receivers_have_filtered_is_not_a_source(self):
        sources = pulses(self.rng, 1, N, 8)
        noise = np.array([band_noise(self.rng, N, 0.4) for _ in range(4)])
        self.assert_separates(gaussian(self.rng, 4, 1) * sources + 0.1 * noise, sources)

    def test_sixteen_pulsed_sources_are_counted(self):
        self.assertEqual(len(quietly(mix(self.rng, pulses(self.rng, 16, 4096, 4), 30)).sources), 16)

    def test_colliding_packets_are_found_in_a_long_recording(self):
        for overlap, make in (
            (60, lambda: pulses(self.rng, 1, 1200, 4)[0]),
            (360, lambda: band_noise(self.rng, 1200, 0.5)),
        ):
            sources, start = np.zeros((2, 300_000), complex), self.rng.integers(290_000)
            sources[0, start:][:1200], sources[1, start + 1200 - overlap :][:1200] = make(), make()
            x = mix(self.rng, sources, 25)
            self.assert_separates(x, sources, 1, np.s_[start : start + 2400 - overlap])

    def test_the_sources_and_the_residual_hold_all_of_the_input(self):
        @settings(max_examples=12)
        @given(st.integers(2, 6), st.integers(1, 7), st.floats(5, 50), st.integers(0, 2**32))
        def check(antennas, count, snr_db, seed):
            rng = np.random.default_rng(seed)
            x = mix(rng, symbols(rng, count, 600), snr_db, matrix=gaussian(rng, antennas, count))
            result = quietly(x, num_sources=min(count, antennas))
            rows = np.r_[result.sources, result.residual, np.ones((1, 600))]
            self.assertEqual(len(rows), antennas + 1)
            self.assertLess(decibels(power(x @ np.linalg.pinv(rows) @ rows - x)), -80)

        check()

    def test_the_wanted_source_comes_first(self):
        sources = pulses(self.rng, 3, N, 8) * tones([-0.1, 0, 0.1], N)
        x = mix(self.rng, sources, 30)
        for wanted, middle in zip(sources, (-0.1, 0, 0.1), strict=True):
            for pin in (
                {"wanted_band": (middle - 0.07, middle + 0.07)},
                {"wanted_preamble": wanted[3000:3400], "num_sources": 1},
            ):
                self.assertGreater(sinr_db(robust.separate(x, **pin).sources[:1], wanted[None]), 18)
        with self.assertWarnsRegex(robust.SeparationWarning, "wanted signal is not found"):
            self.assertEqual(len(robust.separate(x, wanted_band=(0.3, 0.4)).sources), 3)


class Claims(harness.TestCase):
    def test_the_snr_of_any_source_with_an_antenna_to_spare(self):
        sources = np.r_[pulses(self.rng, 1, N, 4), [fm(self.rng, N), band_noise(self.rng, N, 0.5)]]
        for snr_db in (12, 25):
            result = robust.separate(mix(self.rng, sources, snr_db, 4))
            self.assertLess(abs(result.snr_db - sinr_db(result.sources, sources)).max(), 4)

    def test_a_strong_jammer_kills_no_antenna(self):
        sources = np.r_[symbols(self.rng, 1, N), [100 * band_noise(self.rng, N, 0.5)]]
        result = robust.separate(mix(self.rng, sources, 25))
        self.assertTrue(result.separated and len(result.sources) == 2)

    def test_a_result_as_good_as_the_wiener_filter_is_separated(self):
        sources = symbols(self.rng, 2, N, [QPSK])
        x = mix(self.rng, sources, 12, matrix=np.array([[1, 0.7], [0.6j, 1j]]))
        self.assertLess(gap_db(robust.separate(x).sources, x, sources), 0.5)

    def test_a_common_symbol_clock_is_no_mixture(self):
        for _ in range(4):
            self.assertTrue(robust.separate(mix(self.rng, pulses(self.rng, 3, N, 2), 30)).separated)

    def test_a_skew_is_named_with_its_size(self):
        for antennas, late, skew in ((2, 1, 100), (3, 0, -7), (3, 2, 900)):
            sources = symbols(self.rng, antennas, N, [QPSK])
            x = mix(self.rng, sources, 35, matrix=np.fft.fft(np.eye(antennas)))
            x[late] = np.roll(x[late], skew)
            words = f"antenna {late} is {abs(skew)}.0 samples {'late' if skew > 0 else 'early'}"
            with self.assertWarnsRegex(robust.SeparationWarning, words):
                result = robust.separate(x)
            self.assertLess(abs(result.skew - skew * np.eye(antennas)[late]).max(), 0.1)
            self.assertFalse(result.separated or result.snr_db.max() > 9)

    def test_a_skew_out_of_range_is_given_no_size(self):
        x = mix(self.rng, symbols(self.rng, 1, N), 30, 2)
        result = quietly(np.array([x[0], np.roll(x[1], 3000)]))
        self.assertFalse(result.skew.any())

    def test_echoes_are_named(self):
        sources = symbols(self.rng, 2, N, [QPSK])
        x = mix(self.rng, np.r_[sources, np.roll(sources[:1], 9)], 30, matrix=np.fft.fft(np.eye(3)))
        with self.assertWarnsRegex(robust.SeparationWarning, "^the outputs hold one signal"):
            robust.separate(x)

    def test_two_recorded_users_and_the_skew_of_their_receivers(self):
        """Each sends alone for 160 samples before the payload."""
        x = np.load(recording("renew_two_users_2.npy"))[::2]
        with self.assertWarnsRegex(robust.SeparationWarning, r"is 1\.\d samples"):
            outputs = robust.separate(x[:, 390:], 2).matrix @ x
        ratios = [decibels(power(row[70:210]) / power(row[230:370])) for row in outputs]
        self.assertGreater(min(max(ratios), -min(ratios)), 10)


if __name__ == "__main__":
    gr_unittest.main()
