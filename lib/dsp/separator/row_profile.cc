// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/separator/row_profile.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/separator/row_profile.cc"
#include <hwy/foreach_target.h>

#include "dsp/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {

void cell_moments(const_planar row,
                  const float* present,
                  index cells,
                  float* counts,
                  float* energies,
                  float* fourth_powers,
                  float* peaks)
{
    for (index c = 0; c < cells; ++c) {
        vec count = zero();
        vec energy = zero();
        vec fourth = zero();
        vec peak = zero();
        for (index t = c * cell; t < (c + 1) * cell; t += lanes) {
            const vec sample_power = hn::Min(power(load(row + t)), splat(1e15f));
            count = count + load(present + t);
            energy = energy + sample_power;
            fourth = hn::MulAdd(sample_power, sample_power, fourth);
            peak = hn::Max(peak, sample_power);
        }
        counts[c] = sum(count);
        energies[c] = sum(energy);
        fourth_powers[c] = sum(fourth);
        peaks[c] = largest(peak);
    }
}

} // namespace gr::robust::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::robust::dsp {

HWY_EXPORT(cell_moments);

float row_profile::evidence(index dimensions) const
{
    const float by_chance = (3.5f + 2.3f * std::sqrt(static_cast<float>(dimensions))) /
                            std::sqrt(independent_samples + 1);
    return -kurtosis / std::clamp(by_chance, 0.2f, bursty ? 0.35f : 0.6f);
}

row_profiler::row_profiler(index capacity)
    : d_counts(cells_in(capacity)),
      d_energies(d_counts),
      d_fourth_powers(d_counts),
      d_peaks(d_counts)
{
}

void row_profiler::measure_cells(const row_set& rows, index i)
{
    const auto kernel = HWY_DYNAMIC_DISPATCH(cell_moments);
    kernel(rows.row(i),
           rows.present(),
           cells_in(rows.length()),
           d_counts.data(),
           d_energies.data(),
           d_fourth_powers.data(),
           d_peaks.data());
}

row_profile row_profiler::profile(const row_set& rows, index i, float* active)
{
    measure_cells(rows, i);
    const index cells = cells_in(rows.length());
    double total = 0;
    double weighted = 0;
    for (index c = 0; c < cells; ++c) {
        total += d_energies[c];
        weighted += static_cast<double>(d_energies[c]) * d_energies[c] /
                    std::max(d_counts[c], 1.0f);
    }
    row_profile result;
    if (!(total > 1e-20)) {
        return result;
    }
    const double on_power = weighted / total;
    const auto is_below = [&](index c, double share) {
        return c >= 0 && c < cells && d_energies[c] < share * on_power * d_counts[c];
    };

    // Cells next to a quiet one may hold the edge of a burst.
    constexpr index most_peaks = 128;
    double energy = 0;
    double fourth = 0;
    index peaks = 0;
    index quiet = 0;
    for (index c = 0; c < cells; ++c) {
        quiet += is_below(c, 0.05) ? 1 : 0;
        const bool on =
            !is_below(c - 1, 0.2) && !is_below(c, 0.2) && !is_below(c + 1, 0.2);
        for (index t = c * cell; active != nullptr && t < (c + 1) * cell; ++t) {
            active[t] = on ? rows.present()[t] : 0;
        }
        if (!on) {
            continue;
        }
        result.active_samples += d_counts[c];
        energy += d_energies[c];
        fourth += d_fourth_powers[c];
        if (peaks < most_peaks && 2 * d_counts[c] > cell) {
            d_peaks[peaks++] = std::sqrt(d_peaks[c]);
        }
    }
    result.bursty = quiet >= 2;
    result.power = static_cast<float>(on_power);
    if (peaks < 2) {
        return result;
    }
    result.power = static_cast<float>(energy / result.active_samples);
    result.kurtosis = static_cast<float>(fourth / energy / result.power - 2);

    // A fourth moment's variance grows by the sum of |correlation|^4 over all lags.
    const double neighbour =
        std::abs(inner(rows.row(i), rows.row(i) + 1, rows.length() - 1)) / total;
    const double spread =
        std::sqrt(pi / (-4 * std::log(std::clamp(neighbour, 1e-3, 0.9999))));
    result.independent_samples =
        result.active_samples / static_cast<float>(std::max(spread, 1.0));

    // The peaks of a cell's outer points have an interquartile range of about 0.78 sigma.
    const float range = order_statistic(d_peaks.data(), peaks, peaks - 1 - peaks / 4) -
                        order_statistic(d_peaks.data(), peaks, peaks / 4);
    const float sigma = range / 0.78f;
    result.snr_db = -10 * std::log10(2 * sigma * sigma / result.power + 1e-10f);
    return result;
}

void row_profiler::levelling_weights(const row_set& rows, index i, float* weight)
{
    measure_cells(rows, i);
    const index cells = cells_in(rows.length());
    const float mean = real_inner(rows.row(i), rows.row(i), rows.length()) / rows.count();
    bool level = true;
    for (index c = 0; c < cells; ++c) {
        // Looking a cell to each side keeps a burst's edge from being taken for quiet.
        float energy = 0;
        float count = 1e-3f;
        for (index near = std::max<index>(c - 1, 0); near <= std::min(c + 1, cells - 1);
             ++near) {
            energy += d_energies[near];
            count += d_counts[near];
        }
        const float ratio = count < cell ? 1 : energy / (count * mean + 1e-30f);
        level = level && ratio > 0.6f && ratio < 1.5f;
        std::fill_n(weight + c * cell, cell, 1 / std::sqrt(ratio + 1e-3f));
    }
    if (level) {
        std::fill_n(weight, cells * cell, 1.0f);
    }
}

} // namespace gr::robust::dsp
#endif
