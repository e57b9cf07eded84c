// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/separator/row_profile.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/separator/row_profile.cc"
#include <hwy/foreach_target.h>

#include "dsp/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {

void sum_cells(const_planar row,
               const float* present,
               index cells,
               row_profiler::cell_moments* out)
{
    for (index c = 0; c < cells; ++c) {
        vec count = zero();
        vec energy = zero();
        vec fourth = zero();
        vec peak = zero();
        cvec square = complex_zero();
        for (index t = c * cell; t < (c + 1) * cell; t += lanes) {
            const cvec y = load(row + t);
            const vec sample_power = hn::Min(power(y), splat(1e15f));
            count = count + load(present + t);
            energy = energy + sample_power;
            fourth = hn::MulAdd(sample_power, sample_power, fourth);
            peak = hn::Max(peak, sample_power);
            square = mul_add(y, y, square);
        }
        out[c] = { sum(count), sum(energy), sum(fourth), largest(peak), sum(square) };
    }
}

} // namespace gr::robust::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::robust::dsp {

HWY_EXPORT(sum_cells);

namespace {

/// A row is off below this share of its power, which a burst at 7 dB SNR still shows.
constexpr float off_level = 0.2f;
/// The cell peaks and the samples that are enough for their quantiles.
constexpr index most_peaks = 128;
constexpr index most_samples = 2048;

/// Gaussian noise is below this share of its power in a tenth of its samples, and a real
/// Gaussian signal in a quarter.
constexpr float near_zero = 0.1f;
constexpr float sparse_share = 0.3f;

/// The edge is measured between two quantiles that lie on the outer ring of any
/// constellation of up to 32 points. A second signal splits that ring, so it counts as
/// noise.
constexpr float inner_quantile = 0.84f;
constexpr float outer_quantile = 0.98f;
/// Their distance in standard deviations: from 1.06 for one ring to 1.77 for 16-QAM.
constexpr float edge_sigmas = 1.35f;
/// What that makes of noise alone.
constexpr float noise_reading = 0.43f;

/// A fourth moment's variance grows by the sum of |correlation|^4 over all lags.
double correlation_length(const_planar row, index length, double energy)
{
    const double neighbour = std::abs(inner(row, row + 1, length - 1)) / energy;
    return std::max(std::sqrt(pi / (-4 * std::log(std::clamp(neighbour, 1e-3, 0.9999)))),
                    1.0);
}

/// Noise scales a kurtosis by the square of the signal's share.
float noise_share_at(float kurtosis_ratio)
{
    return 1 - std::sqrt(std::clamp(kurtosis_ratio, 0.0f, 1.0f));
}

/// The beat of two constant envelopes has a sharp edge too. The kurtosis gives it away.
float least_noise_share(const row_profile& row, float edge_share)
{
    // No ring of pulses is this sharp, and several rings have a kurtosis within these.
    constexpr float sharp = 0.02f;
    constexpr float flattest_rings = -0.78f;
    constexpr float least_flat_rings = -0.58f;
    // The symbols of several rings are white. An oversampled signal passes between them.
    constexpr float white = 0.7f;

    if (row.noncircularity > 0.5f) {
        return 0; // A real signal beats with nothing.
    }
    const float kurtosis = row.kurtosis + row.noncircularity;
    const bool one_ring =
        edge_share < sharp && (kurtosis < flattest_rings ||
                               row.independent_samples < white * row.active_samples);
    // A sharp edge is given the benefit of the kurtosis's own scatter.
    const float scatter =
        edge_share < sharp ? 2 / std::sqrt(row.independent_samples + 1) : 0;
    const float flattest = kurtosis - scatter;
    return one_ring ? row.constant_modulus_noise_share()
                    : noise_share_at(flattest / least_flat_rings);
}

} // namespace

float row_profile::constant_modulus_noise_share() const
{
    return noise_share_at(-kurtosis / (1 + noncircularity));
}

float row_profile::flatness(index dimensions) const
{
    // The kurtosis of circular noise has a deviation of 2 / sqrt(n), and that of real
    // noise 2.45 times as much. Each dimension gives the solver more to choose from.
    const float by_chance = (5.5f + 1.8f * std::sqrt(static_cast<float>(dimensions))) *
                            (1 + 1.45f * noncircularity) /
                            std::sqrt(independent_samples + 1);
    // Leaving out the impulses flattens noise a little; 16-QAM must pass in any block.
    constexpr float least = 0.12f;
    const float most = 0.6f * (1 + noncircularity);
    return -kurtosis / std::clamp(by_chance, least, most);
}

