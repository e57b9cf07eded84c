# SPDX-License-Identifier: GPL-3.0-or-later
"""The correntropy paper's properties, in their corrected forms, and its fixed point."""

import harness
import numpy as np
from gnuradio import gr_unittest, robust
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from signals import decibels, gaussian, impulsive, power

seeds = st.integers(0, 2**32)
widths = st.floats(0.2, 20)


@st.composite
def pairs(draw, longest=50):
    return gaussian(np.random.default_rng(draw(seeds)), 2, draw(st.integers(1, longest)))


def laplacian(a, b, sigma):
    return np.exp(-abs(a - b) / sigma)


def assert_close(actual, expected, rtol=1e-9):
    np.testing.assert_allclose(actual, expected, rtol=rtol)


class Properties(gr_unittest.TestCase):
    @given(pairs(), widths, st.sampled_from([robust.gaussian_kernel, laplacian]))
    def test_1_symmetric(self, pair, sigma, kernel):
        a, b = pair
        self.assertEqual(
            robust.correntropy(a, b, sigma, kernel), robust.correntropy(b, a, sigma, kernel)
        )

    @given(pairs(), widths)
    def test_2_positive_and_bounded(self, pair, sigma):
        peak = 1 / (2 * np.pi * sigma**2)
        self.assertTrue(0 < robust.correntropy(*pair, sigma) < peak)
        assert_close(robust.correntropy(pair[0], pair[0], sigma), peak)

    @given(pairs(), st.floats(2, 20))
    def test_3_a_sum_of_even_moments(self, pair, sigma):
        k = np.arange(40)
        moments = np.mean(abs(pair[0] - pair[1])[:, None] ** (2 * k), axis=0)
        series = np.sum(moments * (-0.5 / sigma**2) ** k / special.factorial(k))
        assert_close(robust.correntropy(*pair, sigma), series / (2 * np.pi * sigma**2))

    @given(pairs())
    def test_3_a_wide_kernel_measures_the_mean_square_error(self, pair):
        (a, b), sigma = pair, 1000
        shortfall = 1 - 2 * np.pi * sigma**2 * robust.correntropy(a, b, sigma)
        correlation = np.mean(a * b.conj())
        assert_close(2 * sigma**2 * shortfall, power(a) + power(b) - 2 * correlation.real, 1e-4)

    @given(seeds, st.floats(0.5, 2))
    def test_4_a_narrow_kernel_measures_the_density_of_no_error(self, seed, spread):
        a, error = gaussian(np.random.default_rng(seed), 2, 100_000)
        estimate = robust.correntropy(a, a + spread * error, 0.07 * spread)
        assert_close(estimate, 1 / (np.pi * spread**2), 0.1)

    @given(pairs(8), st.floats(0.3, 2))
    def test_4_1_the_parzen_estimate_integrated_along_the_plane_of_equality(self, pair, sigma):
        u = np.linspace(-20, 20, 2001)[:, None]
        along = [
            (stats.norm.pdf(u, part(pair[0]), sigma) * stats.norm.pdf(u, part(pair[1]), sigma)).sum(
                0
            )
            for part in (np.real, np.imag)
        ]
        integral = np.mean(along[0] * along[1]) * 0.02**2
        assert_close(robust.correntropy(*pair, np.sqrt(2) * sigma), integral, 1e-6)

    @given(seeds, st.floats(0.1, 0.3), st.integers(200, 400))
    def test_5_unbiased_with_a_variance_that_falls_as_n_sigma_squared(self, seed, sigma, count):
        errors = gaussian(np.random.default_rng(seed), 1000, count)
        estimates = robust.correntropy(errors, 0, sigma)
        mean = 1 / (np.pi * (1 + 2 * sigma**2))
        mean_square = 1 / (4 * np.pi**2 * sigma**2 * (1 + sigma**2))
        assert_close(estimates.mean(), mean, 0.04)
        assert_close(count * estimates.var(), mean_square - mean**2, 0.2)

    @given(pairs(), widths)
    def test_6_real_inputs_give_real_correntropy_over_a_factor(self, pair, sigma):
        real = stats.norm.pdf(pair[0].real - pair[1].real, scale=sigma).mean()
        assert_close(robust.correntropy(*pair.real, sigma) * np.sqrt(2 * np.pi) * sigma, real)

    @given(pairs(), widths)
    def test_7_polar_form(self, pair, sigma):
        (r, s), (theta, phi) = abs(pair), np.angle(pair)
        exponent = (-(r**2 + s**2) / 2 + r * s * np.cos(theta - phi)) / sigma**2
        expected = np.exp(exponent).mean() / (2 * np.pi * sigma**2)
        assert_close(robust.correntropy((r, theta), (s, phi), sigma, polar=True), expected)
        assert_close(robust.correntropy(*pair, sigma), expected)

    def test_axes_and_broadcasting(self):
        a = gaussian(np.random.default_rng(0), 3, 5)
        columns = [robust.correntropy(column, 1j, 1) for column in a.T]
        assert_close(robust.correntropy(a, 1j, 1, axis=0), columns)
        assert_close(robust.correntropy(a, 1j, 1, axis=None), np.mean(columns))

    def test_unsigned_integers_do_not_wrap(self):
        a, b = np.array([[1], [2]], np.uint8)
        assert_close(robust.correntropy(a, b, 1), np.exp(-0.5) / (2 * np.pi))

    def test_bad_input_names_its_cause(self):
        for cause, arguments in {
            "sigma": (1, 1, 0),
            "b must be finite": (1, np.nan, 1),
            "empty": ([], [], 1),
            "kernel": ([1, 2], 1, 1, lambda *_: 1),
        }.items():
            self.assertRaisesRegex(ValueError, cause, robust.correntropy, *arguments)
        self.assertRaisesRegex(
            TypeError, "tuple", robust.correntropy, [1, 2], [1, 2], 1, polar=True
        )


