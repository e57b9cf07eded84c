// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/separator/assessor.h"
#include "dsp/separator/hint_refiner.h"
#include "dsp/separator/output_map.h"
#include "dsp/separator/source_counter.h"
#include "dsp/separator/tracker.h"
#include "dsp/separator/wanted_signal.h"
#include "dsp/separator/whitener.h"

#include <gnuradio/robust/api.h>
#include <gnuradio/robust/separator_status.h>

#include <cstdint>

namespace gr::robust::dsp {

/// Separates antenna streams block by block: fill a block, solve it, read its outputs.
///
/// This class only runs the stages. A first block, or one in which the sources have
/// changed, is conditioned, counted, solved, refined, assessed and assigned. The others
/// are tracked, and from time to time many of them are reviewed together.
class ROBUST_API separator
{
public:
    static constexpr index max_block_size = 65536;

    /// The fewest samples that a block can be separated from.
    static index fewest_samples(index antennas)
    {
        return std::max<index>(64, 8 * antennas);
    }

    /// A separator that will solve only `one_block` keeps no history.
    separator(index antennas,
              index outputs,
              index block_size,
              const source_hints& hints,
              bool one_block = false);

    /// Adds up to `count` samples from each antenna, and returns how many the block took.
    index push(const complex* const* antennas, index count);
    index filled() const { return d_filled; }
    bool full() const { return d_filled == d_block_size; }

    /// Drops the samples that wait for the end of their block.
    void discard() { d_filled = 0; }

    /// Solves the block, and applies the solution to it.
    void solve();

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
    bool track();
    void acquire(const row_set& inputs);
    void restart();
    void remember_block();
    void review();
    void write_outputs();
    std::string problem(const separator_status& status) const;

    index d_antennas;
    index d_block_size;
    index d_capacity; // of the history, and so of every stage
    index d_num_sources;
    index d_filled = 0;
    row_set d_inputs;
    solution d_solution;
    assessment d_assessment;

    whitener d_whitener;
    row_solver d_solver;
    source_counter d_counter;
    hint_refiner d_refiner;
    tracker d_tracker;
    assessor d_assessor;
    wanted_signal d_wanted;
    output_map d_map;

    row_set d_past_inputs;
    row_set d_past_rows;
    index d_samples_to_skip = 0; // before the history is gathered again
    std::uint64_t d_reviews = 0; // since the last restart

    planar_buffer d_mixed;
    std::vector<complex> d_outputs;
    bool d_started = false;
    std::uint64_t d_changes = 0;
    separator_status d_counts;
};

} // namespace gr::robust::dsp
