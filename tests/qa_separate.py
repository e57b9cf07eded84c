# SPDX-License-Identifier: GPL-3.0-or-later
"""`separate`, and the criterion that it minimises."""

import warnings

import harness
import numpy as np
from gnuradio import digital, gr_unittest, robust
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from mixtures import gap_db, match, mix, pulses, symbols
from scipy import optimize, spatial
from signals import (
    APSK32,
    QAM16,
    QPSK,
    decibels,
    gaussian,
    impulsive,
    nearest,
    power,
    recording,
    ring,
    square_qam,
)

warnings.simplefilter("error", robust.SeparationWarning)


class Criterion(harness.TestCase):
    def test_perimeter_is_that_of_the_convex_hull(self):
        for y in (gaussian(self.rng, 500), self.rng.choice(square_qam(4), 200)):
            hull = spatial.ConvexHull(np.c_[y.real, y.imag])
            self.assertAlmostEqual(robust.perimeter(y), hull.area)
        self.assertEqual([robust.perimeter(y) for y in ([], [1j], [0, 2, 1, 1])], [0, 0, 4])

    def test_perimeter_scales_with_a_gain_and_ignores_a_shift(self):
        values = st.complex_numbers(max_magnitude=100)

        @given(arrays(complex, st.integers(1, 30), elements=values), values, values)
        def check(y, gain, shift):
            expected = abs(gain) * robust.perimeter(y)
            self.assertAlmostEqual(robust.perimeter(gain * y + shift), expected, 6)

        check()

    def test_contrast_follows_its_formula_and_ignores_scale_and_order(self):
        y = gaussian(self.rng, 3, 100)
        expected = np.prod([*map(robust.perimeter, y)]) / np.sqrt(
            np.linalg.det(np.cov(y, bias=True)).real
        )
        self.assertAlmostEqual(robust.perimeter_contrast([[1e-9], [3j], [7]] * y[::-1]), expected)

    def test_the_solver_reaches_the_minimum_of_the_exact_contrast(self):
        sources = symbols(self.rng, 2, 500)
        found = robust.separate(mix(self.rng, sources, 50)).sources.astype(complex)

        def log_contrast(e):
            change = [[1, e[0] + 1j * e[1]], [e[2] + 1j * e[3], 1]]
            return np.log(robust.perimeter_contrast(change @ found))

        simplex = 0.02 * np.vstack([np.zeros(4), np.eye(4)])
        polished = optimize.minimize(
            log_contrast, np.zeros(4), method="Nelder-Mead", options={"initial_simplex": simplex}
        )
        self.assertLess(log_contrast(np.zeros(4)) - polished.fun, 1e-3)
        self.assertLess(np.linalg.norm(polished.x), 3e-3)


