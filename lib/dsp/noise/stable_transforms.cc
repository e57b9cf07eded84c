// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/noise/stable_transforms.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/noise/stable_transforms.cc"
#include <hwy/foreach_target.h>

#include "dsp/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {
namespace {

constexpr hn::RebindToUnsigned<float_tag> words_tag;

/// The top 31 bits of each word, as floats in [0, 2^31].
HWY_INLINE vec top_bits(const std::uint32_t* words)
{
    const auto bits = hn::ShiftRight<1>(hn::LoadU(words_tag, words));
    return hn::ConvertTo(floats, hn::BitCast(hn::RebindToSigned<float_tag>(), bits));
}

/// Uniform in (0, 1), with steps of 2^-62 near zero, where the tails come from. The low
/// bits matter only when `words` is tiny, so two variates can share `low_words`.
HWY_INLINE vec fine_uniform(const std::uint32_t* words, const std::uint32_t* low_words)
{
    const vec low = hn::MulAdd(top_bits(low_words), splat(0x1p-62f), splat(0x1p-63f));
    return hn::Min(hn::MulAdd(top_bits(words), splat(0x1p-31f), low),
                   splat(1 - 0x1p-24f));
}

/// An exponential variate that is precise near zero.
HWY_INLINE vec small_exponential(vec uniform)
{
    return hn::Neg(hn::Log1p(floats, hn::Neg(uniform)));
}

HWY_INLINE vec constant(double value)
{
    return splat(static_cast<float>(std::clamp(value, -1e30, 1e30)));
}

HWY_INLINE vec sin_pi(vec x) { return hn::Sin(floats, x * constant(pi)); }

/// sin(a + pi x), expanded so that it stays precise where it vanishes.
HWY_INLINE vec sin_of_sum(const cvec& exp_ja, vec x)
{
    const cvec turned = phasor(x * splat(0.5f));
    return mul(exp_ja, turned).im;
}

HWY_INLINE vec from_logarithm(vec logarithm)
{
    return hn::IfThenElseZero(logarithm > splat(-80.0f), safe_exp(logarithm));
}

/// One half of a real law: the angle V = pi (1/2 - v) is positive. The other half is
/// its mirror image, X(-V, beta) = -X(V, -beta).
struct half_law {
    mask mirrored;
    vec v;
    vec exponential;
};

HWY_INLINE half_law draw_half(const std::uint32_t* words)
{
    const std::uint32_t* low_words = words + 2 * stable_batch;
    const auto odd = hn::TestBit(hn::LoadU(words_tag, words), hn::Set(words_tag, 1));
    return { hn::RebindMask(floats, odd),
             fine_uniform(words, low_words) * splat(0.5f),
             small_exponential(fine_uniform(words + stable_batch, low_words)) };
}

HWY_INLINE vec mirror(mask which, vec x) { return hn::IfThenElse(which, hn::Neg(x), x); }

} // namespace

/// X = (2 / pi) (c tan V - beta ln(pi W cos V / (2 c))), with c = pi / 2 + beta V
void real_cauchy_like(const std::uint32_t* words, double beta, double scale, float* out)
{
    const vec shift = constant(scale > 0 ? 2 / pi * beta * scale * std::log(scale) : 0);
    for (index i = 0; i < stable_batch; i += lanes) {
        const auto [mirrored, v, exponential] = draw_half(words + i);
        const vec skew = mirror(mirrored, constant(beta));
        const cvec angle = phasor(v * splat(0.5f)); // (sin V, cos V)
        const vec lever = hn::NegMulAdd(skew + skew, v, splat(1.0f) + skew); // 2 c / pi
        const vec x = lever * angle.re / angle.im -
                      constant(2 / pi) * skew * safe_log(exponential * angle.im / lever);
        const vec scaled = hn::MulAdd(mirror(mirrored, x), constant(scale), shift);
        store(hn::Clamp(scaled, splat(-1e36f), splat(1e36f)), out + i);
    }
}

