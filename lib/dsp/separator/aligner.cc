// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/separator/aligner.h"

namespace gr::robust::dsp {
namespace {

/// Fewer samples show nothing.
constexpr index fewest_samples = 512;
/// Unrelated signals pass this at one of 4,096 lags once in a million times.
constexpr float least_contrast = 22;
/// A preamble that two senders share stays below this |correlation|^2.
constexpr float least_height = 0.03f;
/// Rows that are correlated at no lag are so at the next lags too, but not more.
constexpr float over_zero_lag = 2;
/// Less than this is as likely the work of two spectra that differ.
constexpr float least_skew = 0.5f;
/// A source that is out of step can pass for two directions of noise.
constexpr index rest_rows_examined = 2;

} // namespace

aligner::aligner(index inputs, index capacity)
    : d_spectra((inputs + 1) * fourier::size_for(capacity)),
      d_lags(fourier::size_for(capacity))
{
}

void aligner::load_spectrum(const row_set& rows, index i, const float* present, view seen)
{
    const index count = std::min(d_size, rows.length());
    complex* values = d_spectra.data() + i * d_size;
    Eigen::Map<Eigen::ArrayXcf> signal(values, count);
    const Eigen::Map<const Eigen::ArrayXf> kept(present + d_start, count);
    const auto centre = [&] {
        signal *= kept;
        signal -= signal.sum() / std::max(kept.sum(), 1.0f) * kept;
    };
    for (index t = 0; t < count; ++t) {
        values[t] = rows.row(i)[d_start + t];
    }
    centre();
    if (seen == view::envelope) {
        signal = signal.abs2().sqrt();
        centre();
    }
    signal.matrix().normalize();
    std::fill(values + count, values + d_size, 0);
    d_fourier.transform(values, d_size);
}

aligner::peak aligner::correlate(index i, index j)
{
    // The forward transform of this product is the conjugate of the correlation.
    const auto spectrum = [&](index row) {
        return Eigen::Map<const Eigen::ArrayXcf>(d_spectra.data() + row * d_size, d_size);
    };
    Eigen::Map<Eigen::ArrayXcf> lags(d_lags.data(), d_size);
    lags = spectrum(i) * spectrum(j).conjugate() / static_cast<float>(d_size);
    d_fourier.transform(lags.data(), d_size);

    index best = 0;
    peak found;
    found.height = lags.abs2().maxCoeff(&best);
    found.at_zero = power_of(lags[0]);
    found.contrast = found.height / (lags.abs2().mean() + 1e-30f);
    // A parabola through the three highest magnitudes.
    const float before = std::abs(lags[(best + d_size - 1) % d_size]);
    const float after = std::abs(lags[(best + 1) % d_size]);
    const float bend = 2 * std::sqrt(found.height) - before - after;
    found.lag = static_cast<float>(best < d_size / 2 ? best : best - d_size) +
                (bend > 0 ? (after - before) / (2 * bend) : 0);
    return found;
}

aligner::finding
aligner::examine(const row_set& inputs, const row_set& rows, const solution& result)
{
    finding found;
    const index last = std::min(result.dimensions(), result.sources + rest_rows_examined);
    if (rows.length() < fewest_samples || last < 2) {
        return found;
    }
    d_size = fourier::size_for(rows.length());
    d_start = rows.strongest_part(1, d_size, d_size / 2);
    bool any = false;
    for (const view seen : { view::samples, view::envelope }) {
        for (index i = 1; i <= last; ++i) {
            load_spectrum(rows, i, rows.present(), seen);
            for (index j = 1; j < i; ++j) {
                // Any two bursts have like envelopes.
                if (seen == view::envelope &&
                    (result.state[i].profile.bursty() || result.state[j].profile.bursty())) {
                    continue;
                }
                const peak top = correlate(j, i);
                if (top.contrast > least_contrast &&
                    top.height > least_height + over_zero_lag * top.at_zero) {
                    found.copies[i][j] = found.copies[j][i] = any = true;
                }
            }
        }
    }
    if (any) {
        find_skew(inputs, rows.present(), found);
    }
    return found;
}

void aligner::find_skew(const row_set& inputs, const float* present, finding& found)
{
    const index count = inputs.rows() - 1;
    Eigen::Array<float, max_rows, max_rows> lag = decltype(lag)::Zero();
    Eigen::Array<float, max_rows, max_rows> contrast = lag;
    for (const view seen : { view::samples, view::envelope }) {
        for (index i = 1; i <= count; ++i) {
            load_spectrum(inputs, i, present, seen);
            for (index j = 1; j < i; ++j) {
                const peak top = correlate(j, i);
                if (top.contrast > std::max(contrast(j, i), least_contrast)) {
                    contrast(j, i) = contrast(i, j) = top.contrast;
                    lag(j, i) = top.lag;
                    lag(i, j) = -top.lag;
                }
            }
        }
    }
    // The reference is the input that most others are in step with.
    const auto in_step = contrast > 0 && lag.abs() < least_skew;
    index reference = 0;
    in_step.middleRows(1, count).rowwise().count().maxCoeff(&reference);
    for (index i = 1; i <= count; ++i) {
        const float late = lag(reference + 1, i);
        found.skew[i - 1] = std::abs(late) < least_skew ? 0 : late;
    }
}

} // namespace gr::robust::dsp
