// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/simd/planar.h"

namespace gr::robust::dsp {

/// How many symbols to run between updates. Long blocks are faster, so blocks grow while
/// the channel is still enough for that to cost under 0.2 dB.
class block_length
{
public:
    static constexpr index shortest = 32;
    static constexpr index longest = 128;

    index symbols() const { return d_symbols; }
    void restart() { change(shortest); }
    /// For an input that holds nothing to follow.
    void hurry() { change(longest); }

    /// Call once a block. `memory` is the symbols over which the channel holds still.
    void observe(float memory)
    {
        const float blocks_in_memory = memory / static_cast<float>(d_symbols);
        if (blocks_in_memory < 6) {
            change(std::max(d_symbols / 2, shortest));
        } else if (blocks_in_memory > 16 && (d_calm_blocks += 1) > 16) {
            change(std::min(d_symbols * 2, longest));
        }
    }

private:
    void change(index symbols)
    {
        d_symbols = symbols;
        d_calm_blocks = 0;
    }

    index d_symbols = shortest;
    int d_calm_blocks = 0;
};

} // namespace gr::robust::dsp
