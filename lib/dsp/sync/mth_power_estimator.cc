// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sync/mth_power_estimator.h"

#include "dsp/receiver/condition.h"

namespace gr::robust::dsp {
namespace {

constexpr int highest_order = 16;
/// Symbols over which the phase is taken. It may wander over more.
constexpr index phase_symbols = 256;
/// The first search takes time as the square of this.
constexpr index coarse_symbols = 1024;
/// Its frequencies to the width of a line.
constexpr index oversampling = 2;

/// The outer points have the surest angles, so they weigh most. Impulses weigh no more.
complex raise(complex symbol, int order, float peak_power)
{
    const float power = power_of(symbol);
    const complex direction = symbol / std::sqrt(power + 1e-20f);
    complex raised = std::min(power, peak_power) * std::min(power, peak_power);
    for (int i = 0; i < order; ++i) {
        raised *= direction;
    }
    return power > 1e-6f ? raised : 0;
}

} // namespace

mth_power_estimator::mth_power_estimator(const symbol_alphabet& alphabet, index capacity)
    : d_peak_power(alphabet.peak_power),
      d_raised(capacity),
      d_turned(phase_symbols),
      d_powers(oversampling * coarse_symbols + 1)
{
    float best = 0;
    for (int order = 1; order <= highest_order; ++order) {
        complex line;
        for (const complex point : alphabet.points) {
            line += raise(point, order, d_peak_power);
        }
        // What phase noise of 0.11 rad leaves of it.
        const float strength =
            std::abs(line) * std::exp(-0.006f * static_cast<float>(order * order));
        if (strength > best) {
            best = strength;
            d_order = order;
            d_expected = line;
        }
    }
}

complex mth_power_estimator::raised(complex symbol) const
{
    return raise(symbol, d_order, d_peak_power);
}

float mth_power_estimator::strongest_line(index count, const frequency_grid& grid)
{
    float* powers = d_powers.data();
    std::fill_n(powers, padded(grid.count) + max_lanes, 0.0f);
    add_periodogram(d_raised, count, grid, 1, powers);
    return grid[std::max_element(powers, powers + grid.count) - powers];
}

carrier mth_power_estimator::find(const_planar symbols, index count, float max_offset)
{
    for (index t = 0; t < count; ++t) {
        d_raised.set(t, raise(symbols[t], d_order, d_peak_power));
    }
    const auto order = static_cast<float>(d_order);
    float line = 0;
    if (max_offset > 0) {
        const index used = std::min(count, coarse_symbols);
        const float spacing = 1 / static_cast<float>(oversampling * used);
        const auto steps =
            static_cast<index>(std::min(max_offset * order, 0.5f) / spacing);
        line = strongest_line(
            used, { -spacing * static_cast<float>(steps), spacing, 2 * steps + 1 });
        for (const float finer : { spacing / 15, spacing / 200 }) {
            line = strongest_line(count, { line - 15 * finer, finer, 31 });
        }
    }
    const index used = std::min(count, phase_symbols);
    condition(d_raised, used, { 1e9f, 1, 0, line }, d_turned);
    complex total;
    for (index t = 0; t < used; ++t) {
        total += d_turned[t];
    }
    return { std::arg(total * std::conj(d_expected)) / two_pi / order, line / order };
}

} // namespace gr::robust::dsp
