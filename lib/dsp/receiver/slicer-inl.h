// SPDX-License-Identifier: GPL-3.0-or-later
// Decisions on a vector of symbols. Highway includes this once for each target.
#if defined(ROBUST_SLICER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ROBUST_SLICER_INL_H
#undef ROBUST_SLICER_INL_H
#else
#define ROBUST_SLICER_INL_H
#endif

#include "dsp/receiver/slicer.h"
#include "dsp/simd/vectors-inl.h"

#include <limits>

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {

HWY_INLINE vec nearest_level(const grid_axis& axis, vec x)
{
    const vec step = hn::Round((x - splat(axis.lowest)) * splat(1 / axis.spacing));
    return hn::MulAdd(hn::Clamp(step, zero(), splat(axis.last_step)),
                      splat(axis.spacing),
                      splat(axis.lowest));
}

HWY_INLINE cvec nearest_point(const symbol_alphabet& alphabet, const cvec& x)
{
    if (alphabet.grid) {
        return { nearest_level(alphabet.grid->first, x.re),
                 nearest_level(alphabet.grid->second, x.im) };
    }
    cvec best = splat(alphabet.points.front());
    vec least = splat(std::numeric_limits<float>::max());
    for (const complex point : alphabet.points) {
        const vec distance = power(sub(x, splat(point)));
        best = select(distance < least, splat(point), best);
        least = hn::Min(distance, least);
    }
    return best;
}

/// `symbols` points at the first lane's own, and the earlier ones stand before it.
HWY_INLINE cvec add_feedback(const feedback_filter& feedback,
                             const_planar symbols,
                             cvec x)
{
    for (index k = 0; k < feedback.size; ++k) {
        x = mul_add(splat(feedback.taps[k]), load(symbols + (k - feedback.size)), x);
    }
    return x;
}

/// Adds the feedback to `output`, and stores and returns its decisions. It guesses them
/// and corrects the guess until that stands still. Each round fixes at least one more
/// lane, so this ends on the decisions of a serial DFE, but sooner.
HWY_INLINE cvec decide_in_turn(const symbol_alphabet& alphabet,
                               const feedback_filter& feedback,
                               index count,
                               cvec& output,
                               planar decisions)
{
    const cvec forward = output;
    cvec guess = complex_zero();
    for (index round = 0; round < std::min(count, lanes); ++round) {
        store(guess, decisions);
        output = add_feedback(feedback, decisions, forward);
        const cvec decided = nearest_point(alphabet, output);
        const mask changed = hn::And(first(count), power(sub(decided, guess)) > zero());
        guess = decided;
        if (round > 0 && hn::AllFalse(floats, changed)) {
            break;
        }
    }
    store(guess, decisions);
    return guess;
}

} // namespace gr::robust::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
