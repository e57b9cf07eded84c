// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/detector/path_buffer.h"

#include "dsp/simd/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/detector/path_buffer.cc"
#include <hwy/foreach_target.h>

#include "dsp/simd/fast_log-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {

/// The cost of each value of each symbol, with its neighbours held: the samples that the
/// symbol touches are scored again. Residuals and sharpness have a row for each phase.
void rescore(const search_model& model,
             const std::vector<complex>& points,
             const_planar symbols,
             const_planar residuals,
             const float* sharpness,
             index stride,
             index count,
             float* costs)
{
    for (const complex point : points) {
        for (index t = 0; t < count; t += lanes) {
            const cvec change = sub(load(symbols + t), splat(point));
            vec cost = zero();
            for (index age = 0; age < model.span; ++age) {
                // Two samples share a logarithm.
                vec product = splat(1.0f);
                for (index p = 0; p < model.sps; ++p) {
                    const index at = p * stride + t + age;
                    const cvec u = mul_add(
                        splat(model.column(age)[p]), change, load(residuals + at));
                    product = product * hn::MulAdd(hn::Min(power(u), splat(1e15f)),
                                                   load(sharpness + at),
                                                   splat(1.0f));
                }
                cost = cost + fast_log(product);
            }
            store(hn::IfThenElseZero(power(load(symbols + t)) > zero(),
                                     cost * splat(model.freedom + 1)),
                  costs + t);
        }
        costs += soft_batch;
    }
}

} // namespace gr::robust::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::robust::dsp {

HWY_EXPORT(rescore);

path_buffer::path_buffer(index sps, index num_points, index capacity)
    : d_sps(sps),
      d_symbols(search_model::max_span + capacity),
      d_whitened{ planar_buffer(capacity), planar_buffer(capacity) },
      d_costs(num_points * soft_batch)
{
}

void path_buffer::restart()
{
    d_size = 0;
    fill_zeros(d_symbols, search_model::max_span);
}

void path_buffer::rescale(float factor)
{
    for (index p = 0; p < d_sps; ++p) {
        scale(factor, d_whitened[p], d_whitened[p], d_size);
    }
}

void path_buffer::discard(index count)
{
    d_size -= count;
    copy(d_symbols + count, search_model::max_span + d_size, d_symbols);
    for (index p = 0; p < d_sps; ++p) {
        copy(d_whitened[p] + count, d_size, d_whitened[p]);
    }
}

void path_buffer::find_residuals(const search_model& model,
                                 const_planar symbols,
                                 index steps)
{
    constexpr index stride = padded(window);
    for (index p = 0; p < d_sps; ++p) {
        const planar residuals = d_residuals + p * stride;
        combine({ { model.columns + p, search_model::width },
                  { symbols, -1 },
                  model.span,
                  steps },
                residuals);
        blend(1, d_whitened[p], -1, residuals, steps);
    }
    float surge = 1;
    for (index n = 0; n < steps * d_sps; ++n) {
        const index at = n % d_sps * stride + n / d_sps;
        d_sharpness[at] = 1 / (model.freedom * (1 + model.persistence * surge));
        surge =
            (surge + std::min(power_of(d_residuals[at]), noise_model::largest_surge)) / 2;
    }
}

void path_buffer::soft_bits(const search_model& model,
                            const slicer& points,
                            const bit_labels& labels,
                            index count,
                            float* out)
{
    find_residuals(model, symbols(), count + model.span - 1);
    const auto kernel = HWY_DYNAMIC_DISPATCH(rescore);
    kernel(model,
           points.alphabet().points,
           symbols(),
           d_residuals,
           d_sharpness.data(),
           padded(window),
           count,
           d_costs.data());
    soft_bits_from_costs(d_costs.data(), count, labels, out);
}

} // namespace gr::robust::dsp
#endif
