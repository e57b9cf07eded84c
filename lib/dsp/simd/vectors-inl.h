// SPDX-License-Identifier: GPL-3.0-or-later
// Real and complex vectors for the kernels. Highway includes this once for each target.
#if defined(ROBUST_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ROBUST_VECTORS_INL_H
#undef ROBUST_VECTORS_INL_H
#else
#define ROBUST_VECTORS_INL_H
#endif

#include "dsp/simd/planar.h"

#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using float_tag = hn::CappedTag<float, max_lanes>;
using vec = hn::Vec<float_tag>;
using mask = hn::Mask<float_tag>;
constexpr float_tag floats;
constexpr index lanes = hn::MaxLanes(floats);

HWY_INLINE vec zero() { return hn::Zero(floats); }
HWY_INLINE vec splat(float value) { return hn::Set(floats, value); }
HWY_INLINE vec load(const float* from) { return hn::LoadU(floats, from); }
HWY_INLINE void store(vec value, float* to) { hn::StoreU(value, floats, to); }
HWY_INLINE float sum(vec value) { return hn::GetLane(hn::SumOfLanes(floats, value)); }
HWY_INLINE float largest(vec value) { return hn::GetLane(hn::MaxOfLanes(floats, value)); }
HWY_INLINE vec iota() { return hn::Iota(floats, 0); }

/// The lanes that hold one of the `count` items still to come.
HWY_INLINE mask first(index count)
{
    return hn::FirstN(floats,
                      static_cast<std::size_t>(std::clamp<index>(count, 0, lanes)));
}

// Highway's Exp and Log give wrong answers, silently, outside their domains.
HWY_INLINE vec safe_exp(vec x)
{
    return hn::Exp(floats, hn::Clamp(x, splat(-80.0f), splat(83.0f)));
}
HWY_INLINE vec safe_log(vec x)
{
    return hn::Log(floats, hn::Clamp(x, splat(1e-37f), splat(1e38f)));
}

struct cvec {
    vec re;
    vec im;
};

HWY_INLINE cvec complex_zero() { return { zero(), zero() }; }
HWY_INLINE cvec splat(complex value)
{
    return { splat(value.real()), splat(value.imag()) };
}
HWY_INLINE cvec load(const_planar from) { return { load(from.re), load(from.im) }; }
HWY_INLINE void store(const cvec& value, planar to)
{
    store(value.re, to.re);
    store(value.im, to.im);
}
HWY_INLINE complex sum(const cvec& value) { return { sum(value.re), sum(value.im) }; }

HWY_INLINE cvec add(const cvec& a, const cvec& b) { return { a.re + b.re, a.im + b.im }; }
HWY_INLINE cvec sub(const cvec& a, const cvec& b) { return { a.re - b.re, a.im - b.im }; }
HWY_INLINE cvec mul(const cvec& a, vec b) { return { a.re * b, a.im * b }; }
HWY_INLINE cvec conj(const cvec& a) { return { a.re, hn::Neg(a.im) }; }
HWY_INLINE vec power(const cvec& a) { return hn::MulAdd(a.re, a.re, a.im * a.im); }

/// a b + c
HWY_INLINE cvec mul_add(const cvec& a, const cvec& b, const cvec& c)
{
    return { hn::NegMulAdd(a.im, b.im, hn::MulAdd(a.re, b.re, c.re)),
             hn::MulAdd(a.im, b.re, hn::MulAdd(a.re, b.im, c.im)) };
}
HWY_INLINE cvec mul_add(const cvec& a, vec b, const cvec& c)
{
    return { hn::MulAdd(a.re, b, c.re), hn::MulAdd(a.im, b, c.im) };
}
HWY_INLINE cvec mul(const cvec& a, const cvec& b)
{
    return { hn::NegMulAdd(a.im, b.im, a.re * b.re),
             hn::MulAdd(a.im, b.re, a.re * b.im) };
}

/// GCC would load an operand again for each use, and an unaligned load costs double.
HWY_INLINE void hold_in_registers([[maybe_unused]] cvec& x)
{
#if HWY_ARCH_X86 && HWY_COMPILER_GCC_ACTUAL && HWY_TARGET <= HWY_AVX2
    asm("" : "+v"(x.re.raw), "+v"(x.im.raw));
#endif
}

/// The four real products of a complex one, summed apart so that none waits for another.
struct product_sum {
    cvec by_re;
    cvec by_im;

    HWY_INLINE void add_product(const cvec& weight, cvec x)
    {
        hold_in_registers(x);
        by_re = { hn::MulAdd(weight.re, x.re, by_re.re),
                  hn::MulAdd(weight.im, x.re, by_re.im) };
        by_im = { hn::MulAdd(weight.re, x.im, by_im.re),
                  hn::MulAdd(weight.im, x.im, by_im.im) };
    }

    template <bool conjugate>
    HWY_INLINE cvec total() const
    {
        const cvec turned{ hn::Neg(by_im.im), by_im.re };
        return conjugate ? sub(by_re, turned) : add(by_re, turned);
    }
};

HWY_INLINE product_sum no_products() { return { complex_zero(), complex_zero() }; }

HWY_INLINE cvec keep(mask which, const cvec& a)
{
    return { hn::IfThenElseZero(which, a.re), hn::IfThenElseZero(which, a.im) };
}
/// The first `count` lanes. Most vectors are whole, and a branch costs less than a mask.
HWY_INLINE cvec keep_first(index count, const cvec& a)
{
    return HWY_LIKELY(count >= lanes) ? a : keep(first(count), a);
}
HWY_INLINE cvec select(mask which, const cvec& yes, const cvec& no)
{
    return { hn::IfThenElse(which, yes.re, no.re), hn::IfThenElse(which, yes.im, no.im) };
}

/// exp(j 2 pi turns), to 1e-6, and exact at 0. A PLL waits for it, so the polynomials are
/// summed in pairs of terms, which keeps the chain of operations short.
HWY_INLINE cvec phasor(vec turns)
{
    const vec r = turns - hn::Round(turns);
    const vec r2 = r * r;
    const vec r4 = r2 * r2;
    const auto pair = [&](float low, float high)
                          HWY_ATTR { return hn::MulAdd(r2, splat(high), splat(low)); };
    const vec cosine = hn::MulAdd(
        hn::MulAdd(pair(-25.9790421f, 6.54273367f), r4, pair(-85.450676f, 60.1712074f)),
        r4,
        pair(-19.7392063f, 64.9391556f));
    const vec sine = hn::MulAdd(
        hn::MulAdd(pair(41.2036819f, -12.2687616f), r4, pair(81.596138f, -76.5796738f)),
        r4,
        pair(6.28318262f, -41.3414192f));
    return { hn::MulAdd(cosine, r2, splat(1.0f)), sine * r };
}

HWY_INLINE cvec load_interleaved(const complex* from)
{
    cvec value;
    hn::LoadInterleaved2(
        floats, reinterpret_cast<const float*>(from), value.re, value.im);
    return value;
}
HWY_INLINE void store_interleaved(const cvec& value, complex* to)
{
    hn::StoreInterleaved2(value.re, value.im, floats, reinterpret_cast<float*>(to));
}

} // namespace gr::robust::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