row_profiler::row_profiler(index capacity)
    : d_cells(cells_in(capacity)),
      d_activity(cells_in(capacity)),
      d_levels(cells_in(capacity)),
      d_values(most_samples)
{
}

void row_profiler::measure_cells(const row_set& rows, index i)
{
    const auto kernel = HWY_DYNAMIC_DISPATCH(sum_cells);
    kernel(rows.row(i), rows.present(), cells_in(rows.length()), d_cells.data());
}

/// The power within `reach` cells of each cell, or -1 if most of that is missing.
void row_profiler::smooth_levels(index cells, index reach)
{
    for (index c = 0; c < cells; ++c) {
        float energy = 0;
        float count = 0;
        const index last = std::min(c + reach, cells - 1);
        for (index near = std::max<index>(c - reach, 0); near <= last; ++near) {
            energy += d_cells[near].energy;
            count += d_cells[near].count;
        }
        d_levels[c] = count < cell ? -1 : energy / count;
    }
}

void row_profiler::find_bursts(index cells, index reach)
{
    smooth_levels(cells, reach);
    // Down from the highest level, so that a short burst is not lost in a long silence.
    float on = *std::max_element(d_levels.data(), d_levels.data() + cells);
    const auto is_off = [&](index c) {
        return d_levels[c] >= 0 && d_levels[c] < off_level * on;
    };
    for (int round = 0; round < 2; ++round) {
        float energy = 0;
        float count = 1;
        for (index c = 0; c < cells; ++c) {
            energy += is_off(c) ? 0 : d_cells[c].energy;
            count += is_off(c) ? 0 : d_cells[c].count;
        }
        on = energy / count;
    }
    std::fill_n(d_activity.begin(), cells, activity::on);
    for (index c = 0; c < cells; ++c) {
        if (!is_off(c)) {
            continue;
        }
        const index last = std::min(c + reach + 1, cells - 1);
        for (index near = std::max<index>(c - reach - 1, 0); near <= last; ++near) {
            d_activity[near] = is_off(near) ? activity::off : activity::edge;
        }
    }
}

row_profile row_profiler::profile(const row_set& rows, index i)
{
    measure_cells(rows, i);
    const index cells = cells_in(rows.length());
    double total = 0;
    for (index c = 0; c < cells; ++c) {
        total += d_cells[c].energy;
    }
    row_profile result;
    if (!(total > 1e-20)) {
        std::fill_n(d_activity.begin(), cells, activity::edge);
        return result;
    }
    // A narrow signal fades from cell to cell, so its level is taken over more of them.
    const double spread = correlation_length(rows.row(i), rows.length(), total);
    find_bursts(cells, std::max<index>(std::lround(spread / 3), 1));

    double energy = 0;
    double fourth = 0;
    std::complex<double> square;
    index peaks = 0;
    for (index c = 0; c < cells; ++c) {
        const cell_moments& sums = d_cells[c];
        if (d_activity[c] == activity::off) {
            result.quiet_samples += sums.count;
            result.quiet_power += sums.energy;
        } else if (d_activity[c] == activity::on) {
            result.active_samples += sums.count;
            energy += sums.energy;
            fourth += sums.fourth_power;
            square += sums.square;
            if (peaks < most_peaks && 2 * sums.count > cell) {
                d_values[peaks++] = std::sqrt(sums.peak);
            }
        }
    }
    result.quiet_power /= std::max(result.quiet_samples, 1.0f);
    if (peaks < 2 || !(energy > 0)) {
        result.power = static_cast<float>(total) /
                       std::max(rows.count() - result.quiet_samples, 1.0f);
        return result;
    }
    result.power = static_cast<float>(energy / result.active_samples);
    result.noncircularity = static_cast<float>(std::norm(square / energy));
    result.kurtosis =
        static_cast<float>(fourth / energy / result.power - 2) - result.noncircularity;
    result.independent_samples = result.active_samples / static_cast<float>(spread);

    // The peaks of a cell's outer points have an interquartile range of about 0.78 sigma.
    const float range = order_statistic(d_values.data(), peaks, peaks - 1 - peaks / 4) -
                        order_statistic(d_values.data(), peaks, peaks / 4);
    const float sigma = range / 0.78f;
    result.edge_snr_db = -10 * std::log10(2 * sigma * sigma / result.power + 1e-10f);
    return result;
}

