// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/demodulator/carrier_line.h"

namespace gr::robust::dsp {

/// Takes the carrier off the clock's samples.
class carrier_recovery final : public stage
{
public:
    /// Unless it is `coherent` it removes only the frequency, smoothly, and leaves the
    /// phase to the PLL of a receiver.
    carrier_recovery(stage& input,
                     const clock_recovery& clock,
                     const waveform& signal,
                     const slicer& points,
                     bool coherent);

    /// What was taken off a symbol that has been made, in cycles a symbol, less the
    /// twist.
    float offset(position symbol) const { return d_removed[symbol / hop] - d_twist; }

    /// In symbols.
    static index latency()
    {
        return (carrier_line::lag + 2) * hop + carrier_line::frame_symbols / 2;
    }

private:
    static constexpr index hop = carrier_line::hop;
    /// The phase is estimated after each group of symbols, and interpolated.
    static constexpr index group = 8;
    static constexpr index groups = hop / group;
    /// In groups, to either side.
    static constexpr index widest_reach = 24;
    static constexpr index most_groups = groups + 2 * widest_reach;

    /// Hops after which a line counts as gone.
    static constexpr index longest_fade = 4;

    struct knot {
        complex line;
        float frequency;
    };
    using knots = std::array<knot, groups>;

    bool step() override;
    void follow_frequency(position number, planar out);
    void follow_phase(position number, planar out);
    void improve(knots& best, position number, float frequency, index reach);

    stage& d_input;
    const clock_recovery& d_clock;
    carrier_line d_line;
    bool d_coherent;
    float d_twist;
    index d_widest_reach;
    history<float, 128> d_removed;
    planar_buffer d_turned{ most_groups * group };
    float_buffer d_phases{ 2 * hop };
    double d_phase = 0; // of the next symbol, in turns
    float d_frequency;
    float d_followed = 0; // the line, smoothed
    float d_level = 0;    // of the last hop
    index d_hops_without_line = longest_fade;
};

} // namespace gr::robust::dsp
