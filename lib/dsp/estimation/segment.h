// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/estimation/error_weight.h"
#include "dsp/estimation/filter.h"
#include "dsp/estimation/least_squares.h"
#include "dsp/simd/polyphase.h"

namespace gr::robust::dsp {

/// Sums over a segment's weighted errors g e, with y the forward filter's output.
struct weighted_sums {
    float error_energy = 0;  ///< g |e|^2
    float output_energy = 0; ///< g |y|^2
    complex projection;      ///< g e conj(y)

    /// That one row alone would give the angle of gain_error().
    float phase_variance() const { return error_energy / (2 * output_energy + 1e-20f); }
    /// y (1 + gain_error) would fit the desired signal best.
    complex gain_error() const { return projection / (output_energy + 1e-20f); }
};

/// A stretch of signal under fixed taps: its regressors, outputs, desired values and
/// errors. Holding the taps still lets the filter run along time, a vector at once.
///
/// The steps are run_forward(), filling desired(), add_feedback(), measure() and weigh().
class segment
{
public:
    /// For filters of this shape, or with fewer taps.
    segment(const filter_shape& shape, index capacity);

    /// `samples` begins with the oldest of the first output, and must stay in place.
    void run_forward(const filter& with, const_planar samples, index count);
    void add_feedback(const filter& with);
    void measure();
    const weighted_sums& weigh(const error_weight& weight);

    /// What the feedback taps see of it stands before it, and lasts.
    planar desired() { return d_desired + d_shape.feedback_taps; }
    const_planar desired() const { return d_desired + d_shape.feedback_taps; }
    void set_history(const_planar oldest_first)
    {
        copy(oldest_first, d_shape.feedback_taps, d_desired);
    }
    /// The newest desired values, as the next segment's history.
    const_planar next_history() const { return d_desired + d_count; }

    index count() const { return d_count; }
    const_planar forward() const { return d_forward; }
    planar outputs() { return d_shape.feedback_taps > 0 ? d_outputs : d_forward; }
    const_planar outputs() const
    {
        return d_shape.feedback_taps > 0 ? d_outputs : d_forward;
    }
    const_planar errors() const { return d_errors; }
    const float* error_powers() const { return d_error_powers.data(); }
    const_planar weighted_errors() const { return d_weighted_errors; }
    const float* weights() const { return d_weights.data(); }
    const weighted_sums& sums() const { return d_sums; }

    float error_energy() const { return d_error_energy; }
    float desired_energy() const { return d_desired_energy; }
    /// The median |e|^2.
    float median_error() const { return median_of(d_error_powers.data(), d_count); }
    /// The median |e|^2 of the newest `count` rows.
    float recent_error(index count) const;
    /// True if most of 8 rows, at the end or at a multiple of 32 before it, err by more
    /// than `least` and to the same side of their output. Impulses hit fewer, and at
    /// random.
    bool turns_away(float least) const;

    /// out = sum over t of values[t] conj(regressor t)
    void correlate(const_planar values, planar out) const;
    /// out = factor times the samples and desired values that output t was made from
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

private:
    filter_shape d_shape;
    index d_count = 0;
    float d_error_energy = 0;
    float d_desired_energy = 0;
    weighted_sums d_sums;

    const_planar d_samples{};
    polyphase d_phases;
    planar_buffer d_forward;
    planar_buffer d_outputs;
    planar_buffer d_desired; // the history comes first
    planar_buffer d_errors;
    planar_buffer d_weighted_errors;
    planar_buffer d_gradient;
    float_buffer d_error_powers;
    float_buffer d_weights;
};

} // namespace gr::robust::dsp
