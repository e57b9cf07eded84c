// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/equalizer/settings.h"
#include "dsp/estimation/recursive_solver.h"
#include "dsp/estimation/segment.h"

namespace gr::robust::dsp {

/// The textbook recursions, which update the taps after every symbol.
class textbook_update
{
public:
    textbook_update(const filter_shape& shape, bool preconditioned);

    /// Forgets the inverse covariance.
    void restart() { d_solver.restart(); }

    /// Equalizes a loaded block again, symbol by symbol. `rate` is the step size, or the
    /// forgetting factor if preconditioned. Returns false if the taps ran away.
    bool run(segment& block,
             const symbol_run& symbols,
             const slicer& points,
             const error_weight& weight,
             double rate,
             planar taps);

private:
    filter_shape d_shape;
    bool d_preconditioned;
    planar_buffer d_regressor;
    Eigen::VectorXcd d_taps;
    Eigen::VectorXcd d_conjugate_input;
    recursive_solver d_solver;
};

} // namespace gr::robust::dsp
