// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/separator/outliers.h"
#include "dsp/separator/solution.h"

namespace gr::robust::dsp {

/// The first stage: leaves out the samples and the inputs that would mislead the others.
class whitener
{
public:
    explicit whitener(index capacity);

    /// Starts a solution from white rows, without the impulses, the idle stretches, and
    /// the inputs that add nothing. False if no input is left.
    bool whiten(const row_set& inputs, solution& result);

    /// The noise power at an input, if whiten() found idle stretches to measure it in.
    std::optional<double> idle_noise() const { return d_idle_noise; }

    /// Runs a new block through the present basis, and leaves out its impulses.
    void admit(const row_set& inputs, solution& result);

private:
    static void
    orthonormalize(const row_set& inputs, const float* kept, solution& result);
    bool are_pulses(const row_set& rows, index marked) const;
    void drop_idle_stretches(const row_set& inputs, solution& result);
    bool mark_idle_cells(index cells);

    impulse_finder d_impulses;
    float_buffer d_kept;
    float_buffer d_idle;
    float_buffer d_levels;
    std::optional<double> d_idle_noise;
};

} // namespace gr::robust::dsp
