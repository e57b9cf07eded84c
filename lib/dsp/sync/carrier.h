// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/simd/planar.h"

#include <cmath>

namespace gr::robust::dsp {

/// The state of the NCO that takes the carrier off the input.
struct carrier {
    /// In cycles a symbol.
    static constexpr float max_frequency = 0.25f;
    /// How far to either side a fit searches, at least.
    static constexpr float search_range = 0.05f;

    float phase = 0;     ///< in turns, at the next symbol
    float frequency = 0; ///< in cycles a symbol

    void advance(float symbols)
    {
        phase += frequency * symbols;
        phase -= static_cast<float>(static_cast<int>(phase));
    }
};

/// What brings the input to unit power and to baseband: the AGC's gain, and the NCO.
struct correction {
    float gain = 1;
    dsp::carrier carrier;

    /// Multiplies the corrected input by a complex factor.
    void turn(complex factor)
    {
        gain *= std::abs(factor);
        carrier.phase -= std::arg(factor) / two_pi;
    }

    correction after(index symbols) const
    {
        correction later = *this;
        later.carrier.advance(static_cast<float>(symbols));
        return later;
    }
};

} // namespace gr::robust::dsp