def equation_36(x, d, sigma, iterations):
    """As the paper has it, for y = w^H x."""
    w = np.zeros(x.shape[1], complex)
    for _ in range(iterations):
        g = np.exp(-(abs(d - x @ w.conj()) ** 2) / (4 * sigma**2))
        w = np.linalg.solve((g * x.T) @ x.conj(), (g * d.conj()) @ x)
    return w


class Fit(harness.TestCase):
    def problem(self, taps=5, rows=400):
        x, w = gaussian(self.rng, rows, taps), gaussian(self.rng, taps) / np.sqrt(taps)
        return x, x @ w + impulsive(self.rng, rows, 1.2, 15), w

    def test_each_iteration_is_the_papers(self):
        for taps in (1, 5, 40):
            x, d, _ = self.problem(taps)
            for iterations in (1, 2, 30):
                fit = robust.mccc_fit(x, d, np.sqrt(2) * 0.7, max_iterations=iterations)
                expected = equation_36(x, d, 0.7, iterations).conj()
                self.assertLess(decibels(power(fit.taps - expected) / power(expected)), -90)

    def test_automatic_width_beats_least_squares_at_any_scale(self):
        x, d, w = self.problem()
        plain = power(np.linalg.lstsq(x, d, rcond=None)[0] - w)
        for columns, level in ((1, 1), (1e-30, 1e30), (10.0 ** np.arange(-8, 9, 4), 1e-9)):
            fit = robust.mccc_fit(x * columns, d * level)
            self.assertTrue(fit.converged)
            self.assertLess(decibels(power(fit.taps * columns / level - w) / plain), -10)
            residuals = abs(d * level - x * columns @ fit.taps)
            assert_close(fit.kernel_width, 2 * np.median(residuals), 0.02)

    def test_a_wide_kernel_is_least_squares(self):
        x, d, _ = self.problem()
        assert_close(robust.mccc_fit(x, d, 1e9).taps, np.linalg.lstsq(x, d, rcond=None)[0], 1e-5)

    def test_dependent_and_empty_columns_and_exact_data(self):
        x = gaussian(self.rng, 100, 2)
        rows = np.c_[x, x[:, 0], np.zeros(100)]
        fit = robust.mccc_fit(rows, x @ [1, 2j])
        self.assertTrue(fit.converged)
        self.assertLess(decibels(power(rows @ fit.taps - x @ [1, 2j]) + 1e-30), -100)
        self.assert_same(robust.mccc_fit(rows, np.zeros(100)).taps, 0)

    def test_bad_input_names_its_cause(self):
        x = np.ones((10, 2))
        for cause, arguments in {
            "length of desired": (x, np.ones(9)),
            "no fewer rows": (x.T, np.ones(2)),
            "1 to 256 columns": (np.ones((300, 257)), np.ones(300)),
            "finite": (x * np.inf, np.ones(10)),
            "kernel_width": (x, np.ones(10), -1),
        }.items():
            self.assertRaisesRegex(ValueError, cause, robust.mccc_fit, *arguments)


if __name__ == "__main__":
    gr_unittest.main()
