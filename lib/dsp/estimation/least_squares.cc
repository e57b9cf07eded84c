// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/estimation/least_squares.h"

#include "dsp/simd/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/estimation/least_squares.cc"
#include <hwy/foreach_target.h>

#include "dsp/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {

/// Gauss-Jordan in place. A positive matrix needs no pivot search. Column `size` is
/// scratch.
bool invert_positive(planar matrix, index size, index stride)
{
    const planar eliminator = matrix + size * stride;
    for (index k = 0; k < size; ++k) {
        const planar column = matrix + k * stride;
        if (!(column.re[k] > 1e-12f && column.re[k] < 1e24f)) {
            return false;
        }
        // Entry k of the eliminator is one more than the column's, so that subtracting f
        // times it replaces f by -f / pivot with no scalar store.
        const vec reciprocal = splat(1 / column.re[k]);
        for (index i = 0; i < size; i += lanes) {
            const mask diagonal = iota() == splat(static_cast<float>(k - i));
            const cvec scaled = select(
                diagonal, { reciprocal, zero() }, mul(load(column + i), reciprocal));
            store(scaled, column + i);
            store(add(scaled, keep(diagonal, splat(complex(1)))), eliminator + i);
        }
        for (index j = 0; j < size; ++j) {
            if (j == k) {
                continue;
            }
            const planar other = matrix + j * stride;
            const cvec factor = splat(-other[k]);
            for (index i = 0; i < size; i += lanes) {
                store(mul_add(factor, load(eliminator + i), load(other + i)), other + i);
            }
        }
    }
    return true;
}

} // namespace gr::robust::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::robust::dsp {

HWY_EXPORT(invert_positive);

least_squares::least_squares(index size)
    : d_size(size),
      d_stride(padded(size)),
      d_sum(size * d_stride),
      d_inverse((size + 1) * d_stride),
      d_scratch((size + 1) * d_stride),
      d_rows(batch * d_stride)
{
    reset();
}

void least_squares::set_identity(planar_buffer& matrix, float diagonal) const
{
    matrix.clear();
    for (index i = 0; i < d_size; ++i) {
        matrix.set(i * d_stride + i, diagonal);
    }
}

void least_squares::reset(float weight)
{
    set_identity(d_sum, weight);
    set_identity(d_inverse, 1);
    d_weight = weight;
    d_pending = 0;
    d_pending_weight = 0;
}

bool least_squares::add_row(float weight, float keep)
{
    d_pending_weight += weight;
    if (++d_pending < batch) {
        return false;
    }
    flush(keep);
    return true;
}

void least_squares::flush(float keep)
{
    if (d_pending_weight > 1e-6f) {
        for (index i = 0; i < d_size; ++i) {
            combine_conjugates(
                { { d_rows + i, d_stride }, { d_rows, d_stride }, d_pending, d_size },
                d_sum + i * d_stride,
                keep);
        }
        d_weight = keep * d_weight + d_pending_weight;
    }
    d_pending = 0;
    d_pending_weight = 0;
}

void least_squares::add(const least_squares& other, float weight)
{
    blend(weight, other.d_sum, 1, d_sum, d_size * d_stride);
    d_weight += weight * other.d_weight;
}

bool least_squares::invert(const float* ridge)
{
    scale(d_weight > 0 ? 1 / d_weight : 0, d_sum, d_scratch, d_size * d_stride);
    for (index i = 0; i < d_size; ++i) {
        planar(d_scratch).re[i * d_stride + i] += ridge[i];
    }
    if (!HWY_DYNAMIC_DISPATCH(invert_positive)(d_scratch, d_size, d_stride)) {
        return false;
    }
    std::swap(d_inverse, d_scratch);
    return true;
}

void least_squares::solve(const_planar rhs, planar out) const
{
    combine({ { rhs }, { d_inverse, d_stride }, d_size, d_size }, out);
}

} // namespace gr::robust::dsp
#endif
