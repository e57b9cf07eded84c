// SPDX-License-Identifier: GPL-3.0-or-later
#if defined(ROBUST_FAST_LOG_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ROBUST_FAST_LOG_INL_H
#undef ROBUST_FAST_LOG_INL_H
#else
#define ROBUST_FAST_LOG_INL_H
#endif

#include "dsp/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {

/// ln x for positive x, to 2e-4 and exact at powers of two. Infinity gives 88.7.
HWY_INLINE vec fast_log(vec x)
{
    constexpr hn::RebindToSigned<float_tag> integers;
    const auto bits = hn::BitCast(integers, x);
    const vec exponent =
        hn::ConvertTo(floats, hn::ShiftRight<23>(bits) - hn::Set(integers, 127));
    const auto mantissa = hn::Or(hn::And(bits, hn::Set(integers, 0x007fffff)),
                                 hn::Set(integers, 0x3f800000));
    const vec t = hn::BitCast(floats, mantissa) - splat(1.0f);
    const vec low = hn::MulAdd(t, splat(-0.47001f), splat(0.99727f));
    const vec high = hn::MulAdd(t, splat(-0.05686f), splat(0.22275f));
    return hn::MulAdd(hn::MulAdd(high, t * t, low), t, exponent * splat(0.69314718f));
}

} // namespace gr::robust::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
