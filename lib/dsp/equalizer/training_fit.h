// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/equalizer/equalizer_block.h"
#include "dsp/receiver/symbol_estimator.h"
#include "dsp/sync/offset_search.h"

namespace gr::robust::dsp {

/// Fits an equalizer to a training sequence from nothing: taps, gain, carrier and delay.
/// It iterates the weighted normal equations, which for MCCC is the paper's fixed point.
class training_fit
{
public:
    training_fit(const filter_shape& shape,
                 const slicer& points,
                 index capacity,
                 criterion cost);

    /// Returns the mean |e|^2 to expect on new symbols, with impulses limited. `delay` is
    /// kept unless it `may_move` and another is clearly better.
    float fit(const fit_request& wanted, index delay, bool may_move);

    /// True if the two halves of the sequence disagree by more than noise explains.
    bool shows_drift();
    /// Refines the fit on the symbols that follow the sequence, as far as they can be
    /// decided. A short sequence leaves taps and frequency too rough to track from.
    void extend();

    /// At the first symbol of the request's run.
    const filter& taps() const { return d_best.taps; }
    acquisition result() const;
    index symbols() const { return d_best_symbols; }
    const least_squares& solver() const { return d_best_solver; }

private:
    struct score {
        float error;
        float spare_symbols; ///< symbols less the parameters that the fit used up
    };

    void set_prior();
    void start_trial(float frequency, index delay);
    score iterate(int rounds, bool with_frequency, float error);
    float solve_step(float noise_power);
    void step_frequency(float noise_power);
    void keep_trial(const score& achieved);
    segment& rows() { return d_block.rows(); }

    const slicer& d_points;
    criterion d_cost;
    index d_capacity;
    equalizer_block d_block;
    offset_search d_search;

    fit_request d_request;
    index d_skipped = 0;     // symbols that only fill the feedback taps
    symbol_run d_run;        // the rest
    planar_buffer d_symbols; // the history, the training symbols, then decisions

    equalizer_state d_trial;
    equalizer_state d_best;
    least_squares d_solver;
    least_squares d_best_solver;
    score d_best_score{};
    index d_best_symbols = 0;

    float_buffer d_prior;
    float_buffer d_ridge;
    planar_buffer d_gradient;
    planar_buffer d_step;
    planar_buffer d_slope;
    planar_buffer d_coupling;
    planar_buffer d_coupled_step;
};

} // namespace gr::robust::dsp
