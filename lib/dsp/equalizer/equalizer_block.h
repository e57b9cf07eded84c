// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/estimation/segment.h"
#include "dsp/receiver/conditioner.h"
#include "dsp/sync/pll.h"

namespace gr::robust::dsp {

/// A run of symbols through an equalizer with fixed taps. It feeds a segment: the
/// regressors are the corrected samples, and the desired signal is the known symbols or
/// the decisions.
class equalizer_block
{
public:
    equalizer_block(const filter_shape& shape, const slicer& points, index capacity);

    /// With a `loop` that has been started, that takes off the carrier's wander first.
    void evaluate(const symbol_run& run,
                  const filter& taps,
                  const correction& with,
                  pll* loop = nullptr);
    /// The same, with the phases that `loop` has already found.
    void
    repeat(const symbol_run& run, const filter& taps, const correction& with, pll* loop);

    /// The gain that brings the run to unit power.
    float unit_gain(const symbol_run& run)
    {
        return 1 / std::sqrt(std::max(d_conditioner.power_of(run), 1e-12f * run.level));
    }
    const conditioned_input& input() const { return d_input; }
    segment& rows() { return d_rows; }
    const segment& rows() const { return d_rows; }

private:
    void load(const symbol_run& run, const filter& taps, const correction& with);
    void decide(const symbol_run& run, const filter& taps, pll* loop);

    const slicer& d_points;
    conditioner d_conditioner;
    conditioned_input d_input;
    planar_buffer d_samples;
    segment d_rows;
};

/// An equalizer's taps, and what goes before them.
struct equalizer_state {
    explicit equalizer_state(const filter_shape& shape) : taps(shape) {}

    filter taps;
    dsp::correction correction;
};

} // namespace gr::robust::dsp
