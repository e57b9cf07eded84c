// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/detector/search_model.h"

#include <cstdint>

// The loops over candidates of the sequence search.

namespace gr::robust::dsp {

/// The symbols of a path, a byte each and newest first.
struct symbol_history {
    std::array<std::uint64_t, 4> words{};

    std::size_t operator[](index age) const
    {
        return words[age / 8] >> (age % 8 * 8) & 0xffU;
    }

    symbol_history pushed(std::uint64_t symbol) const
    {
        return { { words[0] << 8U | symbol,
                   words[1] << 8U | words[0] >> 56U,
                   words[2] << 8U | words[1] >> 56U,
                   words[3] << 8U | words[2] >> 56U } };
    }
};

struct survivor {
    symbol_history history;
    float metric = 0; ///< the negative log-likelihood of the samples so far
    float surge = 1;  ///< f of noise_model
};

/// One step's candidates: each survivor, followed by each of some symbols.
struct branching {
    const search_model& model;
    const_planar observed; ///< the step's observations, a whole vector
    const complex* values; ///< of the symbols in the histories
    const survivor* survivors;
    index num_survivors;
    const_planar symbols;
    const float* penalties; ///< for each symbol; huge for the padding
    index used_symbols;
    index num_symbols; ///< with the padding to a multiple of max_lanes
};

/// The first three are indexed by survivor times num_symbols, plus symbol.
struct branch_results {
    float* metrics;
    float* surges;
    float* ranks; ///< the metric plus the look-ahead
    std::uint32_t* keys;
    planar residual; ///< what the first survivor leaves of the observations
};

inline index parent_of(std::uint32_t key) { return key >> 8U & 0xffU; }
inline index symbol_of(std::uint32_t key) { return key & 0xffU; }

/// Writes the keys of about `most` of the best candidates, and of none that ranks more
/// than `beam` behind the first. Returns how many. Keys come sorted by rank, and end in
/// 16 bits of index.
index score_branches(const branching& step,
                     float beam,
                     index most,
                     const branch_results& out);

} // namespace gr::robust::dsp
