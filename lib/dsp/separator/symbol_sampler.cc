// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/separator/symbol_sampler.h"

#include "dsp/receiver/condition.h"

#include <cmath>

namespace gr::robust::dsp {
namespace {

/// At a time in symbols. GNU Radio's firdes gives no fractional offsets.
double root_raised_cosine(double time, double rolloff)
{
    const double t = time + 1e-7; // steps off the removable singularities
    const double edge = 4 * rolloff * t;
    return (std::sin(pi * t * (1 - rolloff)) + edge * std::cos(pi * t * (1 + rolloff))) /
           (pi * t * (1 - edge * edge));
}

} // namespace

symbol_sampler::symbol_sampler(double sps, double rolloff, index capacity)
    : d_sps(sps),
      d_reach(std::lround(sps * std::clamp(2 / rolloff, 4.0, 12.0))),
      d_pulses(phases * padded(2 * d_reach)),
      d_derotated(std::min(capacity, window)),
      d_kept(window / 2),
      d_symbols(max_rows, std::min(capacity, window) / 2)
{
    for (index phase = 0; phase < phases; ++phase) {
        for (index k = 0; k < 2 * d_reach; ++k) {
            const double time = static_cast<double>(k - d_reach + 1) -
                                (static_cast<double>(phase) + 0.5) / phases;
            d_pulses.set(
                phase * padded(2 * d_reach) + k,
                static_cast<float>(root_raised_cosine(time / sps, rolloff) / sps));
        }
    }
}

complex symbol_sampler::filter_at(double time) const
{
    const auto fine = static_cast<index>(time * phases);
    return inner(d_pulses + fine % phases * padded(2 * d_reach),
                 d_derotated + (fine / phases - d_reach + 1),
                 2 * d_reach);
}

/// The power has a line at the symbol rate, whose phase is the timing (Oerder and Meyr).
/// Its change between the two halves is the clock error.
symbol_sampler::clock symbol_sampler::find_clock(index length) const
{
    const auto start = static_cast<double>(d_reach) + d_sps;
    const auto half =
        static_cast<index>((static_cast<double>(length) - 2 * start) / d_sps / 2);
    std::array<std::complex<double>, 2> lines{};
    for (index k = 0; k < 2 * half; ++k) {
        const auto power_at = [&](double offset) {
            return power_of(filter_at(start + (static_cast<double>(k) + offset) * d_sps));
        };
        lines[k / half] += std::complex<double>(power_at(0) - power_at(0.5),
                                                power_at(0.25) - power_at(0.75));
    }
    // In a short window the slope would be all noise, and the timing rows absorb it.
    const double drift =
        half < 256 ? 0 : std::arg(lines[1] * std::conj(lines[0])) / (2 * pi);
    const double middle = std::arg(lines[0] * std::polar(1.0, pi * drift) +
                                   lines[1] * std::polar(1.0, -pi * drift)) /
                          (2 * pi);
    return { start + (middle - drift + 1) * d_sps,
             d_sps * (1 + drift / static_cast<double>(half)) };
}

bool symbol_sampler::sample(const row_set& rows, index i, index span)
{
    const index start = rows.strongest_part(i, window, window);
    const index length = std::min(rows.length(), window);
    const auto fewest = static_cast<double>(std::max<index>(48, 8 * span));
    if (static_cast<double>(length - 2 * d_reach) < fewest * d_sps) {
        return false;
    }
    // The spectrum's centre is close enough: a small error costs only second-order ISI.
    const const_planar own = rows.row(i) + start;
    const float carrier = std::arg(inner(own, own + 1, length - 1)) / two_pi;
    const auto derotate = [&](index j) {
        condition(rows.row(j) + start, length, { 1e15f, 1, 0, carrier }, d_derotated);
    };
    derotate(i);
    const clock instants = find_clock(length);
    const auto count = static_cast<index>(
        (static_cast<double>(length - d_reach - 2) - d_sps / 8 - instants.first) /
        instants.period);
    const auto time_of = [&](index k) {
        return instants.first + static_cast<double>(k) * instants.period;
    };

    for (index k = 0; k < count; ++k) {
        const complex slope = 3.0f * (filter_at(time_of(k) + d_sps / 8) -
                                      filter_at(time_of(k) - d_sps / 8));
        d_symbols.row(span).set(k, slope);
        d_symbols.row(span + 1).set(
            k, slope * (static_cast<float>(3 * k) / static_cast<float>(count) - 1.5f));
    }
    for (index j = 1; j < span; ++j) {
        derotate(j);
        for (index k = 0; k < count; ++k) {
            d_symbols.row(j).set(k, filter_at(time_of(k)));
        }
    }
    // With the carrier put back, a DC offset is a constant again. If the matched filter
    // stops it, these symbols know nothing of it.
    const auto step = static_cast<float>(std::remainder(-carrier * instants.period, 1));
    const auto phase = static_cast<float>(std::remainder(-carrier * instants.first, 1));
    for (index j = 1; j < span + timing_rows; ++j) {
        condition(d_symbols.row(j), count, { 1e15f, 1, phase, step }, d_symbols.row(j));
    }
    double passed = 0;
    for (index k = 0; k < 2 * d_reach; ++k) {
        passed += d_pulses[k].real() *
                  std::cos(two_pi * carrier * static_cast<float>(k - d_reach + 1));
    }
    d_constant_gain = passed > 0.5 ? 1 / passed : 0;
    std::fill_n(d_symbols.row(0).re, count, 1.0f);
    d_symbols.become_inputs(span + timing_rows, count);
    drop_hit_symbols(rows.present() + start, instants);
    return d_symbols.count() > fewest / 2;
}

/// A missing sample spoils the symbols next to it.
void symbol_sampler::drop_hit_symbols(const float* present, const clock& instants)
{
    const auto width = static_cast<index>(2 * d_sps);
    for (index k = 0; k < d_symbols.length(); ++k) {
        const float* near =
            present +
            static_cast<index>(instants.first + static_cast<double>(k) * instants.period -
                               d_sps) +
            1;
        d_kept[k] = *std::min_element(near, near + width);
    }
    d_symbols.drop(d_kept.data());
}

} // namespace gr::robust::dsp
