// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/estimation/error_weight.h"
#include "dsp/estimation/filter.h"
#include "dsp/estimation/least_squares.h"
#include "dsp/receiver/condition.h"
#include "dsp/receiver/delay_line.h"
#include "dsp/receiver/slicer.h"
#include "dsp/simd/polyphase.h"

#include <optional>

namespace gr::robust::dsp {

/// A run of symbols to equalize. For a channel estimate the roles are swapped: the
/// symbols are the input, and the received samples are known.
struct symbol_run {
    const_planar samples; ///< points at the first symbol's own sample
    index count;
    float level;                       ///< the input's upper-quartile power
    float limit;                       ///< the amplitude at which the input is clipped
    const_planar history;              ///< the decisions before the run, oldest first
    std::optional<const_planar> known; ///< the symbols, during training
};

/// Sums over a segment's weighted errors g e, with y the forward filter's output.
struct weighted_sums {
    float error_energy = 0;  ///< g |e|^2
    float output_energy = 0; ///< g |y|^2
    complex projection;      ///< g e conj(y)

    /// y (1 + gain_error) would fit the decisions best.
    complex gain_error() const { return projection / (output_energy + 1e-20f); }
};

/// A run of symbols under fixed taps: its regressors, outputs, decisions and errors.
/// Holding the taps still lets the filter run along time, a vector of symbols at once.
class segment
{
public:
    /// For filters of this shape, or with fewer taps.
    segment(const filter_shape& shape, index capacity);

    /// Conditions the input. Enough for correlate() and regressor().
    void load(const symbol_run& run, const filter& with);

    /// Loads, filters, decides and measures the errors.
    void evaluate(const symbol_run& run, const filter& with, const slicer& points);

    /// Overwrites one symbol, for an update rule that runs symbol by symbol. Call
    /// measure() after the last.
    void set_symbol(index t, complex output, complex decision);
    void measure();

    const weighted_sums& weigh(const error_weight& weight);

    /// out = sum over t of values[t] conj(regressor t)
    void correlate(const_planar values, planar out) const;

    /// out = factor times the samples and decisions that symbol t was made from
    void regressor(index t, float factor, planar out) const;

    /// Adds regressor t to a solver, with its weight. Returns least_squares::add_row().
    bool add_to(least_squares& solver, index t, float keep = 1) const;

    /// Gives a solver all the regressors, and nothing else. Returns their total weight.
    float fill(least_squares& solver) const;

    /// The step that minimises the mean weighted error plus the sum of ridge |taps|^2.
    void newton_step(least_squares& filled,
                     const float* ridge,
                     const_planar taps,
                     planar step);

    /// True if the forward filter's output is one tone, which holds nothing to learn.
    bool is_tone() const;

    bool is_bounded() const { return d_error_energy < 1e30f; }
    bool is_silent() const { return d_input.power < 1e-30f; }

    index count() const { return d_count; }
    const conditioned_input& input() const { return d_input; }
    const_planar forward() const { return d_forward; }
    const_planar outputs() const
    {
        return d_shape.feedback_taps > 0 ? d_outputs : d_forward;
    }
    const_planar errors() const { return d_errors; }
    const_planar weighted_errors() const { return d_weighted_errors; }
    const float* weights() const { return d_weights.data(); }
    const float* error_powers() const { return d_error_powers.data(); }
    const_planar decided() const { return d_decisions + d_shape.feedback_taps; }
    /// The last decisions, as the next run's history.
    const_planar history() const { return d_decisions + d_count; }
    float error_energy() const { return d_error_energy; }
    float median_error() const { return d_median_error; }

private:
    /// The median and the tone test look at this many of the newest symbols.
    static constexpr index judged_symbols = 32;

    planar decisions() { return d_decisions + d_shape.feedback_taps; }

    filter_shape d_shape;
    index d_count = 0;
    conditioned_input d_input;
    float d_error_energy = 0;
    float d_median_error = 0;
    weighted_sums d_sums;
    planar_buffer d_samples;
    polyphase d_phases;
    planar_buffer d_forward;
    planar_buffer d_outputs;
    planar_buffer d_decisions; // the history comes first
    planar_buffer d_errors;
    planar_buffer d_weighted_errors;
    planar_buffer d_gradient;
    float_buffer d_error_powers;
    float_buffer d_weights;
};

} // namespace gr::robust::dsp
