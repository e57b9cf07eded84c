// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/demodulator/carrier_line.h"

#include <numeric>

namespace gr::robust::dsp {
namespace {

/// Each frame shares all but this much with the one before.
constexpr float news = 0.4f;
constexpr line_tracker::costs moving{ 0.25f, 6 };
/// Noise reaches this in one frame of 30,000.
constexpr float significant_nats = 16;
/// The noise bandwidth of the Hann window leaves this share of a frame.
constexpr float coherent_share = 2.0f / 3;
/// A staggered signal's square is no Gaussian noise, so a move needs this much more
/// evidence.
constexpr float staggered_caution = 4;
/// Enough bins to measure the noise by.
constexpr float narrowest_search = 0.06f;
/// Of a symbol at unit power. Beyond it lie impulses.
constexpr float highest_power = 4;

/// The mean of the bins that hold no line. Each round limits those far above the last.
float noise_floor(const float* powers, index count)
{
    float floor = std::reduce(powers, powers + count) / static_cast<float>(count);
    for (int round = 0; round < 3; ++round) {
        const float limit = 4 * floor;
        const auto limited = [limit](float power) { return std::min(power, limit); };
        floor =
            std::transform_reduce(powers, powers + count, 0.0f, std::plus(), limited) /
            static_cast<float>(count);
    }
    return floor;
}

line_tracker::costs costs_for(const waveform& signal)
{
    const float unit = (signal.is_staggered() ? staggered_caution : 1) / news;
    return { unit * moving.step, unit * moving.jump };
}

} // namespace

carrier_line::carrier_line(stage& input,
                           const clock_recovery& clock,
                           const waveform& signal,
                           const slicer& points)
    : stage(1024),
      d_input(input),
      d_clock(clock),
      d_estimator(points.alphabet(), 0),
      d_peak_power(points.alphabet().peak_power),
      d_twist(signal.twist),
      d_search(signal.is_staggered() ? signal.centre_error()
                                     : std::max(signal.max_offset, narrowest_search)),
      d_tracker(num_bins, lag, costs_for(signal))
{
}

bool carrier_line::step()
{
    constexpr index count = clock_recovery::block_symbols;
    if (!d_input.extend_to(2 * (end() + count))) {
        return false;
    }
    const const_planar in = d_input.at(2 * end());
    const float gain = d_clock.around(end()).gain();
    const planar out = append(count);
    if (order() != 2 && order() != 4) {
        for (index t = 0; t < count; ++t) {
            out.set(t, d_estimator.raised(gain * in[2 * t]));
        }
        return true;
    }
    // Plain powers are quicker. The square also cancels a staggered symbol's neighbours.
    const float limit = order() == 2 ? highest_power : d_peak_power;
    const bool twice = order() == 4;
    for (index t = 0; t < count; ++t) {
        const complex x = gain * in[2 * t];
        const complex square = x * x * (limit / std::max(power_of(x), limit));
        out.set(t, twice ? square * square : square);
    }
    return true;
}

float carrier_line::centre_of(position number) const
{
    return d_clock.around(number * hop + hop / 2).centre.best + d_twist;
}

bool carrier_line::track_to(position wanted)
{
    for (; d_measured < wanted + lag; ++d_measured) {
        if (!extend_to(d_measured * hop + (hop + frame_symbols) / 2)) {
            return false;
        }
        measure(d_measured);
        const index bin = d_tracker.update(d_nats[d_measured].data());
        if (d_measured >= lag) {
            decide(d_measured - lag, bin);
        }
    }
    return true;
}

/// The middle bin is the line of the nominal carrier.
void carrier_line::measure(position number)
{
    d_spectrum.transform(at(number * hop + (hop - frame_symbols) / 2));
    const auto bin_of = [&](float frequency) {
        return std::lround(frequency * static_cast<float>(order() * num_bins));
    };
    const index count = std::min<index>(2 * bin_of(d_search), num_bins);
    const index lowest = bin_of(centre_of(number)) - count / 2;
    periodogram powers{};
    for (index i = 0; i < count; ++i) {
        powers[i] = power_of(d_spectrum[(lowest + i) * (spectrum::size / num_bins)]);
    }
    const float unit = 1 / (noise_floor(powers.data(), count) + 1e-3f);
    const index shift = lowest - bin_of(d_twist) + num_bins / 2;
    d_nats[number].fill(0);
    for (index i = 0; i < count; ++i) {
        d_nats[number][(shift + i) & (num_bins - 1)] = unit * powers[i];
    }
}

void carrier_line::decide(position number, index bin)
{
    const float nats = d_nats[number][bin];
    const float spacing = 1 / static_cast<float>(order());
    const index from_middle = bin - num_bins / 2;
    const float some = d_twist + spacing * static_cast<float>(from_middle) / num_bins;
    const auto nearest_to = [&](float goal) {
        return some + spacing * std::round((goal - some) / spacing);
    };
    // The band's centre is noisy, so it has to be clearly against a carrier that goes on.
    const estimate& last = d_estimates[number - 1];
    const float continued = nearest_to(last.frequency);
    const bool goes_on = last.is_significant &&
                         std::abs(continued - last.frequency) < spacing / 16 &&
                         std::abs(continued - centre_of(number)) < 0.75f * spacing;
    d_estimates[number] = { goes_on ? continued : nearest_to(centre_of(number)),
                            nats / (coherent_share * frame_symbols),
                            nats > significant_nats };
}

} // namespace gr::robust::dsp
