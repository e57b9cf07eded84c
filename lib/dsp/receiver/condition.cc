// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/receiver/condition.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/receiver/condition.cc"
#include <hwy/foreach_target.h>

#include "dsp/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {

conditioned_input
clip_and_turn(const_planar in, index count, const conditioning& how, planar out)
{
    cvec rotation = mul(phasor(hn::NegMulAdd(iota(), splat(how.step), splat(-how.phase))),
                        splat(how.gain));
    const cvec advance = phasor(splat(-how.step * lanes));
    const vec limit = splat(how.limit);
    vec highest = zero();
    vec energy = zero();
    for (index i = 0; i < count; i += lanes) {
        cvec x = keep_first(count - i, load(in + i));
        const vec sample_power = power(x);
        const mask over = sample_power > limit * limit;
        highest = hn::Max(highest, sample_power);
        x = select(over, mul(x, limit * hn::ApproximateReciprocalSqrt(sample_power)), x);
        x = mul(x, rotation);
        store(x, out + i);
        energy = energy + power(x);
        rotation = mul(rotation, advance);
    }
    return { sum(energy) / static_cast<float>(count),
             !hn::AllFalse(floats, highest > limit * limit) };
}

void turn_each(planar samples, index count, const float* phases)
{
    for (index i = 0; i < count; i += lanes) {
        store(mul(load(samples + i), conj(phasor(load(phases + i)))), samples + i);
    }
}

} // namespace gr::robust::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::robust::dsp {

HWY_EXPORT(clip_and_turn);
HWY_EXPORT(turn_each);

void derotate(planar samples, index count, const float* phases)
{
    HWY_DYNAMIC_DISPATCH(turn_each)(samples, count, phases);
}

conditioned_input
condition(const_planar in, index count, const conditioning& how, planar out)
{
    return HWY_DYNAMIC_DISPATCH(clip_and_turn)(in, count, how, out);
}

} // namespace gr::robust::dsp
#endif
