// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/numbers.h"

#include <gnuradio/robust/demodulator_options.h>

#include <algorithm>
#include <vector>

namespace gr::robust::dsp {

/// include/gnuradio/robust/demodulator.h explains each.
struct demodulator_design {
    double sps;
    std::vector<complex> points;
    std::vector<int> labels;
    double carrier;
    std::vector<complex> training_sequence;
    bool real_input;
    demodulator_options options;
};

/// What the stages need to know of a signal. In OQPSK, a "symbol" is half of one: the two
/// axes take turns, as in MSK.
struct waveform {
    enum class pulse { root_raised_cosine, offset_root_raised_cosine, msk, levels };

    double sps;
    pulse shape;
    double rolloff;
    /// How far the carrier may be off, in cycles a symbol.
    float max_offset;
    float max_clock_error;
    /// The turns by which the transmitter advances the constellation at each symbol.
    float twist;
    std::vector<complex> points;

    bool is_staggered() const
    {
        return shape == pulse::offset_root_raised_cosine || shape == pulse::msk;
    }
    /// How far a staggered signal's carrier may be from its band's centre, in cycles a
    /// symbol. MSK's band has no sharp edge. OQPSK's square is far from flat any further
    /// out.
    float centre_error() const { return shape == pulse::msk ? 0.08f : 0.03f; }
};

inline bool is_real(const std::vector<complex>& points)
{
    return std::all_of(points.begin(), points.end(), [](complex point) {
        return std::abs(point.imag()) <= 1e-4f * std::abs(point.real());
    });
}

/// In cycles a symbol. An adaptive receiver takes up a smaller offset itself.
constexpr float receiver_offset = 0.04f;

/// From the down-converter to the symbol clock.
constexpr int working_sps = 4;

} // namespace gr::robust::dsp
