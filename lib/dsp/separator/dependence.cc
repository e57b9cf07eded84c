// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/separator/dependence.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/separator/dependence.cc"
#include <hwy/foreach_target.h>

#include "dsp/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {

/// The sums of x conj(y), x y, x^2, y^2, |x|^2 x conj(y), |y|^2 x conj(y), (|x|^2,
/// |y|^2), |x y|^2 and (x conj(y))^2.
std::array<complex, 9> pair_moments(const_planar xs, const_planar ys, index count)
{
    cvec cross = complex_zero();
    cvec pseudo = cross;
    cvec xx = cross;
    cvec yy = cross;
    cvec forward = cross;
    cvec backward = cross;
    cvec powers = cross;
    cvec twist = cross;
    vec envelope = zero();
    for (index t = 0; t < count; t += lanes) {
        const cvec x = load(xs + t);
        const cvec y = load(ys + t);
        const cvec product = mul(x, conj(y));
        cross = add(cross, product);
        pseudo = mul_add(x, y, pseudo);
        xx = mul_add(x, x, xx);
        yy = mul_add(y, y, yy);
        forward = add(forward, mul(product, power(x)));
        backward = add(backward, mul(product, power(y)));
        powers = add(powers, { power(x), power(y) });
        twist = mul_add(product, product, twist);
        envelope = envelope + power(product);
    }
    return { sum(cross),    sum(pseudo), sum(xx),       sum(yy),   sum(forward),
             sum(backward), sum(powers), sum(envelope), sum(twist) };
}

} // namespace gr::robust::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::robust::dsp {

HWY_EXPORT(pair_moments);

cross_cumulants cross_cumulants_of(const row_set& rows, index i, index j)
{
    auto moments = HWY_DYNAMIC_DISPATCH(pair_moments)(
        rows.row(i), rows.row(j), rows.padded_length());
    for (complex& total : moments) {
        total /= rows.count();
    }
    const auto [cross, pseudo, xx, yy, forward, backward, powers, envelope, twist] =
        moments;
    const float px = powers.real();
    const float py = powers.imag();
    if (!(px * py > 0 && std::isfinite(envelope.real()))) {
        return {};
    }
    return {
        power_of(cross) / (px * py),
        power_of((forward - 2 * px * cross - xx * std::conj(pseudo)) / px) / (px * py),
        power_of((backward - 2 * py * cross - std::conj(yy) * pseudo) / py) / (px * py),
        (envelope.real() - power_of(cross) - power_of(pseudo)) / (px * py) - 1,
        (twist - 2.0f * cross * cross - xx * std::conj(yy)) / (px * py)
    };
}

} // namespace gr::robust::dsp
#endif
