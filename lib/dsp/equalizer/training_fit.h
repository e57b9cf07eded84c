// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/estimation/segment.h"
#include "dsp/receiver/offset_search.h"
#include "dsp/receiver/symbol_stream.h"

namespace gr::robust::dsp {

/// Fits a filter to a training sequence from nothing: taps, gain, carrier and delay.
/// It iterates the weighted normal equations, which for MCCC is the paper's fixed point.
class training_fit
{
public:
    struct request {
        symbol_run run;
        burst_hints hints;
        float frequency; ///< kept unless the symbols show another
        bool find_frequency;
        index delay; ///< kept unless another is clearly better
        bool find_delay;
        float error_to_beat; ///< a fit that is far from this is not refined
    };

    training_fit(const filter_shape& shape, index capacity, criterion cost);

    /// Returns the error to expect from result() on new symbols, as robust_error().
    float fit(const request& wanted, const slicer& points);

    /// True if the two halves of the last fit's run disagree by more than noise explains.
    bool shows_drift(symbol_run run, const slicer& points);

    /// Refines the last fit on the symbols that follow it, as far as they can be decided,
    /// and up to `symbols` in all. Returns the new error.
    float
    extend(symbol_run run, index symbols, bool with_frequency, const slicer& points);

    index symbols() const { return d_best_symbols; }
    const filter& result() const { return d_best; }
    const least_squares& solver() const { return d_best_solver; }

    /// The mean of |e|^2, with each term limited so that impulses count for little.
    static float robust_error(const segment& evaluated);

private:
    struct score {
        float error;
        float spare_symbols; ///< symbols less the parameters that the fit used up
    };

    void set_prior();
    void start_trial(const symbol_run& run, float frequency, index delay);
    score iterate(const symbol_run& run,
                  const slicer& points,
                  int rounds,
                  bool with_frequency,
                  float error);
    float solve_step(float noise_power);
    void step_frequency(float noise_power);
    void keep_trial(const score& achieved);

    criterion d_cost;
    segment d_segment;
    offset_search d_search;
    filter d_trial;
    filter d_best;
    least_squares d_solver;
    least_squares d_best_solver;
    score d_best_score{};
    index d_best_symbols = 0;
    planar_buffer d_symbols; // the history, the training symbols, then decisions
    float_buffer d_prior;
    float_buffer d_ridge;
    planar_buffer d_gradient;
    planar_buffer d_step;
    planar_buffer d_slope;
    planar_buffer d_coupling;
    planar_buffer d_coupled_step;
};

} // namespace gr::robust::dsp
