// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/demodulator/symbol_stage.h"
#include "dsp/receiver/slicer.h"

namespace gr::robust::dsp {

/// Finds a known word among symbols that were received blind. It marks the word, and from
/// there on undoes the rotation that the constellation's symmetry left open.
class sync_word final : public symbol_stage
{
public:
    static constexpr index shortest = 24;
    /// Of a longer word, the rest is not looked at.
    static constexpr index longest = 128;

    sync_word(symbol_stage& input,
              const std::vector<complex>& word,
              const slicer& points);

    receiver_status status() const override;
    index latency() const override
    {
        return d_input.latency() + block_symbols + d_length;
    }

private:
    static constexpr index block_symbols = 64;

    bool step() override;

    symbol_stage& d_input;
    index d_length;
    planar_buffer d_matched; // conjugated, and of unit energy
    int d_symmetry;
    float d_threshold;
    planar_buffer d_sums{ block_symbols };
    complex d_turn = 1;
    position d_quiet_until = 0;
    std::uint64_t d_found = 0;
};

} // namespace gr::robust::dsp
