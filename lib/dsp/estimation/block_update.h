// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/estimation/preconditioner.h"

#include <optional>

namespace gr::robust::dsp {

/// The default update rule: one step for each block, of the length that the gradients
/// call for.
class block_update
{
public:
    block_update(index size, bool preconditioned);

    /// Starts again with nothing known. Unless preconditioned, it may be for fewer taps
    /// than it was made for.
    void restart(index size);
    /// Starts from a fit to so many rows, during which the channel may have drifted.
    void restart(const least_squares& fitted, index rows, bool drifting);

    /// `block` has been weighed, and `gradient` is its own, which may be changed.
    /// `typical_error` is the usual median |e|^2.
    void step(const segment& block, planar gradient, float typical_error, planar taps);

    /// The number of rows that the taps average over.
    float memory() const { return d_memory; }
    /// True if the memory is about as long as it may be, so the taps do not lag.
    bool is_settled() const { return d_memory > 0.75f * d_max_memory; }

private:
    void
    adapt_memory(const_planar gradient, const_planar direction, float energy, float rows);

    index d_size = 0;
    float d_min_memory = 0;
    float d_max_memory = 0;
    float d_memory = 0;
    std::optional<preconditioner> d_preconditioner;
    planar_buffer d_direction;
    planar_buffer d_past_gradient;
    planar_buffer d_past_direction;
};

} // namespace gr::robust::dsp
