// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/front_end/blanker.h"

#include "dsp/checks.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/front_end/blanker.cc"
#include <hwy/foreach_target.h>

#include "dsp/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {

HWY_INLINE vec raised(vec ratio, float exponent)
{
    if (exponent <= 1) {
        return exponent < 1 ? hn::Sqrt(ratio) : ratio;
    }
    // Below -120 dB nothing is left that matters, and the powers would be denormal.
    const vec kept = hn::IfThenElseZero(ratio > splat(1e-3f), ratio);
    const vec square = kept * kept;
    if (exponent <= 4) {
        return exponent < 4 ? square : square * square;
    }
    return zero();
}

/// Returns the number of samples above the threshold.
index tame(const_planar in, index count, limiter limit, complex* out)
{
    const vec threshold = splat(limit.threshold);
    index hits = 0;
    for (index t = 0; t < count; t += lanes) {
        const cvec x = keep_first(count - t, load(in + t));
        const mask hit = power(x) > threshold;
        const vec ratio = threshold / hn::Max(power(x), threshold + splat(1e-37f));
        store_interleaved(select(hit, mul(x, raised(ratio, limit.exponent)), x), out + t);
        hits += static_cast<index>(hn::CountTrue(floats, hit));
    }
    return hits;
}

} // namespace gr::robust::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::robust::dsp {

HWY_EXPORT(tame);

blanker::blanker(index max_length)
    : d_level(in_range("max_length", max_length, 1, 65536)),
      // Any sample_source waits for two blocks beyond its reach.
      d_stream(1,
               std::max<index>(d_level.look_ahead() - 2, 0) * block_samples,
               block_samples,
               /*metered=*/false)
{
}

void blanker::begin_stream()
{
    d_stream.restart();
    d_level.restart();
    d_level_read = 0;
}

void blanker::set_threshold(double threshold)
{
    require(threshold == 0 || (threshold >= 1 && threshold <= 1000),
            "threshold",
            "0 or from 1 to 1000",
            threshold);
    d_threshold = threshold;
}

limiter blanker::choose_limiter(const_planar samples, index count)
{
    const float level = d_level.level();
    if (d_threshold > 0 || level == 0) {
        return limiter::of(mode, static_cast<float>(d_threshold * d_threshold) * level);
    }
    if (d_level.in_pulse()) {
        return limiter::of(mode, limiter_tuner::lowest_threshold * level);
    }
    const auto octave = static_cast<unsigned>(std::ilogb(level));
    limiter_tuner& tuner = d_tuners[octave / 2 % d_tuners.size()];
    if (d_level.is_steady()) {
        tuner.observe(samples, count, level);
    }
    const limiter best = tuner.best(mode);
    return { best.threshold * level, best.exponent };
}

symbol_span blanker::next()
{
    const position now = d_stream.now();
    const index count = d_stream.available(now, block_samples);
    if (count == 0) {
        return {};
    }
    for (; d_level_read <= now + d_level.look_ahead() * block_samples;
         d_level_read += block_samples) {
        d_level.read(d_stream.samples(d_level_read));
    }
    const const_planar in = d_stream.samples(now);
    const index hits = HWY_DYNAMIC_DISPATCH(tame)(
        in, count, choose_limiter(in, count), d_samples.data());

    constexpr float memory = 16384;
    d_seen = std::min(d_seen + static_cast<float>(count), memory);
    d_share_hit +=
        (static_cast<float>(hits) + 1e-12f - d_share_hit * static_cast<float>(count)) /
        d_seen;
    return d_stream.advance(count);
}

} // namespace gr::robust::dsp
#endif
