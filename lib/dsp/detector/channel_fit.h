// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/detector/channel.h"
#include "dsp/estimation/segment.h"
#include "dsp/receiver/offset_search.h"
#include "dsp/receiver/symbol_stream.h"

namespace gr::robust::dsp {

/// Fits a channel to a training sequence by correntropy, and finds how long it is.
///
/// Each tap has a prior power that follows its own estimate (sparse Bayesian learning),
/// so the empty ones vanish, and 64 symbols are enough to search 33 places.
class channel_fit
{
public:
    struct training {
        const_planar samples; ///< points at the first symbol's own sample
        const_planar symbols;
        index count;
        float level;
        burst_hints hints;
    };

    channel_fit(index sps, index capacity);

    /// Returns the median power of the residuals, for an input of unit power.
    float fit(const training& given, bool find_frequency, const slicer& points);
    const channel& result() const { return d_result; }

    /// The same measure for a channel that is already known.
    float error_of(const channel& known, const training& given, const slicer& points);

private:
    static constexpr index window = 2 * channel::reach + 1;

    struct extent {
        index precursors;
        index postcursors;
    };

    void load(const channel& model, const training& given);
    float evaluate(const channel& model,
                   const extent& paths,
                   index count,
                   const slicer& points);
    float optimism() const;
    void solve(float noise, float median_error, bool with_frequency, index first_row);
    extent significant_extent(float threshold) const;
    void trim(const extent& paths);

    channel d_result;
    offset_search d_search;
    planar_buffer d_symbols; // with zeros for the unknown ones on both sides
    planar_buffer d_conditioned;
    std::array<planar_buffer, channel::max_sps> d_samples;
    std::array<segment, channel::max_sps> d_rows;
    least_squares d_solver;
    index d_longest; // a span that leaves enough samples to fit
    float d_freedom = 0;
    planar_buffer d_step{ window };
    float_buffer d_ridge{ window };
    std::array<float, window> d_prior{};
    std::array<float, window> d_significance{};
};

} // namespace gr::robust::dsp
