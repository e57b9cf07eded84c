// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/estimation/error_weight.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/estimation/error_weight.cc"
#include <hwy/foreach_target.h>

#include "dsp/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {

/// 2^x for x from -44 to 0, to 4e-6.
HWY_INLINE vec power_of_two(vec x)
{
    constexpr hn::RebindToSigned<float_tag> integers;
    const vec whole = hn::Round(x);
    const vec f = x - whole;
    const vec high = hn::MulAdd(
        hn::MulAdd(f, splat(0.00958285f), splat(0.05590642f)), f, splat(0.24024099f));
    const vec fraction =
        hn::MulAdd(hn::MulAdd(high, f, splat(0.69312420f)), f, splat(1.0f));
    return hn::BitCast(floats,
                       hn::BitCast(integers, fraction) +
                           hn::ShiftLeft<23>(hn::ConvertTo(integers, whole)));
}

template <typename Weight>
HWY_INLINE void
weigh_each(const float* powers, index count, float* weights, Weight weight)
{
    for (index i = 0; i < count; i += lanes) {
        store(weight(load(powers + i)), weights + i);
    }
    const index last = (std::max<index>(count, 1) - 1) / lanes * lanes;
    store(hn::IfThenElseZero(first(count - last), load(weights + last)), weights + last);
}

void weigh_powers(criterion kind,
                  float scale,
                  float floor,
                  const float* powers,
                  index count,
                  float* weights)
{
    if (kind == criterion::absolute_error) {
        const vec unit = splat(std::sqrt(scale));
        weigh_each(powers, count, weights, [&](vec error) HWY_ATTR {
            return unit / hn::Sqrt(hn::Max(error, splat(floor)));
        });
    } else if (kind == criterion::correntropy) {
        // The tail is cut where products of the weight would become denormal.
        const vec unit = splat(-1.44269504f / scale);
        const vec tail = splat(-43.0f);
        weigh_each(powers, count, weights, [&](vec error) HWY_ATTR {
            const vec exponent = error * unit;
            return hn::IfThenElseZero(exponent > tail,
                                      power_of_two(hn::Max(exponent, tail)));
        });
    } else {
        weigh_each(
            powers, count, weights, [](vec /*error*/) HWY_ATTR { return splat(1.0f); });
    }
}

} // namespace gr::robust::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::robust::dsp {

HWY_EXPORT(weigh_powers);

error_weight::error_weight(criterion kind, float median_power, float kernel_width)
    : d_kind(kind),
      d_scale(std::max(median_power, 1e-12f)),
      d_floor(0.01f * d_scale)
{
    if (kind == criterion::correntropy) {
        // g = exp(-|e|^2 / (2 width^2))
        d_scale = kernel_width > 0 ? std::max(2 * kernel_width * kernel_width, 1e-30f)
                                   : 2 * widths_per_median * widths_per_median * d_scale;
    }
}

error_weight error_weight::unit_sign()
{
    error_weight sign(criterion::absolute_error, 1);
    sign.d_floor = 1e-20f;
    return sign;
}

void error_weight::apply(const float* powers, index count, float* weights) const
{
    HWY_DYNAMIC_DISPATCH(weigh_powers)(d_kind, d_scale, d_floor, powers, count, weights);
}

float error_weight::of(float power) const
{
    std::array<float, max_lanes> values{ power };
    apply(values.data(), 1, values.data());
    return values[0];
}

} // namespace gr::robust::dsp
#endif
