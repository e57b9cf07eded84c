// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/receiver/level_meter.h"

#include <boost/circular_buffer.hpp>

namespace gr::robust::dsp {

/// The level under the pulses. A rise is followed if it lasts, as a burst does, or if it
/// is frequent, as the marks of on-off keying are. One that is short and rare is a pulse.
class background_level
{
public:
    static constexpr index chunk_samples = level_meter::chunk_symbols;

    /// Pulses last up to `max_length` samples.
    explicit background_level(index max_length);

    void restart();

    /// The chunks that must be read beyond one before its level is known.
    index look_ahead() const { return d_pulse_chunks + 1; }

    /// Reads the next chunk. level() is then that of the one look_ahead() before it.
    void read(const_planar chunk);

    /// The highest of the chunk and its neighbours, so that a burst's edges are signal.
    float level() const { return *std::max_element(d_levels.begin(), d_levels.end()); }

    /// No burst begins or ends in or next to the chunk.
    bool is_steady() const
    {
        return level() < 2 * *std::min_element(d_levels.begin(), d_levels.end());
    }

    /// A pulse covers over a quarter of the chunk.
    bool in_pulse() const;

private:
    auto judged_reading() const { return d_readings.end() - d_pulse_chunks - 1; }
    /// The upper quartile of the past readings.
    float usual_level() const;
    float follow(float level) const;

    index d_pulse_chunks;
    level_meter d_meter{ 1 };
    /// The past, then the chunk to judge, then d_pulse_chunks more.
    boost::circular_buffer<float> d_readings;
    /// Of the chunk before, the chunk itself, and the next.
    std::array<float, 3> d_levels{};
    /// Of the chunk itself, and the next.
    std::array<float, 2> d_own_readings{};
};

} // namespace gr::robust::dsp