/// X = sin(alpha V + t) / (cos t cos V)^(1 / alpha) (cos(V - alpha V - t) / W)^(1 / alpha
/// - 1), with tan t = beta tan(pi alpha / 2)
void real_general(
    const std::uint32_t* words, double alpha, double beta, double scale, float* out)
{
    const double tilt = std::atan(beta * std::tan(pi * alpha / 2));
    const cvec upper = splat(complex(std::polar(1.0, pi * alpha / 2 + tilt)));
    const cvec lower = splat(complex(std::polar(1.0, pi * alpha / 2 - tilt)));
    const vec log_scale = constant(std::log(scale) - std::log(std::cos(tilt)) / alpha);
    for (index i = 0; i < stable_batch; i += lanes) {
        const auto [mirrored, v, exponential] = draw_half(words + i);
        const cvec edge = select(mirrored, lower, upper);
        const vec ratio = sin_of_sum(edge, constant(-alpha) * v) / sin_pi(v);
        const vec base =
            sin_of_sum(edge, constant(1 - alpha) * v) / sin_pi(v) / exponential;
        const vec logarithm = hn::MulAdd(constant(1 / alpha - 1),
                                         safe_log(base),
                                         safe_log(hn::Abs(ratio)) + log_scale);
        const vec x = hn::CopySign(from_logarithm(logarithm), ratio);
        store(mirror(mirrored, scale > 0 ? x : zero()), out + i);
    }
}

/// A = sin(a U) / sin U (sin(U - a U) / (W sin U))^(1 / a - 1), with a = alpha / 2
void log_mixing(const std::uint32_t* words, double alpha, float* out)
{
    const double a = alpha / 2;
    const std::uint32_t* low_words = words + 2 * stable_batch;
    for (index i = 0; i < stable_batch; i += lanes) {
        // U = pi u. The tail is at u = 1, so each sine takes the nearer of its two zeros.
        const vec rest = fine_uniform(words + i, low_words + i);
        const vec u = splat(1.0f) - rest;
        const vec inverse_sine = splat(1.0f) / sin_pi(hn::Min(u, rest));
        const vec ratio = sin_pi(
            hn::Min(constant(a) * u, hn::MulAdd(constant(a), rest, constant(1 - a))));
        const vec base =
            sin_pi(constant(1 - a) * u) /
            small_exponential(fine_uniform(words + stable_batch + i, low_words + i));
        store(hn::MulAdd(constant((1 / a - 1) / 2),
                         safe_log(base * inverse_sine),
                         splat(0.5f) * safe_log(ratio * inverse_sine)),
              out + i);
    }
}

void scaled_gaussian(const std::uint32_t* words,
                     const float* log_amplitude,
                     double scale,
                     complex* out)
{
    const vec log_scale = constant(std::log(2 * scale));
    for (index i = 0; i < stable_batch; i += lanes) {
        const vec uniform = fine_uniform(words + i, words + 2 * stable_batch + i);
        const vec radius = hn::Sqrt(hn::Neg(hn::Log(floats, uniform)));
        const vec amplitude =
            scale > 0 ? from_logarithm(load(log_amplitude + i) + log_scale) : zero();
        const cvec direction =
            phasor(top_bits(words + stable_batch + i) * splat(0x1p-31f));
        store_interleaved(mul(direction, hn::Min(radius * amplitude, splat(1e36f))),
                          out + i);
    }
}

} // namespace gr::robust::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::robust::dsp {

HWY_EXPORT(real_cauchy_like);
HWY_EXPORT(real_general);
HWY_EXPORT(log_mixing);
HWY_EXPORT(scaled_gaussian);

void real_stable(
    const std::uint32_t* words, double alpha, double beta, double scale, float* out)
{
    if (alpha == 1) {
        HWY_DYNAMIC_DISPATCH(real_cauchy_like)(words, beta, scale, out);
    } else {
        HWY_DYNAMIC_DISPATCH(real_general)(words, alpha, beta, scale, out);
    }
}

void log_mixing_amplitude(const std::uint32_t* words, double alpha, float* out)
{
    HWY_DYNAMIC_DISPATCH(log_mixing)(words, alpha, out);
}

void mixed_gaussian(const std::uint32_t* words,
                    const float* log_amplitude,
                    double scale,
                    complex* out)
{
    HWY_DYNAMIC_DISPATCH(scaled_gaussian)(words, log_amplitude, scale, out);
}

} // namespace gr::robust::dsp
#endif
