// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/estimation/segment.h"

namespace gr::robust::dsp {

/// The default update rule: one step for each block of symbols.
///
/// The gradient is exact. The covariance only preconditions it, so a sample of the
/// regressors is enough, and that is what makes a Newton step nearly as cheap as LMS.
class block_update
{
public:
    block_update(index size, bool preconditioned);

    /// Starts again with nothing known.
    void restart();

    /// The same, for fewer taps than it was made for. Not if preconditioned.
    void restart_with_size(index size);

    /// Starts from a fit to so many symbols, during which the channel may have drifted.
    void restart(const least_squares& fitted, index symbols, bool drifting);

    /// `block` has been weighed. `typical_error` is the link's median |e|^2.
    void step(const segment& block,
              const weighted_sums& sums,
              float typical_error,
              planar taps);

    /// The number of symbols that the taps average over.
    float memory() const { return d_memory; }

private:
    void adapt_memory(const_planar direction, float energy, float symbols);
    index sample_spacing() const;
    void sample_covariance(const segment& block, float typical_error);
    void invert(float loading);

    index d_size;
    bool d_preconditioned;
    float d_min_memory = 0;
    float d_max_memory = 0;
    float d_memory = 0;
    least_squares d_solver;
    index d_next_sample = 0;
    index d_batches = 0;
    bool d_near_notch = true;
    float_buffer d_loading;
    planar_buffer d_gradient;
    planar_buffer d_direction;
    planar_buffer d_past_gradient;
    planar_buffer d_past_direction;
};

} // namespace gr::robust::dsp
