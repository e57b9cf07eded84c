// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/simd/planar.h"

#include <cstdint>

namespace gr::robust::dsp {

/// Scores each lag by how well the samples' phases match a preamble's, at the best of
/// some carrier offsets. Only phases count, so the score's law in white noise is known
/// whatever the noise: a sum of `paths` unit exponentials for each offset.
///
/// Each sample is projected once on eight directions, as bytes. A product with a symbol
/// is then a choice of direction, and short pieces of the preamble take only byte
/// additions. The pieces are summed for each offset in floats.
class phase_correlator
{
public:
    static constexpr index block_lags = 256;
    /// Lags, a symbol apart, whose energies are added.
    static constexpr index paths = 4;

    /// What the kernels work on.
    struct layout {
        /// Offsets are taken in pairs +-f, this many pairs at a time.
        static constexpr index group = 5;

        index sps;
        index piece_symbols; ///< few enough to stay coherent at the largest offset
        index pieces;        ///< even
        index pairs;         ///< the first is offset 0
        index plane_stride;
        index power_stride;
        std::vector<std::int8_t> planes; ///< a row for each direction, and one of zeros
        std::vector<std::int32_t>
            choices; ///< where in them each symbol's real and imaginary product lie
        std::vector<std::int8_t> sums; ///< a row for each part of each piece
        std::vector<complex> twiddles; ///< by group, then by piece of the later half
        float_buffer powers; ///< a row for each offset, after the last block's end
    };

    phase_correlator(const std::vector<complex>& preamble, index sps, double max_offset);

    /// Samples that a lag reads beyond its own.
    index reach() const { return d_reach; }
    index offsets() const { return 2 * d_layout.pairs - 1; }
    /// Between offsets, in cycles a symbol.
    float spacing() const { return d_spacing; }

    /// Starts a stream at these samples.
    void restart(const_planar samples);
    /// Takes the next block of lags, and returns the highest score.
    float scan(const_planar samples);

    /// For the paths that end at this lag of the block.
    float score(index lag) const { return d_scores[lag]; }
    float best_offset(index lag) const;

private:
    index d_reach;
    float d_spacing;
    layout d_layout;
    float_buffer d_scores{ block_lags };
};

} // namespace gr::robust::dsp
