// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sync/resampler.h"

#include <gnuradio/fft/window.h>

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/sync/resampler.cc"
#include <hwy/foreach_target.h>

#include "dsp/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {

constexpr index num_taps = 12;
constexpr index num_phases = 256;

/// The fraction is held for max_lanes outputs, in which it moves by 0.06 at most.
void interpolate(
    const float* filters, const_planar in, const timing& at, index count, planar out)
{
    for (index n = 0; n < count; n += lanes) {
        const index middle = n / max_lanes * max_lanes + max_lanes / 2;
        const auto steps = static_cast<index>(std::floor(
            (at.offset + at.rate * static_cast<float>(middle)) * num_phases + 0.5f));
        const index phase = steps & (num_phases - 1);
        const const_planar oldest =
            in + (n + (steps - phase) / num_phases + 1 - num_taps / 2);
        const float* taps = filters + phase * num_taps;
        cvec even = complex_zero();
        cvec odd = complex_zero();
        for (index k = 0; k < num_taps; k += 2) {
            even = mul_add(load(oldest + k), splat(taps[k]), even);
            odd = mul_add(load(oldest + (k + 1)), splat(taps[k + 1]), odd);
        }
        store(keep_first(count - n, add(even, odd)), out + n);
    }
}

} // namespace gr::robust::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::robust::dsp {
namespace {

using HWY_NAMESPACE::num_phases;
using HWY_NAMESPACE::num_taps;

/// A Kaiser-windowed sinc for each fraction. GNU Radio's MMSE interpolator ends at 0.25
/// cycles a sample, where 2 samples a symbol have their band edge.
std::vector<float> design_filters()
{
    constexpr index middle = num_taps / 2 * num_phases;
    const auto window = gr::fft::window::kaiser(2 * middle + 1, 5.3);
    std::vector<float> filters(num_phases * num_taps);
    for (index phase = 0; phase < num_phases; ++phase) {
        for (index k = 0; k < num_taps; ++k) {
            const index at = (k + 1) * num_phases - phase;
            const double x = pi * static_cast<double>(at - middle) / num_phases;
            filters[phase * num_taps + k] =
                at == middle ? 1 : window[at] * static_cast<float>(std::sin(x) / x);
        }
    }
    return filters;
}

} // namespace

HWY_EXPORT(interpolate);

resampler::resampler()
{
    static const std::vector<float> filters = design_filters();
    d_filters = filters.data();
}

void resampler::run(const_planar in, const timing& at, index count, planar out) const
{
    HWY_DYNAMIC_DISPATCH(interpolate)(d_filters, in, at, count, out);
}

} // namespace gr::robust::dsp
#endif
