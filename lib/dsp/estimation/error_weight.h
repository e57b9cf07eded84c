// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/simd/planar.h"

namespace gr::robust::dsp {

/// What an estimator minimises or maximises.
enum class criterion { squared_error, absolute_error, correntropy };

/// The weight g(e) that turns a criterion into weighted least squares.
class error_weight
{
public:
    /// The automatic kernel width, over the median |e|.
    static constexpr float widths_per_median = 2;

    /// Scaled to errors whose median power is given, so that a typical weight is near 1.
    /// A kernel width of 0 is automatic.
    error_weight(criterion kind, float median_power, float kernel_width = 0);

    /// g = 1 / |e|, unscaled, as in the textbook sign algorithm.
    static error_weight unit_sign();

    /// Weights from error powers |e|^2.
    void apply(const float* powers, index count, float* weights) const;
    float of(float power) const;

private:
    criterion d_kind;
    float d_scale;
    float d_floor;
};

} // namespace gr::robust::dsp
