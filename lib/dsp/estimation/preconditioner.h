// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/estimation/segment.h"

namespace gr::robust::dsp {

/// The inverse covariance that turns a gradient into a Newton step.
///
/// The gradient is exact, so a sample of the regressors is enough here, and that is what
/// makes a Newton step nearly as cheap as LMS.
class preconditioner
{
public:
    explicit preconditioner(index size);

    /// From the identity.
    void restart();
    void start_from(const least_squares& fitted, float speed);

    void apply(const_planar gradient, planar out) const { d_solver.solve(gradient, out); }
    /// Takes regressors from a weighed block. `speed` is the channel's, as a share of the
    /// most that the taps can follow.
    void sample(const segment& block, float speed, float typical_error);

private:
    struct schedule {
        index spacing; ///< of the sampled rows
        float memory;  ///< in sampled rows
        index batches; ///< between inversions
    };

    schedule schedule_for(float speed) const;
    void invert(float speed, float typical_error);

    index d_size;
    least_squares d_solver;
    float_buffer d_loading;
    index d_next_row = 0;
    index d_batches = 0;
    bool d_near_notch = true;
};

} // namespace gr::robust::dsp
