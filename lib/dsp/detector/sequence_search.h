// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/detector/branch_costs.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace gr::robust::dsp {

/// The M-algorithm: a breadth-first search that keeps the best few symbol sequences. A
/// quiet step keeps one or two, so the work goes where the impulses are.
class sequence_search
{
public:
    static constexpr int max_points = 128;
    static constexpr int max_effort = 256;
    /// Steps that are remembered.
    static constexpr index depth = 256;

    explicit sequence_search(const std::vector<complex>& points);

    /// Starts again, after silence.
    void restart();

    /// Takes one symbol's observations. Silence is a candidate too if `may_be_silent`.
    void step(const search_model& model,
              const_planar observed,
              std::optional<complex> known,
              bool may_be_silent,
              index effort);

    /// What the best path makes of the last step's whitened sample `phase`.
    complex expected(const search_model& model, index phase) const;

    /// The last step's symbol, as a DFE would see it behind the path that led before.
    complex dfe_output(const search_model& model) const;

    /// The steps so far stand. rewind() goes back to here, by 32 steps at most.
    void commit();
    void rewind();

    /// Updates the newest of `count` symbols, which were traced before but for the steps
    /// since, to the best path. `end` points past the newest.
    void trace(index count, planar end);

private:
    struct link {
        std::uint8_t parent;
        std::uint8_t symbol;
    };

    index d_num_points;
    index d_silence; // the symbol after the points
    index d_stride;
    /// The points, silence, and the last known symbols, which need not be points.
    std::array<complex, 256> d_values{};
    planar_buffer d_symbols;
    float_buffer d_penalties;
    planar_buffer d_known{ 1 };
    float_buffer d_known_penalties{ max_lanes };

    std::vector<survivor> d_survivors;
    std::vector<survivor> d_next;
    std::vector<link> d_links;
    index d_num_survivors = 0;
    std::array<int, depth> d_traced{};
    std::array<complex, depth> d_known_at{};
    std::array<std::uint64_t, 1024> d_seen{};
    symbol_history d_state_mask;
    index d_masked_span = 0;
    std::uint64_t d_steps = 0;
    std::uint64_t d_tries = 0; // steps, with those that were rewound
    std::vector<survivor> d_committed;
    std::uint64_t d_committed_steps = 0;
    float_buffer d_metrics;
    float_buffer d_surges;
    float_buffer d_ranks;
    std::vector<std::uint32_t> d_keys;
    planar_buffer d_residual{ search_model::width };
};

} // namespace gr::robust::dsp
