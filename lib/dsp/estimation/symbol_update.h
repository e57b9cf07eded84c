// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/estimation/recursive_solver.h"
#include "dsp/estimation/segment.h"

#include <functional>

namespace gr::robust::dsp {

/// Gives the desired value of row t, which may depend on its output.
using desired_source = std::function<complex(index t, complex output)>;

/// The textbook recursions, LMS and RLS, which update the taps after every row.
class symbol_update
{
public:
    symbol_update(const filter_shape& shape, bool preconditioned);

    /// Forgets the inverse covariance.
    void restart() { d_solver.restart(); }

    /// Filters a block again, row by row. `rate` is the step size, or the forgetting
    /// factor if preconditioned. Returns false if the taps ran away.
    bool run(segment& block,
             const desired_source& desired,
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
