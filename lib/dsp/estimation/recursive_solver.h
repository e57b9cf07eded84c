// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/simd/planar.h"

#include <Eigen/Core>

namespace gr::robust::dsp {

/// Weighted recursive least squares, a regressor at a time. It runs in double: in float32
/// it diverges within 100,000 symbols.
class recursive_solver
{
public:
    explicit recursive_solver(index size) : d_gain(size), d_inverse(size, size) {}

    /// True if the median |e|^2 has leapt from its usual value to most of the desired
    /// signal's power, which is 1. The past then only holds a recursion back.
    static bool is_lost(float error, float usual_error)
    {
        return error > std::clamp(6 * usual_error, 0.4f, 2.0f);
    }

    /// Forgets the inverse covariance.
    void restart() { d_started = false; }
    bool started() const { return d_started; }

    /// For y = taps^T x. `input_power` is that of one input sample, and above 0.
    void update(const Eigen::VectorXcd& conjugate_input,
                double input_power,
                std::complex<double> error,
                double weight,
                double forgetting,
                Eigen::VectorXcd& taps);

private:
    bool d_started = false;
    Eigen::VectorXcd d_gain;
    Eigen::MatrixXcd d_inverse;
};

} // namespace gr::robust::dsp
