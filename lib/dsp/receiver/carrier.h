// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/numbers.h"

#include <algorithm>
#include <cmath>

namespace gr::robust::dsp {

/// The carrier's phase and frequency, and the loop that tracks them.
struct carrier {
    static constexpr float max_frequency = 0.25f;

    float phase = 0;     ///< in turns, at the next symbol
    float frequency = 0; ///< in cycles a symbol

    void advance(float symbols)
    {
        phase += frequency * symbols;
        phase -= static_cast<float>(static_cast<int>(phase));
    }

    /// A second-order loop. `lead` is the mean angle, in radians, by which the output was
    /// ahead of the decisions over the last block. Blocks under 32 symbols count in part.
    void track(float lead, float symbols)
    {
        const float turns =
            std::clamp(lead, -1.0f, 1.0f) / two_pi * std::min(symbols / 32, 1.0f);
        phase += 0.4f * turns;
        frequency = std::clamp(frequency + 0.04f * turns / std::max(symbols, 32.0f),
                               -max_frequency,
                               max_frequency);
    }
};

} // namespace gr::robust::dsp