class Separate(harness.TestCase):
    def mean_gap(self, make_sources, snr_db, runs=4, antennas=None, impulses=None, **options):
        gaps = []
        for _ in range(runs):
            sources = make_sources()
            x = mix(self.rng, sources, snr_db, antennas)
            result = robust.separate(x + impulses(x.shape) if impulses else x, **options)
            self.assertEqual(len(result.sources), len(sources))
            gaps.append(gap_db(result.matrix @ x, x, sources))
        return np.mean(gaps)

    def test_the_papers_ten_sources_in_300_samples(self):
        def sources():
            return symbols(self.rng, 10, 300)

        self.assertLess(self.mean_gap(sources, 35, 2, num_sources=10), 2.2)
        self.assertLess(
            self.mean_gap(sources, 35, 2, num_sources=10, constellations=[QAM16, APSK32]), 0.05
        )

    def test_any_snr_and_constellation(self):
        kinds = (ring(2), QPSK, ring(8), square_qam(8))
        for snr_db in (10, 25, 70):
            self.assertLess(
                self.mean_gap(lambda: symbols(self.rng, 4, 1024, kinds), snr_db), 0.8, snr_db
            )

    def test_counts_the_sources_on_more_antennas(self):
        for antennas, count in ((2, 1), (3, 2), (8, 3), (16, 2)):
            gap = self.mean_gap(lambda n=count: symbols(self.rng, n, 1024), 25, 2, antennas)
            self.assertLess(gap, 0.5, antennas)

    def test_cancels_a_gaussian_interferer_with_a_spare_antenna(self):
        sources = np.r_[symbols(self.rng, 2, 2000), 10 * gaussian(self.rng, 1, 2000)]
        x = mix(self.rng, sources, 30, 6)
        self.assertLess(gap_db(robust.separate(x).sources, x, sources[:2]), 0.8)

    def test_impulses_large_and_small(self):
        def rare(size):
            return lambda shape: (
                size * gaussian(self.rng, *shape) * (self.rng.random(shape[1]) < 0.01)
            )

        def stable(shape):
            return impulsive(self.rng, np.prod(shape), 1.3, 28).reshape(shape)

        for impulses in (rare(1e6), rare(3), rare(0.3), stable):
            self.assertLess(
                self.mean_gap(lambda: symbols(self.rng, 3, 1024), 35, impulses=impulses), 1
            )

    def test_correlated_sources(self):
        def sources():
            rows = symbols(self.rng, 3, 1500, [QAM16])
            return np.where(self.rng.random(rows.shape) < 0.4, rows[0], rows)

        self.assertLess(self.mean_gap(sources, 40, num_sources=3), 3)

    def test_two_bursts_and_a_steady_source_among_spare_antennas(self):
        def sources():
            rows = symbols(self.rng, 3, 2048)
            rows[0, 600:] = rows[1, :400] = rows[1, 1100:] = 0
            return rows

        self.assertLess(self.mean_gap(sources, 30, antennas=5), 1)

    def test_pulses_are_solved_at_their_symbol_instants(self):
        for sps in (2, 4.5):
            gap = self.mean_gap(
                lambda s=sps: pulses(self.rng, 3, 4096, s, 0.25), 40, 2, sps=sps, rolloff=0.25
            )
            self.assertLess(gap, 0.6)

    def test_offset_level_and_the_stated_identity(self):
        sources = symbols(self.rng, 2, 1000)
        clean, offset = mix(self.rng, sources, 40, 3), np.array([[3], [-2j], [0.1]])
        for gain in (1e-9, 1e9):
            x = gain * (clean + offset)
            result = robust.separate(x)
            self.assertLess(gap_db(result.sources, clean, sources), 0.6)
            self.assertLess(decibels(power(result.offset / gain - offset)), -45)
            self.assertLess(
                decibels(power(result.matrix @ (x - result.offset) - result.sources)), -90
            )
            self.assertLess(abs(decibels(power(result.sources))), 0.2)

    def test_constellations_align_the_sources_even_off_frequency(self):
        sources = symbols(self.rng, 2, 3000, [QPSK, QAM16])
        sources[1] *= np.exp(2j * np.pi * 0.004 * np.arange(3000))
        x = mix(self.rng, sources, 30)
        result = robust.separate(x, constellations=[digital.constellation_qpsk(), 5 * QAM16])
        still, turning = result.sources[match(result.sources, sources)[1]]
        self.assertLess(decibels(power(still - nearest(2 * QPSK, still)) / 4), -24)
        self.assertLess(abs(decibels(power(turning) / 25)), 0.3)
        self.assertLess(gap_db(result.sources, x, sources), 0.02)

    def test_a_wrong_hint_does_no_harm(self):
        for hints in ({"constellations": [ring(8)]}, {"sps": 3}):
            self.assertLess(self.mean_gap(lambda: symbols(self.rng, 2, 2000), 45, **hints), 0.6)

    def test_snr_estimate(self):
        for snr_db in (20, 40):
            x = mix(self.rng, symbols(self.rng, 2, 4096), snr_db, matrix=np.eye(2))
            self.assertLess(abs(robust.separate(x).snr_db - snr_db).max(), 4)

    def test_a_long_input_with_missing_samples(self):
        sources = symbols(self.rng, 2, 150_001)
        x = mix(self.rng, sources, 30)
        x[0, 5], x[:, 70_000:71_000] = np.nan, 0
        sources[:, 5] = sources[:, 70_000:71_000] = 0
        self.assertLess(decibels(match(robust.separate(x).sources, sources)[0].max()), -24)

    def test_measured_wifi_channels(self):
        matrices = np.load(recording("wifi_channels_3x2.npy")).reshape(-1, 3, 2)
        for matrix in self.rng.choice(matrices, 4):
            sources = symbols(self.rng, 2, 1024)
            x = mix(self.rng, sources, 40, matrix=matrix / np.linalg.norm(matrix))
            self.assertLess(gap_db(robust.separate(x).sources, x, sources), 0.8)

    def test_says_what_it_cannot_separate(self):
        with self.assertRaisesRegex(ValueError, "no source found"):
            robust.separate(gaussian(self.rng, 3, 2000) * [[1], [3], [0.5]])
        with self.assertWarnsRegex(robust.SeparationWarning, "Gaussian signals"):
            result = robust.separate(mix(self.rng, gaussian(self.rng, 2, 2000), 30, 4))
        self.assertFalse(result.separated or result.snr_db.max() > 3)
        with self.assertRaisesRegex(ValueError, "no source found"):
            robust.separate(np.zeros((2, 500)))
        with self.assertWarnsRegex(robust.SeparationWarning, "only 1 of 3"):
            x = mix(self.rng, symbols(self.rng, 1, 2000), 30, 3)
            self.assertFalse(robust.separate(x, 3).separated)
        with self.assertWarnsRegex(robust.SeparationWarning, "more sources than antennas"):
            matrix = np.array([[1, 0.2, 0.6], [0.1j, 1, -0.6j]])
            self.assertFalse(
                robust.separate(
                    mix(self.rng, symbols(self.rng, 3, 4000), 30, matrix=matrix)
                ).separated
            )

    def test_names_a_faulty_antenna_and_works_without_it(self):
        sources = symbols(self.rng, 2, 1500)
        x = mix(self.rng, sources, 30, 3)
        for row, fault in (
            (0 * x[0], "is dead"),
            (0.03 * gaussian(self.rng, 1500), "is dead"),
            (2j * x[0], "duplicates"),
        ):
            with self.assertWarnsRegex(robust.SeparationWarning, f"^antenna 1 {fault}[a-z ]*$"):
                result = robust.separate(np.insert(x, 1, row, 0))
            self.assertLess(gap_db(result.sources, x, sources), 0.5)

    def test_bad_arguments_are_named(self):
        x = mix(self.rng, symbols(self.rng, 3, 500), 30)
        for arguments, message in (
            ((x.T,), "transposed"),
            ((x[0],), "2-dimensional"),
            ((x[:, :40],), "too short: 3 antennas need 64"),
            ((x, 4), "num_sources must be from 1 to the 3"),
            ((x[[0, 1, 1]], 3), "spans only 2 dimensions"),
            ((x, None, QAM16), "constellation must be 1-dimensional"),
            ((x, None, None, 1.5), "sps must be"),
            ((x, None, None, 4, 0), "rolloff must be"),
        ):
            with self.assertRaisesRegex(ValueError, message):
                robust.separate(*arguments)


if __name__ == "__main__":
    gr_unittest.main()
