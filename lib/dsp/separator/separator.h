// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/separator/output_map.h"

#include <gnuradio/robust/api.h>
#include <gnuradio/robust/separator_status.h>

#include <cstdint>

namespace gr::robust::dsp {

/// Separates antenna streams block by block: fill a block, solve it, read its outputs.
class ROBUST_API separator
{
public:
    static constexpr index max_block_size = 65536;

    separator(index antennas, index outputs, index block_size, const source_hints& hints);

    /// Adds up to `count` samples from each antenna, and returns how many the block took.
    index push(const complex* const* antennas, index count);
    index filled() const { return d_filled; }
    bool full() const { return d_filled == d_block_size; }

    /// Solves the block, and applies the solution to it. With `sources` above 0, it
    /// starts from nothing and takes that many on trust.
    void solve(index sources = 0);

    /// Applies the last solution to the block.
    void apply();

    /// The samples of the block that was solved or applied last.
    const complex* output(index i) const
    {
        return d_outputs.data() + i * padded(d_block_size);
    }

    /// Forgets the sources and their outputs.
    void reset();

    separator_status status() const;

    /// Changes whenever the number of sources or the problem does.
    std::uint64_t changes() const { return d_changes; }

private:
    void close_block();
    void write_outputs();
    bool keeps_tracking();

    index d_antennas;
    index d_block_size;
    index d_filled = 0;
    row_set d_inputs;
    unmixer d_solution;
    output_map d_map;
    planar_buffer d_mixed;
    std::vector<complex> d_outputs;

    bool d_started = false;
    index d_blocks_to_retry = 0;
    std::tuple<index, bool, unmixer::antenna_set, unmixer::antenna_set> d_state;
    std::uint64_t d_changes = 0;
    separator_status d_counts;
};

} // namespace gr::robust::dsp
