// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/demodulator/stage.h"

#include <vector>

namespace gr::robust::dsp {

/// A polyphase resampler from any rate to working_sps. It has no delay: output n is the
/// input at n sps / working_sps.
class down_converter final : public stage
{
public:
    /// `room` is the distance from the carrier to the nearest image, in cycles a sample.
    down_converter(stage& input, double sps, double room);

    /// In symbols.
    double latency() const;

private:
    static constexpr index block_samples = 64;

    bool step() override;

    stage& d_input;
    double d_step; // input samples for each output
    int d_phase_bits;
    index d_num_phases;
    index d_length; // of each phase's filter
    std::vector<float> d_filters;
};

} // namespace gr::robust::dsp
