// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/simd/planar.h"

namespace gr::robust::dsp {

/// The weighted least-squares solver: it keeps the weighted mean R of conj(x) x^T over
/// regressors x, and applies (R + diag(ridge))^-1.
///
/// It is not built on Eigen, which picks its instruction set at compile time. Nothing
/// recurs on the inverse, so float32 is stable.
class least_squares
{
public:
    /// Regressors join R this many at a time.
    static constexpr index batch = 32;

    explicit least_squares(index size);

    /// R = I, as if from regressors of this total weight. The inverse becomes I too.
    void reset(float weight = 0);

    /// Where to write the next regressor, times the square root of its weight.
    planar next_row() { return d_rows + d_pending * d_stride; }

    /// Takes the row just written. Returns true if that completed a batch, before which
    /// the older regressors' weights were multiplied by `keep`.
    bool add_row(float weight, float keep = 1);

    /// Adds an incomplete batch.
    void flush(float keep = 1);

    /// Adds the complete batches of another of the same size, at this times their weight.
    void add(const least_squares& other, float weight);

    /// Keeps the previous inverse, and returns false, if the matrix is not positive.
    bool invert(const float* ridge);

    /// out = (R + diag(ridge))^-1 rhs, as of the last invert().
    void solve(const_planar rhs, planar out) const;

    float inverse_diagonal(index i) const { return d_inverse[i * d_stride + i].real(); }
    float total_weight() const { return d_weight; }

private:
    void set_identity(planar_buffer& matrix, float diagonal) const;

    index d_size;
    index d_stride;
    // Matrices are stored by column. d_sum is R times d_weight.
    planar_buffer d_sum;
    planar_buffer d_inverse;
    planar_buffer d_scratch;
    planar_buffer d_rows;
    index d_pending = 0;
    float d_pending_weight = 0;
    float d_weight = 0;
};

} // namespace gr::robust::dsp
