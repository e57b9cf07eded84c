// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/detector/channel_block.h"
#include "dsp/receiver/symbol_estimator.h"
#include "dsp/sync/offset_search.h"

namespace gr::robust::dsp {

/// Fits a channel to a training sequence by correntropy, and finds how long it is.
///
/// Each tap has a prior power that follows its own estimate (sparse Bayesian learning),
/// so the empty ones vanish, and 64 symbols are enough to search 33 places.
class channel_fit
{
public:
    channel_fit(index sps, index capacity);

    /// Returns the misfit.
    float fit(const fit_request& given);
    const channel& estimate() const { return d_channel; }
    /// Its error is the median power of the residuals.
    const acquisition& result() const { return d_result; }

    /// Of a channel that is already known, and has this search_model::resolution.
    training_score
    score(const channel& known, const block_request& training, float resolution);

private:
    static constexpr index window = 2 * channel::reach + 1;

    struct extent {
        index precursors;
        index postcursors;
    };

    float load(symbol_run run, const correction& with);
    float evaluate(const channel& model, const extent& paths, index count);
    float misfit();
    float optimism() const;
    extent search_paths(const fit_request& given, const symbol_run& run);
    void restrict_prior(const extent& paths);
    void refit(const fit_request& given,
               const symbol_run& run,
               const extent& paths,
               bool is_first);
    extent significant_extent(float threshold) const;
    void trim(const extent& paths);

    channel d_channel;
    acquisition d_result;
    offset_search d_search;
    conditioner d_conditioner;
    planar_buffer d_symbols; // with zeros for the unknown ones on both sides
    planar_buffer d_samples;
    channel_block d_block;
    least_squares d_solver;
    index d_longest; // a span that leaves enough samples to fit
    float d_freedom = 0;
    planar_buffer d_slope;
    float_buffer d_powers;
    planar_buffer d_step{ window };
    float_buffer d_ridge{ window };
    std::array<float, window> d_prior{};
    std::array<float, window> d_significance{};
};

} // namespace gr::robust::dsp
