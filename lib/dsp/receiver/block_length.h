// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/simd/planar.h"

#include <cstdint>

namespace gr::robust::dsp {

/// How many symbols to run between updates. Long blocks are faster, so blocks grow while
/// the channel and the carrier are still enough for that to cost under 0.2 dB.
class block_length
{
public:
    static constexpr index shortest = 32;
    static constexpr index longest = 128;

    index symbols() const { return d_symbols; }

    void restart() { change(shortest); }

    /// `phase_error` is the block's mean angle error in radians, `typical_error` the
    /// link's median |e|^2, and `memory` the symbols over which the channel holds still.
    void observe(index count, float phase_error, float typical_error, float memory)
    {
        // Noise alone makes the ratio about 1 / count.
        const float ratio = std::min(phase_error * phase_error / typical_error, 4.0f);
        d_carrier_loss += (ratio - 1 / static_cast<float>(count) - d_carrier_loss) / 16;
        const float blocks_in_memory = memory / static_cast<float>(d_symbols);
        if (d_carrier_loss > 0.06f || blocks_in_memory < 6) {
            change(std::max(d_symbols / 2, shortest));
        } else if (++d_calm_blocks > 16 && d_carrier_loss < 0.02f &&
                   blocks_in_memory > 16) {
            change(std::min(d_symbols * 2, longest));
        }
    }

private:
    void change(index symbols)
    {
        d_carrier_loss = symbols == d_symbols ? d_carrier_loss : 0.02f;
        d_symbols = symbols;
        d_calm_blocks = 0;
    }

    index d_symbols = shortest;
    float d_carrier_loss = 0;
    std::uint64_t d_calm_blocks = 0;
};

} // namespace gr::robust::dsp
