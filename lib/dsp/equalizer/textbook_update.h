// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/equalizer/settings.h"
#include "dsp/estimation/segment.h"

#include <Eigen/Core>

namespace gr::robust::dsp {

/// The textbook recursions, which update the taps after every symbol. They run in double:
/// in float32, RLS diverges within 100,000 symbols.
class textbook_update
{
public:
    textbook_update(const filter_shape& shape, bool preconditioned);

    /// Forgets the inverse covariance.
    void restart() { d_started = false; }

    /// Equalizes a loaded block again, symbol by symbol. `rate` is the step size, or the
    /// forgetting factor if preconditioned. Returns false if the taps ran away.
    bool run(segment& block,
             const symbol_run& symbols,
             const slicer& points,
             const error_weight& weight,
             double rate,
             planar taps);

private:
    void update_recursively(std::complex<double> error, double weight, double forgetting);

    filter_shape d_shape;
    bool d_preconditioned;
    bool d_started = false;
    planar_buffer d_regressor;
    float_buffer d_error_power{ 1 };
    float_buffer d_weight{ 1 };
    Eigen::VectorXcd d_taps;
    Eigen::VectorXcd d_conjugate_input;
    Eigen::VectorXcd d_gain;
    Eigen::MatrixXcd d_inverse;
};

} // namespace gr::robust::dsp
