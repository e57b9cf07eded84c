// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/separator/dependence.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/separator/dependence.cc"
#include <hwy/foreach_target.h>

#include "dsp/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {

/// The sums of x conj(y), x y, x^2, y^2, |x|^2 x conj(y), |y|^2 x conj(y), (|x|^2, |y|^2)
/// and |x y|^2.
std::array<complex, 8> pair_moments(const_planar xs, const_planar ys, index count)
{
    cvec cross = complex_zero();
    cvec pseudo = cross;
    cvec xx = cross;
    cvec yy = cross;
    cvec forward = cross;
    cvec backward = cross;
    cvec powers = cross;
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
        envelope = envelope + power(product);
    }
    return { sum(cross),   sum(pseudo),   sum(xx),     sum(yy),
             sum(forward), sum(backward), sum(powers), sum(envelope) };
}

} // namespace gr::robust::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::robust::dsp {

HWY_EXPORT(pair_moments);

std::optional<bool>
dependence_test::update(const row_set& rows, index last, const row_profile* profiles)
{
    // A sharp edge proves a clean source, even one that is correlated with another.
    const auto in_doubt = [&](index i) {
        return profiles[i].snr_db < 20 && !profiles[i].bursty;
    };
    bool shared = false;
    bool settled = true;
    for (index i = 1; i <= last; ++i) {
        for (index j = 1; j < i && in_doubt(i); ++j) {
            if (!in_doubt(j)) {
                continue;
            }
            auto m = HWY_DYNAMIC_DISPATCH(pair_moments)(
                rows.row(i), rows.row(j), rows.padded_length());
            const float count = rows.count();
            std::for_each(m.begin(), m.end(), [&](complex& total) { total /= count; });
            const auto [cross, pseudo, xx, yy, forward, backward, powers, envelope] = m;
            const double px = powers.real();
            const double py = powers.imag();
            const double samples = std::min(profiles[i].independent_samples,
                                            profiles[j].independent_samples);
            const auto scaled = [&](complex cumulant, double own_power) {
                return std::complex<double>(cumulant) * samples /
                       (0.9 * own_power * std::sqrt(px * py));
            };

            // Older evidence fades, and enough of it is as good as more.
            evidence& pair = d_pairs[(i - 1) * max_antennas + j - 1];
            const double keep =
                std::clamp((8192 - samples) / (pair.samples + 1), 0.0, 1.0);
            pair.samples = keep * pair.samples + samples;
            pair.envelope =
                keep * pair.envelope +
                samples *
                    ((envelope.real() - power_of(cross) - power_of(pseudo)) / (px * py) -
                     1) /
                    0.6;
            pair.forward =
                keep * pair.forward +
                scaled(forward - 2 * powers.real() * cross - xx * std::conj(pseudo), px);
            pair.backward =
                keep * pair.backward +
                scaled(backward - 2 * powers.imag() * cross - std::conj(yy) * pseudo, py);

            // Impulses raise the envelope cumulant. Only a bounded source lowers it.
            const double low = std::min(pair.envelope, 0.0);
            const double chi_square =
                (low * low + std::norm(pair.forward) + std::norm(pair.backward)) /
                pair.samples;
            settled = settled && pair.samples > 6000;
            shared = shared || chi_square > (11 + 2 * std::log(last)) *
                                                std::max(pair.samples / 8192, 1.0);
        }
    }
    return shared || settled ? std::optional(shared) : std::nullopt;
}

} // namespace gr::robust::dsp
#endif
