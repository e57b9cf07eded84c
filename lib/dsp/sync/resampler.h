// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/sync/timing.h"

namespace gr::robust::dsp {

/// A polyphase interpolator for small clock errors. It is accurate to -50 dB up to 0.36
/// cycles a sample, which holds a roll-off of 0.44 at 2 samples a symbol.
class resampler
{
public:
    /// It reads up to this many samples to either side of an output's position.
    static constexpr index reach = 8;

    resampler();

    /// out[n] = `in` at at.offset + n (1 + at.rate), then zeros to the end of the vector.
    /// The offset is at least `reach`.
    void run(const_planar in, const timing& at, index count, planar out) const;

private:
    const float* d_filters;
};

} // namespace gr::robust::dsp
