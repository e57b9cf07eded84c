// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/estimation/segment.h"

#include "dsp/simd/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/estimation/segment.cc"
#include <hwy/foreach_target.h>

#include "dsp/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {

void subtract_outputs(const_planar desired,
                      const_planar outputs,
                      index count,
                      planar errors,
                      float* powers,
                      float& error_energy,
                      float& desired_energy)
{
    vec errors_sum = zero();
    vec desired_sum = zero();
    for (index t = 0; t < count; t += lanes) {
        const cvec wanted = keep_first(count - t, load(desired + t));
        const cvec error = keep_first(count - t, sub(wanted, load(outputs + t)));
        store(error, errors + t);
        store(power(error), powers + t);
        errors_sum = errors_sum + power(error);
        desired_sum = desired_sum + power(wanted);
    }
    error_energy = sum(errors_sum);
    desired_energy = sum(desired_sum);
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
        const cvec output = keep_first(count - t, load(forward + t));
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
      d_phases(shape.sps, shape.samples_for(capacity + 1)),
      d_forward(capacity),
      d_outputs(capacity),
      d_desired(shape.feedback_taps + capacity),
      d_errors(capacity),
      d_weighted_errors(capacity),
      d_gradient(shape.size()),
      d_error_powers(capacity),
      d_weights(capacity)
{
}

void segment::run_forward(const filter& with, const_planar samples, index count)
{
    d_shape = with.shape;
    d_count = count;
    d_samples = samples;
    d_phases.load(samples, d_shape.samples_for(count));
    d_phases.filter(with.taps, d_shape.forward_taps, count, d_forward);
}

void segment::add_feedback(const filter& with)
{
    if (d_shape.feedback_taps > 0) {
        copy(d_forward, d_count, d_outputs);
        combine({ { with.taps + d_shape.forward_taps },
                  { d_desired },
                  d_shape.feedback_taps,
                  d_count },
                d_outputs,
                1);
    }
}

void segment::measure()
{
    const auto kernel = HWY_DYNAMIC_DISPATCH(subtract_outputs);
    kernel(desired(),
           outputs(),
           d_count,
           d_errors,
           d_error_powers.data(),
           d_error_energy,
           d_desired_energy);
}

float segment::recent_error(index count) const
{
    count = std::min(count, d_count);
    return order_statistic(d_error_powers.data() + d_count - count, count, count / 2);
}

bool segment::turns_away(float least) const
{
    constexpr index rows = 8;
    constexpr index most = 6;
    for (index first = d_count - rows; first >= 0; first -= 32) {
        const float* powers = d_error_powers.data() + first;
        if (std::count_if(powers, powers + rows, [&](float power) {
                return power > least;
            }) < most) {
            continue;
        }
        index balance = 0;
        for (index t = first; t < first + rows; ++t) {
            const complex along = d_errors[t] * std::conj(d_forward[t]);
            if (d_error_powers[t] > least &&
                std::abs(along.imag()) > std::abs(along.real())) {
                balance += along.imag() > 0 ? 1 : -1;
            }
        }
        if (std::abs(balance) >= most - 1) {
            return true;
        }
    }
    return false;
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
        combine_conjugates({ { values }, { d_desired }, d_count, d_shape.feedback_taps },
                           out + d_shape.forward_taps);
    }
}

void segment::regressor(index t, float factor, planar out) const
{
    scale(factor, d_samples + t * d_shape.sps, out, d_shape.forward_taps);
    if (d_shape.feedback_taps > 0) {
        scale(factor, d_desired + t, out + d_shape.forward_taps, d_shape.feedback_taps);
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

} // namespace gr::robust::dsp
#endif