row_shape row_profiler::shape(const row_set& rows, index i)
{
    const row_profile whole = profile(rows, i);
    // Whole cells are skipped: a stride in samples could lock onto the symbol clock.
    const index stride = static_cast<index>(whole.active_samples) / most_samples + 1;
    float* powers = d_values.data();
    index count = 0;
    for (index c = 0, seen = 0; c < cells_in(rows.length()); ++c) {
        if (d_activity[c] != activity::on || d_cells[c].count == 0 ||
            seen++ % stride != 0) {
            continue;
        }
        for (index t = c * cell; t < (c + 1) * cell && count < most_samples; ++t) {
            powers[count] = power_of(rows.row(i)[t]) / whole.power;
            count += rows.present()[t] > 0 ? 1 : 0;
        }
    }
    if (count < 2 * cell) {
        return {};
    }
    const auto size = static_cast<float>(count);
    const auto quantile = [&](float share) {
        float* nth = powers + static_cast<index>(share * size);
        std::nth_element(powers, nth, powers + count);
        return *nth;
    };
    const float small =
        static_cast<float>(std::count_if(
            powers, powers + count, [](float p) { return p < near_zero; })) /
        size;
    // Few independent samples can lie near zero by chance.
    if (small > sparse_share + 1 / std::sqrt(whole.independent_samples + 1)) {
        return { true, std::min(quantile(small / 2) / median_to_mean, 1.0f) };
    }
    const float sigma =
        (std::sqrt(quantile(outer_quantile)) - std::sqrt(quantile(inner_quantile))) /
        edge_sigmas;
    // Strong noise thins the edge less than in proportion: noise alone must read 1.
    const float reading = 2 * sigma * sigma;
    const float share = reading * (1 + reading * (1 / noise_reading - 1) / noise_reading);
    return { false,
             std::min(std::max(share, least_noise_share(whole, share)), 1.0f),
             share };
}

void row_profiler::mark(const row_set& rows,
                        activity wanted,
                        float value,
                        float* out) const
{
    for (index c = 0; c < cells_in(rows.length()); ++c) {
        const float factor = d_activity[c] == wanted ? value : 0;
        for (index t = c * cell; t < (c + 1) * cell; ++t) {
            out[t] = factor * rows.present()[t];
        }
    }
}

void row_profiler::mark_active(const row_set& rows, float* out) const
{
    mark(rows, activity::on, 1, out);
}

void row_profiler::mark_quiet(const row_set& rows, float value, float* out) const
{
    mark(rows, activity::off, value, out);
}

bool row_profiler::inverse_levels(const row_set& rows, index i, float* weight)
{
    // A steady row stays within these, and silence is raised by 30 dB at most.
    constexpr float lowest = 0.6f;
    constexpr float highest = 1.5f;
    constexpr float floor = 1e-3f;

    measure_cells(rows, i);
    const index cells = cells_in(rows.length());
    // Looking a cell to each side keeps a burst's edge from being taken for quiet.
    smooth_levels(cells, 1);
    const float mean = real_inner(rows.row(i), rows.row(i), rows.length()) / rows.count();
    bool level = true;
    for (index c = 0; c < cells; ++c) {
        const float ratio = d_levels[c] < 0 ? 1 : d_levels[c] / (mean + 1e-30f);
        level = level && ratio > lowest && ratio < highest;
        std::fill_n(weight + c * cell, cell, 1 / (ratio + floor));
    }
    return !level;
}

void row_profiler::levelling_weights(const row_set& rows, index i, float* weight)
{
    const bool uneven = inverse_levels(rows, i, weight);
    for (index t = 0; t < rows.padded_length(); t += cell) {
        std::fill_n(weight + t, cell, uneven ? std::sqrt(weight[t]) : 1);
    }
}

} // namespace gr::robust::dsp
#endif
