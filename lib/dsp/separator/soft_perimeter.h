// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/simd/kernels.h"

#include <array>
#include <numeric>

// The loops over samples of perimeter_solver. Counts are multiples of max_lanes.

namespace gr::robust::dsp {

/// weight (row + length direction)
struct displaced_row {
    const_planar row;
    const_planar direction;
    float length;
    const float* weight;
    index count;
};

/// With r the projections on a line, m their largest magnitude and w = |r / m|^(p - 2):
struct line_widths {
    static constexpr index count = 8;

    std::array<double, count> width; ///< (sum of |r|^p)^(1 / p)
    std::array<float, count> slope;  ///< the width's derivative in one r is slope w r

    /// Gives every line the p-norm over all of them: the width of the least circle.
    void pool(int sharpness);

    double mean() const
    {
        return std::accumulate(width.begin(), width.end(), 0.0) / count;
    }
};

/// p = 2^sharpness + 2. Stores each w in `line_weights`, unless that is null.
line_widths measure_widths(const displaced_row& y, int sharpness, float* line_weights);

/// Sums the lines into one form a sample, (radial |d|^2 + Re(conj(oblique) d^2)) / 2.
/// Returns the effective number of samples that have weight.
float weigh_boundary(const float* line_weights,
                     const line_widths& widths,
                     const float* weight,
                     index count,
                     float* radial,
                     planar oblique);

/// A row x, and the weights that weigh_boundary() gave.
struct weighted_row {
    const_planar x;
    const float* radial;
    const_planar oblique;
    index count;
};

/// For each of the first `num_rows` rows y: the sums of radial conj(x) y and of
/// conj(oblique) x y. `scratch` has room for two rows.
void boundary_products(const weighted_row& left,
                       strided rows,
                       index num_rows,
                       planar scratch,
                       std::pair<complex, complex>* sums);

} // namespace gr::robust::dsp
