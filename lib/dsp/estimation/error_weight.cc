// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/estimation/error_weight.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/estimation/error_weight.cc"
#include <hwy/foreach_target.h>

#include "dsp/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {

void weigh_powers(criterion kind,
                  float scale,
                  float floor,
                  const float* powers,
                  index count,
                  float* weights)
{
    for (index i = 0; i < count; i += lanes) {
        const vec error_power = load(powers + i);
        vec weight = splat(1.0f);
        if (kind == criterion::absolute_error) {
            weight = hn::Sqrt(splat(scale) / hn::Max(error_power, splat(floor)));
        } else if (kind == criterion::correntropy) {
            // The tail is cut where products of the weight would become denormal.
            const vec exponent = error_power * splat(-1 / scale);
            weight = hn::IfThenElseZero(exponent > splat(-30.0f), safe_exp(exponent));
        }
        store(hn::IfThenElseZero(first(count - i), weight), weights + i);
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
