// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/receiver/symbol_monitor.h"

#include "dsp/simd/kernels.h"

namespace gr::robust::dsp {
namespace {

void subtract(complex value, planar from, index count)
{
    for (index t = 0; t < count; ++t) {
        from.set(t, from[t] - value);
    }
}

} // namespace

symbol_monitor::symbol_monitor(const slicer& points, index capacity)
    : d_points(points),
      d_decisions(std::max(capacity, 2 * history_symbols))
{
}

pattern symbol_monitor::pattern_of(const_planar symbols, index count)
{
    constexpr index size = 2 * history_symbols;
    copy(d_history, history_symbols, d_decisions + history_symbols);
    shift_in(symbols, count, d_decisions, size);
    d_points.decide(d_decisions, size, d_decisions);
    const planar newest = d_decisions + history_symbols;
    if (const complex mean = d_points.alphabet().mean; power_of(mean) > 1e-3f) {
        subtract(mean, d_decisions, size);
    }
    const pattern found = classify(newest, history_symbols);
    complex sum;
    for (index t = 0; t < size; ++t) {
        sum += d_decisions[t];
    }
    // Random bits have such a mean once in 3,000 runs.
    const bool has_mean =
        power_of(sum) > 0.2f * size * real_inner(d_decisions, d_decisions, size);
    if (!has_mean) {
        return found;
    }
    subtract(sum / static_cast<float>(size), d_decisions, size);
    const bool varies =
        real_inner(newest, newest, history_symbols) > d_points.min_distance_squared() / 2;
    return found == pattern::random ||
                   (varies && classify(newest, history_symbols) == pattern::random)
               ? pattern::biased
               : found;
}

scatter symbol_monitor::scatter_of(const_planar symbols, index count, float limit)
{
    d_points.decide(symbols, count, d_decisions);
    scatter sums;
    for (index t = 0; t < count; ++t) {
        const complex error = symbols[t] - d_decisions[t];
        const complex along = error * std::conj(d_decisions[t]);
        const float weight = limit / (std::max(power_of(error), limit) *
                                      (power_of(d_decisions[t]) + 1e-6f));
        sums.radial += weight * along.real() * along.real();
        sums.tangential += weight * along.imag() * along.imag();
    }
    return sums;
}

} // namespace gr::robust::dsp
