// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/simd/planar.h"

namespace gr::robust::dsp {

/// Where the symbols lie between the input's samples. A receiver's sample n is the input
/// at offset + n (1 + rate), counted from the next symbol's nearest sample.
struct timing {
    /// Sound cards are up to 0.32% off.
    static constexpr float max_rate = 0.004f;

    float offset = 0;
    float rate = 0;

    /// If so, nothing is interpolated.
    bool is_nominal() const { return offset == 0 && rate == 0; }
};

} // namespace gr::robust::dsp
