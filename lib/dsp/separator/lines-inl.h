// SPDX-License-Identifier: GPL-3.0-or-later
// The lines through the origin along which a signal's width is measured.
#if defined(ROBUST_LINES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ROBUST_LINES_INL_H
#undef ROBUST_LINES_INL_H
#else
#define ROBUST_LINES_INL_H
#endif

#include "dsp/simd/vectors-inl.h"

#include <array>

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {

constexpr index num_lines = 8;

/// One vector for each line. (std::array would drop the vector type's attributes.)
struct line_vectors {
    vec at[num_lines]; // NOLINT(modernize-avoid-c-arrays)
};

/// Re(conj(u) y) for u = exp(j pi k / 8)
HWY_INLINE line_vectors project(const cvec& y)
{
    const vec near = splat(0.92387953f);
    const vec far = splat(0.38268343f);
    const vec half = splat(0.70710678f);
    return { { y.re,
               hn::MulAdd(near, y.re, far * y.im),
               half * (y.re + y.im),
               hn::MulAdd(far, y.re, near * y.im),
               y.im,
               hn::NegMulAdd(far, y.re, near * y.im),
               half * (y.im - y.re),
               hn::NegMulAdd(near, y.re, far * y.im) } };
}

HWY_INLINE line_vectors zero_lines() { return project(complex_zero()); }

/// Raises each of `peaks` to |Re(conj(u) y)| where that is larger.
HWY_INLINE void track_peaks(const cvec& y, line_vectors& peaks)
{
    const line_vectors r = project(y);
    for (index k = 0; k < num_lines; ++k) {
        peaks.at[k] = hn::Max(peaks.at[k], hn::Abs(r.at[k]));
    }
}

} // namespace gr::robust::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
