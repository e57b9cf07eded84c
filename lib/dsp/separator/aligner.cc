// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/separator/aligner.h"

namespace gr::robust::dsp {
namespace {

/// Fewer samples show nothing.
constexpr index fewest_samples = 512;
/// Unrelated signals pass this at one of 4,096 lags once in a million times.
constexpr float least_contrast = 22;
/// With zeros after the samples, chance is twice its mean at the small lags.
constexpr float least_padded_contrast = 2.5f * least_contrast;
/// A preamble that two senders share stays below this |correlation|^2.
constexpr float least_height = 0.03f;
/// Rows that are correlated at no lag are so at the next lags too, but not more.
constexpr float over_zero_lag = 2;
/// Less than this is as likely the work of two spectra that differ.
constexpr float least_skew = 0.7f;
/// Beside a large skew, so is this share of it.
constexpr float lag_precision = 0.05f;
/// A direct path below this share of the power of a late one is taken for chance.
constexpr float faint_direct_path = 0.1f;
/// A bin of this many times the mean power is a line.
constexpr float line_power = 12;
/// A source that is out of step can pass for two directions of noise.
constexpr index rest_rows_examined = 2;

} // namespace

aligner::aligner(index inputs, index capacity)
    : d_spectra(capacity < fewest_samples ? 0 : (inputs + 1) * fourier::long_size),
      d_lags(capacity < fewest_samples ? 0 : fourier::long_size)
{
}

void aligner::load_spectrum(const row_set& rows, index i, const float* present, view seen)
{
    const index count = std::min(d_count, rows.length() - d_start);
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

Eigen::Map<const Eigen::ArrayXcf> aligner::spectrum(index i) const
{
    return { d_spectra.data() + i * d_size, d_size };
}

/// The most that the spectral lines which two signals share can add to their correlation.
float aligner::common_lines(index i, index j) const
{
    const auto first = spectrum(i).abs2();
    const auto second = spectrum(j).abs2();
    // At unit energy, a bin's mean power is 1.
    return (first.min(second) > line_power).select((first * second).sqrt(), 0).sum() /
           static_cast<float>(d_size);
}

/// An echo leaves a correlation at no lag. A skew leaves only the signal's own.
bool aligner::is_pure_delay(index i, const peak& top)
{
    correlate(i, i);
    const float own = power_of(d_lags[std::lround(std::abs(top.lag))]);
    return top.at_zero < top.height * (over_zero_lag * own + faint_direct_path);
}

aligner::peak aligner::correlate(index i, index j)
{
    // The forward transform of this product is the conjugate of the correlation.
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

/// The share of one row that is the other at some delay, or 0 if none is beyond chance.
float aligner::late_share(const solution& result, index i, index j)
{
    const peak top = correlate(j, i);
    // Short bursts fill few lags, so the mean of all understates chance.
    const float samples = std::max(result.state[i].profile.independent_samples,
                                   result.state[j].profile.independent_samples);
    const bool shows = std::min(top.contrast, top.height * samples) > least_contrast &&
                       top.height > least_height + over_zero_lag * top.at_zero;
    return shows ? top.height : 0;
}

aligner::finding
aligner::examine(const row_set& inputs, const row_set& rows, const solution& result)
{
    finding found;
    const index last = std::min(result.dimensions(), result.sources + rest_rows_examined);
    if (rows.length() < fewest_samples || last < 2) {
        return found;
    }
    d_count = d_size = fourier::size_for(rows.length());
    d_start = rows.strongest_part(1, d_size, d_size / 2);
    for (index i = 1; i <= last; ++i) {
        load_spectrum(rows, i, rows.present(), view::samples);
        for (index j = 1; j < i; ++j) {
            found.copied(i, j) = found.copied(j, i) = late_share(result, i, j);
        }
    }
    for (index i = 1; i <= last; ++i) {
        load_spectrum(rows, i, rows.present(), view::envelope);
        for (index j = 1; j < i; ++j) {
            // Any two bursts have like envelopes.
            if (!result.state[i].profile.bursty() && !result.state[j].profile.bursty()) {
                found.echoed(i, j) = found.echoed(j, i) = late_share(result, i, j);
                found.common_clock(i, j) = found.common_clock(j, i) = common_lines(i, j);
            }
        }
    }
    if ((found.copied + found.echoed > 0).any()) {
        find_skew(inputs, rows.present(), found);
    }
    return found;
}

void aligner::find_skew(const row_set& inputs, const float* present, finding& found)
{
    // Without padding, a large delay would wrap around and read as a lead.
    d_size = fourier::long_size;
    d_count = d_size / 2;
    const index count = inputs.rows() - 1;
    pair_table lag = pair_table::Zero();
    pair_table contrast = lag;
    for (const view seen : { view::samples, view::envelope }) {
        for (index i = 1; i <= count; ++i) {
            load_spectrum(inputs, i, present, seen);
            for (index j = 1; j < i; ++j) {
                const peak top = correlate(j, i);
                if (top.contrast > std::max(contrast(j, i), least_padded_contrast)) {
                    contrast(j, i) = contrast(i, j) = top.contrast;
                    lag(j, i) = is_pure_delay(i, top) ? top.lag : 0;
                    lag(i, j) = -lag(j, i);
                }
            }
        }
    }
    // The reference is the input that most others are in step with.
    const float least = std::max(least_skew, lag.abs().maxCoeff() * lag_precision);
    const auto in_step = contrast > 0 && lag.abs() < least;
    index reference = 0;
    in_step.middleRows(1, count).rowwise().count().maxCoeff(&reference);
    for (index i = 1; i <= count; ++i) {
        const float late = lag(reference + 1, i);
        found.skew[i - 1] = std::abs(late) < least ? 0 : late;
    }
}

} // namespace gr::robust::dsp
