// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/separator/row_set.h"

namespace gr::robust::dsp {

/// Shrinks one row's perimeter by adding multiples of the others, which leaves the
/// determinant alone: the row problem of the minimum-perimeter criterion.
///
/// By Cauchy's formula a perimeter is the mean width over all directions. We take eight,
/// and soften each maximum into a p-norm with p = 2^sharpness + 2. At p = 4 that is a
/// kurtosis contrast, and as p grows it becomes the perimeter.
class perimeter_solver
{
public:
    static constexpr int max_sharpness = 11;

    struct problem {
        index row;
        index span;          ///< the rows before this one are the regressors
        const float* weight; ///< on each sample's amplitude; 0 leaves it out
        /// The samples in which the row is active, for the stop rule; 0 turns the rule
        /// off.
        float active_samples;
        /// Of the boundary, as a share of its width. Above 0 it limits p: a fence makes
        /// any boundary look sharp, and steps on a sharp one are too short to track.
        float blur;
        /// If given, the weighted sum of |y|^2 is minimised too. It marks the samples in
        /// which the source is off, and is scaled to stand beside the log of the
        /// perimeter.
        const float* silence = nullptr;
        /// Measures the least circle around the samples. An IQ image turns a circle into
        /// an ellipse of nearly the same perimeter.
        bool circular = false;
    };

    struct outcome {
        bool refused = false; ///< too few samples carry the boundary at this sharpness
        bool can_sharpen = false;
        bool settled = true; ///< the step was short on the scale of the boundary
        double distance = 0; ///< the step's length, for rows of unit power
    };

    explicit perimeter_solver(index capacity);

    /// One damped Newton step.
    outcome step(row_set& rows, const problem& task, int sharpness);

    /// Minimises the weighted sum of |y|^2 alone. Returns the step's length.
    double least_squares(row_set& rows, index row, index span, const float* weight);

    /// For a row that is nearly right: steps until the change is well below its noise.
    /// Lowers the sharpness while steps are refused, and raises it if the row allows.
    outcome follow(row_set& rows, const problem& task, int& sharpness, float snr_db);

private:
    using real_matrix = Eigen::
        Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, 2 * max_rows, 2 * max_rows>;
    using real_vector = Eigen::Matrix<double, Eigen::Dynamic, 1, 0, 2 * max_rows, 1>;

    real_matrix quadratic_form(const row_set& rows, index span);
    real_matrix weighted_energy(const row_set& rows, index span, const float* weight);
    static real_vector
    newton_step(real_matrix& hessian, real_vector& gradient, index row);
    static small_row as_complex(const real_vector& parts);

    float_buffer d_line_weights;
    float_buffer d_radial;   // a, in the form a |d|^2 + Re(conj(b) d^2)
    planar_buffer d_oblique; // b
    planar_buffer d_direction;
    planar_buffer d_scratch;
};

} // namespace gr::robust::dsp
