// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/equalizer/equalizer_block.h"

namespace gr::robust::dsp {

/// Opens a closed eye with no carrier and no decisions: a batch CMA, by Newton steps on
/// the kurtosis of the output, which is least for one symbol alone.
class modulus_fit
{
public:
    /// It works in the caller's block.
    modulus_fit(const filter_shape& shape,
                const slicer& points,
                index capacity,
                equalizer_block& block);

    /// Replaces the taps. From 2 samples a symbol it fits the run's clock rate too.
    void fit(symbol_run& run, equalizer_state& state);

    /// A Newton step in the clock rate, about the run's middle, on errors of the block's
    /// outputs whose cost has this curvature.
    void
    step_clock(symbol_run& run, const filter& taps, const_planar errors, float curvature);

private:
    void open_eye(symbol_run& run, equalizer_state& state);
    float normalise(const symbol_run& run, equalizer_state& state);
    void find_errors(float gain);

    equalizer_block& d_block;
    float d_cap;          // the power beyond which an output counts as an impulse
    float d_kurtosis = 0; // of the constellation, with its sign changed
    bool d_is_real = false;
    std::size_t d_fits = 0;

    least_squares d_solver;
    float_buffer d_ridge;
    planar_buffer d_errors;
    planar_buffer d_levered;
    planar_buffer d_gradient;
    planar_buffer d_step;
};

} // namespace gr::robust::dsp
