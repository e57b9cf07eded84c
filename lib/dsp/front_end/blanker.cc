// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/front_end/blanker.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/front_end/blanker.cc"
#include <hwy/foreach_target.h>

#include "dsp/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {

/// Returns the number of samples above the threshold, which is a power.
index tame(const_planar in, index count, float threshold, blanker_mode mode, complex* out)
{
    index hits = 0;
    for (index t = 0; t < count; t += lanes) {
        const cvec x = keep(first(count - t), load(in + t));
        const mask hit = power(x) > splat(threshold);
        const vec ratio = splat(threshold) / hn::Max(power(x), splat(1e-37f));
        const vec factor = mode == blanker_mode::taper  ? ratio
                           : mode == blanker_mode::clip ? hn::Sqrt(ratio)
                                                        : zero();
        store_interleaved(select(hit, mul(x, factor), x), out + t);
        hits += static_cast<index>(hn::CountTrue(floats, hit));
    }
    return hits;
}

} // namespace gr::robust::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::robust::dsp {
namespace {

/// Gaussian noise passes this multiple of its upper-quartile power once in 65,000
/// samples.
constexpr float surely_impulse = 8;

int octave_of(float power) { return std::clamp(std::ilogb(power), -127, 127) + 127; }

} // namespace

HWY_EXPORT(tame);

float blanker::threshold(float level) const
{
    // The best threshold lets the signal cross it a few times as often as the impulses
    // do. For a Gaussian signal, a share s lies above the level times ln(s) / ln(1/4).
    const float rate =
        (d_impulses[octave_of(surely_impulse * level) + 1] + 0.3f) / (d_seen + 1000);
    const float ratio =
        std::clamp(std::log(8 * rate) / std::log(0.25f), 1.5f, surely_impulse);
    return level * ratio * (mode == blanker_mode::blank ? 2.0f : 1.0f);
}

void blanker::count_impulses(const_planar samples, index count, float level)
{
    const int lowest = octave_of(surely_impulse * level);
    for (index t = 0; t < count; ++t) {
        if (const float power = power_of(samples[t]); power > surely_impulse * level) {
            std::for_each(&d_impulses[lowest],
                          &d_impulses[octave_of(power)] + 1,
                          [](float& n) { ++n; });
        }
    }
}

symbol_span blanker::next()
{
    const index count = d_stream.available(d_stream.now(), block_samples);
    if (count == 0) {
        return {};
    }
    const const_planar in = d_stream.samples(d_stream.now());
    const float level = d_stream.level(d_stream.now(), count - 1);
    const index hits =
        HWY_DYNAMIC_DISPATCH(tame)(in, count, threshold(level), mode, d_samples.data());
    if (hits > 0 && level > 0) {
        count_impulses(in, count, level);
    }
    d_seen += static_cast<float>(count);
    d_share_hit +=
        (static_cast<float>(hits) + 1e-12f - d_share_hit * static_cast<float>(count)) /
        d_seen;
    if (d_seen > 1.25f * memory) {
        d_seen *= 0.75f;
        for (float& impulses : d_impulses) {
            impulses = impulses > 1e-3f ? 0.75f * impulses : 0;
        }
    }
    return d_stream.advance(count);
}

} // namespace gr::robust::dsp
#endif
