// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/separator/row_set.h"

#include <array>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/separator/row_set.cc"
#include <hwy/foreach_target.h>

#include "dsp/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {

void zero_dropped(const float* kept, index count, planar row)
{
    for (index t = 0; t < count; t += lanes) {
        store(keep(load(kept + t) > zero(), load(row + t)), row + t);
    }
}

/// Returns true if any sample is missing.
bool mark_silence(strided rows, index num_rows, index count, float* present)
{
    vec least = splat(1.0f);
    for (index t = 0; t < count; t += lanes) {
        vec total = zero();
        for (index i = 1; i < num_rows; ++i) {
            total = total + power(load(rows.first + (i * rows.step + t)));
        }
        const vec kept = hn::IfThenElseZero(total > zero(), load(present + t));
        store(kept, present + t);
        least = hn::Min(least, kept);
    }
    return !hn::AllTrue(floats, least > zero());
}

} // namespace gr::robust::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::robust::dsp {

HWY_EXPORT(zero_dropped);
HWY_EXPORT(mark_silence);

// One vector more than whole cells: rows 4 KiB apart would fight over cache sets.
row_set::row_set(index most_rows, index capacity)
    : d_stride(cells_in(capacity) * cell + max_lanes),
      d_samples(most_rows * d_stride)
{
}

void row_set::become_inputs(index rows, index length)
{
    d_length = length;
    d_weights.setIdentity(rows, rows);
    for (index i = 0; i < rows; ++i) {
        fill_zeros(row(i) + length, padded_length() - length);
    }
}

void row_set::assign(const row_set& inputs, const small_matrix& weights)
{
    d_length = inputs.d_length;
    d_weights = weights;
    copy(inputs.row(0), padded_length(), row(0));
    for (index i = 1; i < rows(); ++i) {
        inputs.mix(d_weights.row(i), row(i));
    }
}

void row_set::reassign(const row_set& inputs, const small_matrix& weights)
{
    d_weights = weights;
    for (index i = 1; i < rows(); ++i) {
        inputs.mix(d_weights.row(i), row(i));
    }
    drop(present());
}

void row_set::append(const row_set& later)
{
    const index start = std::exchange(d_length, d_length + later.d_length);
    d_weights = later.d_weights;
    for (index i = 0; i < rows(); ++i) {
        copy(later.row(i), later.d_length, row(i) + start);
        fill_zeros(row(i) + d_length, padded_length() - d_length);
    }
}

void row_set::drop(const float* keep)
{
    for (index i = 0; i < rows(); ++i) {
        HWY_DYNAMIC_DISPATCH(zero_dropped)(keep, padded_length(), row(i));
    }
}

void row_set::drop_silence()
{
    if (HWY_DYNAMIC_DISPATCH(mark_silence)(all(), rows(), padded_length(), row(0).re)) {
        drop(present());
    }
}

void row_set::mix(const small_row& coefficients, planar out) const
{
    std::array<float, max_rows> re;
    std::array<float, max_rows> im;
    const planar factors{ re.data(), im.data() };
    for (index j = 0; j < coefficients.size(); ++j) {
        factors.set(j, complex(coefficients[j]));
    }
    combine({ { factors }, all(), coefficients.size(), padded_length() }, out);
}

void row_set::replace(index i, const small_row& coefficients)
{
    // Each column is read before it is written, so the row may be among its own terms.
    mix(coefficients, row(i));
    const small_row combined =
        coefficients.lazyProduct(d_weights.topRows(coefficients.size()));
    d_weights.row(i) = combined;
}

void row_set::recombine(index first, const small_matrix& coefficients)
{
    const index size = coefficients.rows();
    std::array<float, max_rows * max_rows> factors_re;
    std::array<float, max_rows * max_rows> factors_im;
    const planar factors{ factors_re.data(), factors_im.data() };
    for (index k = 0; k < size * size; ++k) {
        factors.set(k, complex(coefficients(k / size, k % size)));
    }
    std::array<float, max_rows * cell> re;
    std::array<float, max_rows * cell> im;
    const planar mixed{ re.data(), im.data() };
    for (index t = 0; t < padded_length(); t += cell) {
        for (index i = 0; i < size; ++i) {
            combine({ { factors + i * size }, { row(first) + t, d_stride }, size, cell },
                    mixed + i * cell);
        }
        for (index i = 0; i < size; ++i) {
            copy(mixed + i * cell, cell, row(first + i) + t);
        }
    }
    const small_matrix combined =
        coefficients.lazyProduct(d_weights.middleRows(first, size));
    d_weights.middleRows(first, size) = combined;
}

void row_set::scale(index i, std::complex<double> factor)
{
    const auto re = static_cast<float>(factor.real());
    const auto im = static_cast<float>(factor.imag());
    combine({ { { &re, &im } }, { row(i) }, 1, padded_length() }, row(i));
    d_weights.row(i) *= factor;
}

void row_set::normalize(index i)
{
    if (const float energy = real_inner(row(i), row(i), d_length); energy > 1e-30f) {
        scale(i, std::sqrt(count() / energy));
    }
}

/// Gram-Schmidt on the samples keeps twice the digits that a float32 covariance would.
double row_set::decorrelate(index i)
{
    const auto product = [&](index a, index b) {
        return std::complex<double>(inner(row(a), row(b), d_length));
    };
    const double before = product(i, i).real();
    small_row coefficients = small_row::Unit(i + 1, i);
    for (int pass = 0; pass < 2; ++pass) {
        for (index j = 0; j < i; ++j) {
            coefficients[j] = -product(j, i) / std::max(product(j, j).real(), 1e-30);
        }
        replace(i, coefficients);
    }
    const double after = product(i, i).real();
    return after > 1e-11 * before && after > 1e-30 ? after / count() : 0;
}

double row_set::orthonormalize(index i)
{
    const double power = decorrelate(i);
    if (power > 0) {
        scale(i, 1 / std::sqrt(power));
    }
    return power;
}

index row_set::strongest_part(index i, index size, index step) const
{
    // A later part must be clearly stronger, so that a steady row is read from its start.
    constexpr float margin = 1.2f;
    index best = 0;
    float most = 0;
    for (index start = 0; start + size <= d_length; start += step) {
        const const_planar part = row(i) + start;
        if (const float energy = real_inner(part, part, size); energy > margin * most) {
            most = energy;
            best = start;
        }
    }
    return best;
}

} // namespace gr::robust::dsp
#endif
