// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/front_end/background_level.h"

#include "dsp/simd/kernels.h"

#include <cmath>

namespace gr::robust::dsp {
namespace {

/// Ratios of power. A steady signal's readings seldom pass the first, and never the
/// other.
constexpr float rise = 1.5f;
constexpr float jump = 4;
/// A burst's readings stay above this share of its first. A ringing pulse's do not.
constexpr float deepest_dip = 1.0f / 16;
/// The past that shows what is frequent, in longest pulses.
constexpr index remembered_pulses = 12;

/// The most readings that a pulse can raise: it must cover over a quarter of each chunk.
index chunks_raised_by(index length)
{
    constexpr index chunk = background_level::chunk_samples;
    constexpr index fewest = chunk / 4 + 1;
    return length < fewest ? 0 : (length + 2 * (chunk - fewest)) / chunk;
}

} // namespace

background_level::background_level(index max_length)
    : d_pulse_chunks(chunks_raised_by(max_length)),
      d_readings((remembered_pulses + 1) * d_pulse_chunks + 1)
{
    restart();
}

void background_level::restart()
{
    d_readings.assign(d_readings.capacity(), 0.0f);
    d_levels = {};
    d_own_readings = {};
}

void background_level::read(const_planar chunk)
{
    d_readings.push_back(d_meter.read_chunk(chunk));
    d_levels = { d_levels[1], d_levels[2], follow(d_levels[2]) };
    d_own_readings = { d_own_readings[1], *judged_reading() };
}

bool background_level::in_pulse() const { return d_own_readings[0] > jump * level(); }

float background_level::usual_level() const
{
    constexpr index picks = 32;
    std::array<float, picks + 2 * max_lanes> past{};
    index known = 0; // Zeros are a gap, or from before the stream.
    for (index i = 0; i < picks; ++i) {
        past[i] = d_readings[i * remembered_pulses * d_pulse_chunks / picks];
        known += past[i] > 0 ? 1 : 0;
    }
    return order_statistic(past.data(), picks, picks - 1 - known / 4);
}

float background_level::follow(float level) const
{
    const auto judged = judged_reading();
    const float reading = *judged;
    if (level == 0 || reading < level / jump) {
        return reading;
    }
    const float smoothed = level + (reading - level) / 8;
    if (reading < rise * level) {
        return smoothed;
    }
    const float lasting = *std::min_element(judged, d_readings.end());
    if (reading < jump * level) {
        return std::max(smoothed, lasting);
    }
    const float halfway = std::sqrt(reading) * std::sqrt(level); // in dB
    if (lasting > std::max(halfway, deepest_dip * reading)) {
        // The burst may fill only part of this chunk.
        return d_pulse_chunks > 0 ? std::max(reading, judged[1]) : reading;
    }
    return std::clamp(usual_level(), level, reading);
}

} // namespace gr::robust::dsp
