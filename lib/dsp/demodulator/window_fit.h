// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/estimation/least_squares.h"

#include <cstdint>

namespace gr::robust::dsp {

/// Fits a filter at 2 samples a symbol to the decisions of several blocks, by weighted
/// least squares. Each block's sums are kept apart, so that a window can slide and weigh
/// them.
class window_fit
{
public:
    static constexpr index block_symbols = 64;

    /// Which parts of the samples and of the output matter. If only the output's real
    /// part does, the filter need not cancel what falls on the other axis.
    enum class domain { full, real_output, real };

    /// One block's symbols. Symbol t is gains[t] times the filter on samples + 2 t.
    struct observation {
        const_planar samples;
        const float* gains;
        const_planar desired;
        const float* weights;
    };

    window_fit(index num_taps, domain kind, index num_blocks);

    /// Replaces the sums of one of the blocks, whose numbers wrap around.
    void observe(std::int64_t number, const observation& block);

    void begin_window();
    void include(std::int64_t number, float weight);
    /// Leaves the taps alone if the window does not determine them.
    void solve(planar taps);

private:
    struct sums {
        explicit sums(index size) : covariance(size), correlation(size) {}

        least_squares covariance;
        planar_buffer correlation;
    };

    sums& block_of(std::int64_t number) { return d_blocks[number % d_blocks.size()]; }

    index d_num_taps;
    domain d_domain;
    index d_size; // unknowns
    std::vector<sums> d_blocks;
    sums d_window;
    planar_buffer d_desired{ least_squares::batch };
    planar_buffer d_solution;
    std::vector<float> d_ridge;
};

} // namespace gr::robust::dsp
