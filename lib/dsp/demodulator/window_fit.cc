// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/demodulator/window_fit.h"

#include "dsp/simd/kernels.h"

namespace gr::robust::dsp {
namespace {

/// The prior variance of each tap about a transparent filter, whose peak is 1.
constexpr float tap_variance = 0.02f;
/// At 2 samples a symbol part of the band is empty, and float32 needs this much there.
constexpr float least_ridge = 3e-5f;

void multiply(float factor, const float* from, index count, float* to)
{
    std::transform(from, from + count, to, [&](float x) { return factor * x; });
}

} // namespace

window_fit::window_fit(index num_taps, domain kind, index num_blocks)
    : d_num_taps(num_taps),
      d_domain(kind),
      d_size(kind == domain::real_output ? 2 * num_taps : num_taps),
      d_blocks(num_blocks, sums(d_size)),
      d_window(d_size),
      d_solution(d_size),
      d_ridge(d_size)
{
}

/// A real problem puts two symbols in each row, as its real and its imaginary part. That
/// halves the work, and the real part of the solution is as good.
void window_fit::observe(std::int64_t number, const observation& block)
{
    constexpr index batch = least_squares::batch;
    sums& own = block_of(number);
    own.covariance.reset();
    const bool is_complex = d_domain == domain::full;
    for (index first = 0; first < (is_complex ? block_symbols : batch); first += batch) {
        const const_planar rows = own.covariance.next_row();
        for (index t = first; t < first + batch; ++t) {
            const index u = is_complex ? t : t + batch;
            const float root_t = std::sqrt(block.weights[t]);
            const float root_u = std::sqrt(block.weights[u]);
            const float gain_t = root_t * block.gains[t];
            const float gain_u = root_u * block.gains[u];
            const const_planar x = block.samples;
            const planar row = own.covariance.next_row();
            multiply(gain_t, x.re + 2 * t, d_num_taps, row.re);
            multiply(gain_u, (is_complex ? x.im : x.re) + 2 * u, d_num_taps, row.im);
            if (d_domain == domain::real_output) {
                multiply(gain_t, x.im + 2 * t, d_num_taps, row.re + d_num_taps);
                multiply(gain_u, x.im + 2 * u, d_num_taps, row.im + d_num_taps);
            }
            d_desired.set(
                t - first,
                { root_t * block.desired.re[t],
                  root_u * (is_complex ? block.desired.im : block.desired.re)[u] });
            own.covariance.add_row(is_complex ? block.weights[t]
                                              : block.weights[t] + block.weights[u]);
        }
        combine_conjugates({ { d_desired }, { rows, padded(d_size) }, batch, d_size },
                           own.correlation,
                           first > 0 ? 1 : 0);
    }
}

void window_fit::begin_window()
{
    d_window.covariance.reset();
    d_window.correlation.clear();
}

/// The weight is the inverse of the block's error power, which scales the prior.
void window_fit::include(std::int64_t number, float weight)
{
    d_window.covariance.add(block_of(number).covariance, weight);
    blend(weight, block_of(number).correlation, 1, d_window.correlation, d_size);
}

void window_fit::solve(planar taps)
{
    const float total = d_window.covariance.total_weight();
    if (total < 1) {
        return;
    }
    const float ridge = least_ridge + 1 / (tap_variance * total);
    std::fill(d_ridge.begin(), d_ridge.end(), ridge);
    if (!d_window.covariance.invert(d_ridge.data())) {
        return;
    }
    const planar target = d_window.correlation;
    scale(1 / total, target, target, d_size);
    target.re[d_num_taps / 2] += ridge;
    d_window.covariance.solve(target, d_solution);
    for (index k = 0; k < d_num_taps; ++k) {
        complex tap = d_domain == domain::full ? d_solution[k] : d_solution[k].real();
        if (d_domain == domain::real_output) {
            tap.imag(-d_solution[d_num_taps + k].real());
        }
        taps.set(k, tap);
    }
}

} // namespace gr::robust::dsp
