// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/receiver/carrier_line.h"

#include "dsp/receiver/condition.h"
#include "dsp/simd/kernels.h"

namespace gr::robust::dsp {

namespace {

constexpr int highest_order = 16;
/// Symbols over which the phase is taken. It may wander over more.
constexpr index phase_symbols = 256;
/// The first search takes time as the square of this.
constexpr index coarse_symbols = 1024;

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

carrier_line::carrier_line(const symbol_alphabet& alphabet, index capacity)
    : d_peak_power(alphabet.peak_power),
      d_raised(capacity),
      d_turned(capacity),
      d_ones(capacity)
{
    float best = 0;
    for (int order = 1; order <= highest_order; ++order) {
        complex line;
        for (const complex point : alphabet.points) {
            line += raise(point, order, d_peak_power);
        }
        // What phase noise of 0.07 rad leaves of it.
        const float strength =
            std::abs(line) * std::exp(-0.0025f * static_cast<float>(order * order));
        if (strength > best) {
            best = strength;
            d_order = order;
            d_expected = line;
        }
    }
    std::fill_n(planar(d_ones).re, capacity, 1.0f);
}

complex carrier_line::line_at(float frequency, index count)
{
    condition(d_raised,
              count,
              { 1e9f, 1, 0, frequency * static_cast<float>(d_order) },
              d_turned);
    return inner(d_ones, d_turned, count);
}

carrier carrier_line::find(const_planar symbols, index count, float max_offset)
{
    for (index t = 0; t < count; ++t) {
        d_raised.set(t, raise(symbols[t], d_order, d_peak_power));
    }
    carrier found;
    index used = std::min(count, coarse_symbols);
    float spacing = 0.7f / static_cast<float>(d_order * used);
    auto steps = static_cast<int>(std::ceil(max_offset / spacing));
    for (int pass = 0; pass < 4 && steps > 0;
         ++pass, spacing /= 4, steps = 3, used = count) {
        float strongest = 0;
        const float centre = found.frequency;
        for (int step = -steps; step <= steps; ++step) {
            const float frequency = centre + static_cast<float>(step) * spacing;
            if (const float power = power_of(line_at(frequency, used));
                power > strongest) {
                strongest = power;
                found.frequency = frequency;
            }
        }
    }
    const complex line = line_at(found.frequency, std::min(count, phase_symbols));
    found.phase =
        std::arg(line * std::conj(d_expected)) / two_pi / static_cast<float>(d_order);
    return found;
}

} // namespace gr::robust::dsp
