// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/estimation/segment.h"

#include "dsp/simd/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/estimation/segment.cc"
#include <hwy/foreach_target.h>

#include "dsp/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {

/// Returns the sum of the powers.
float subtract_outputs(const_planar decisions,
                       const_planar outputs,
                       index count,
                       planar errors,
                       float* powers)
{
    vec energy = zero();
    for (index t = 0; t < count; t += lanes) {
        const cvec error =
            keep(first(count - t), sub(load(decisions + t), load(outputs + t)));
        store(error, errors + t);
        store(power(error), powers + t);
        energy = energy + power(error);
    }
    return sum(energy);
}

void weigh_errors(const_planar errors,
                  const float* weights,
                  const_planar forward,
                  index count,
                  planar out,
                  weighted_sums& sums)
{
    vec error_energy = zero();
    vec output_energy = zero();
    cvec projection = complex_zero();
    for (index t = 0; t < count; t += lanes) {
        const vec weight = load(weights + t);
        const cvec error = load(errors + t);
        const cvec output = keep(first(count - t), load(forward + t));
        store(mul(error, weight), out + t);
        error_energy = hn::MulAdd(weight, power(error), error_energy);
        output_energy = hn::MulAdd(weight, power(output), output_energy);
        projection = mul_add(mul(error, weight), conj(output), projection);
    }
    sums = { sum(error_energy), sum(output_energy), sum(projection) };
}

} // namespace gr::robust::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::robust::dsp {

HWY_EXPORT(subtract_outputs);
HWY_EXPORT(weigh_errors);

segment::segment(const filter_shape& shape, index capacity)
    : d_shape(shape),
      d_samples(capacity * shape.sps + shape.forward_taps),
      d_phases(shape.sps, capacity * shape.sps + shape.forward_taps),
      d_forward(capacity),
      d_outputs(capacity),
      d_decisions(shape.feedback_taps + capacity),
      d_errors(capacity),
      d_weighted_errors(capacity),
      d_gradient(shape.size()),
      d_error_powers(capacity),
      d_weights(capacity)
{
}

void segment::load(const symbol_run& run, const filter& with)
{
    d_shape = with.shape;
    d_count = run.count;
    const index oldest = with.delay - (d_shape.forward_taps - 1);
    const float step = with.carrier.frequency / static_cast<float>(d_shape.sps);
    d_input = condition(run.samples + oldest,
                        (d_count - 1) * d_shape.sps + d_shape.forward_taps,
                        { run.limit,
                          with.gain,
                          with.carrier.phase + step * static_cast<float>(oldest),
                          step },
                        d_samples);
    copy(run.history, d_shape.feedback_taps, d_decisions);
    if (run.known) {
        copy(*run.known, d_count, decisions());
    }
}

void segment::evaluate(const symbol_run& run, const filter& with, const slicer& points)
{
    load(run, with);
    d_phases.load(d_samples, (d_count - 1) * d_shape.sps + d_shape.forward_taps);
    d_phases.filter(with.taps, d_shape.forward_taps, d_count, d_forward);
    const const_planar feedback = with.taps + d_shape.forward_taps;
    if (d_shape.feedback_taps > 0 && run.known) {
        copy(d_forward, d_count, d_outputs);
        combine({ { feedback }, { d_decisions }, d_shape.feedback_taps, d_count },
                d_outputs,
                1);
    } else if (d_shape.feedback_taps > 0) {
        points.decide_with_feedback(
            d_forward, d_count, feedback, d_shape.feedback_taps, d_outputs, decisions());
    } else if (!run.known) {
        points.decide(d_forward, d_count, decisions());
    }
    measure();
}

void segment::set_symbol(index t, complex output, complex decision)
{
    (d_shape.feedback_taps > 0 ? d_outputs : d_forward).set(t, output);
    decisions().set(t, decision);
}

void segment::measure()
{
    d_error_energy = HWY_DYNAMIC_DISPATCH(subtract_outputs)(
        decisions(), outputs(), d_count, d_errors, d_error_powers.data());
    const index judged = std::min(d_count, judged_symbols);
    d_median_error =
        order_statistic(d_error_powers.data() + d_count - judged, judged, judged / 2);
}

const weighted_sums& segment::weigh(const error_weight& weight)
{
    weight.apply(d_error_powers.data(), d_count, d_weights.data());
    const auto kernel = HWY_DYNAMIC_DISPATCH(weigh_errors);
    kernel(d_errors, d_weights.data(), d_forward, d_count, d_weighted_errors, d_sums);
    return d_sums;
}

void segment::correlate(const_planar values, planar out) const
{
    combine_conjugates(
        { { values }, { d_samples, d_shape.sps }, d_count, d_shape.forward_taps }, out);
    if (d_shape.feedback_taps > 0) {
        combine_conjugates(
            { { values }, { d_decisions }, d_count, d_shape.feedback_taps },
            out + d_shape.forward_taps);
    }
}

void segment::regressor(index t, float factor, planar out) const
{
    scale(factor, d_samples + t * d_shape.sps, out, d_shape.forward_taps);
    if (d_shape.feedback_taps > 0) {
        scale(factor, d_decisions + t, out + d_shape.forward_taps, d_shape.feedback_taps);
    }
}

bool segment::add_to(least_squares& solver, index t, float keep) const
{
    regressor(t, std::sqrt(d_weights[t]), solver.next_row());
    return solver.add_row(d_weights[t], keep);
}

float segment::fill(least_squares& solver) const
{
    solver.reset();
    for (index t = 0; t < d_count; ++t) {
        add_to(solver, t);
    }
    solver.flush();
    return std::max(solver.total_weight(), 1e-6f);
}

void segment::newton_step(least_squares& filled,
                          const float* ridge,
                          const_planar taps,
                          planar step)
{
    const float per_weight = 1 / std::max(filled.total_weight(), 1e-6f);
    correlate(d_weighted_errors, d_gradient);
    for (index i = 0; i < d_shape.size(); ++i) {
        d_gradient.set(i, d_gradient[i] * per_weight - ridge[i] * taps[i]);
    }
    if (!filled.invert(ridge)) {
        d_gradient.clear();
    }
    filled.solve(d_gradient, step);
}

bool segment::is_tone() const
{
    // Random BPSK passes this test about once in 10^4 runs of 16, and never in runs
    // of 32.
    const index pairs = std::min(d_count, judged_symbols) - 1;
    const const_planar last = d_forward + (d_count - 1 - pairs);
    const float energy = real_inner(last, last, pairs);
    return pairs >= 15 && power_of(inner(last, last + 1, pairs) / energy) > 0.8f;
}

} // namespace gr::robust::dsp
#endif
