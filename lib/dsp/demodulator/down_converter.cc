// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/demodulator/down_converter.h"

#include "dsp/demodulator/settings.h"

#include <gnuradio/filter/firdes.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/demodulator/down_converter.cc"
#include <hwy/foreach_target.h>

#include "dsp/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {

/// out[n] = the sum of filters[n][k] in[starts[n] + k]. `length` is whole vectors.
void filter_each(const_planar in,
                 const index* starts,
                 const float* const* filters,
                 index length,
                 index count,
                 planar out)
{
    for (index n = 0; n < count; ++n) {
        cvec total = complex_zero();
        for (index k = 0; k < length; k += lanes) {
            total = mul_add(load(in + (starts[n] + k)), load(filters[n] + k), total);
        }
        out.set(n, sum(total));
    }
}

} // namespace gr::robust::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::robust::dsp {
namespace {

/// In symbol rates. A roll-off of 0.5 at the largest offset ends where the edge begins.
constexpr double cutoff = 1.5;
constexpr double transition = 0.48;
/// In cycles a sample, for a signal that nearly fills the input's band.
constexpr double widest_transition = 0.1;
/// The timing error is then below -60 dB.
constexpr double phases_per_symbol = 512;

} // namespace

HWY_EXPORT(filter_each);

down_converter::down_converter(stage& input, double sps, double room)
    : stage(4096),
      d_input(input),
      d_step(sps / working_sps),
      d_phase_bits(std::max(std::ilogb(phases_per_symbol / sps) + 1, 0)),
      d_num_phases(index{ 1 } << d_phase_bits)
{
    const auto phases = static_cast<double>(d_num_phases);
    const std::vector<float> prototype =
        filter::firdes::low_pass_2(phases,
                                   phases,
                                   std::min(cutoff / sps, room),
                                   std::min(transition / sps, widest_transition),
                                   60,
                                   fft::window::WIN_KAISER,
                                   5.65);
    const auto size = static_cast<index>(prototype.size());
    d_length = padded(size / d_num_phases + 3);
    d_filters.resize(d_num_phases * d_length);
    for (index phase = 0; phase < d_num_phases; ++phase) {
        for (index k = 0; k < d_length; ++k) {
            const index at = size / 2 + (k + 1 - d_length / 2) * d_num_phases - phase;
            d_filters[phase * d_length + k] = at >= 0 && at < size ? prototype[at] : 0;
        }
    }
}

double down_converter::latency() const
{
    return (block_samples + static_cast<double>(d_length + 2) / 2 / d_step) / working_sps;
}

bool down_converter::step()
{
    // Positions are counted in phases.
    const double stride = d_step * static_cast<double>(d_num_phases);
    const auto first = static_cast<position>(static_cast<double>(end()) * d_step);
    const double origin = static_cast<double>(end()) * stride -
                          static_cast<double>(first * d_num_phases) + 0.5;
    std::array<index, block_samples> starts{};
    std::array<const float*, block_samples> filters{};
    for (index n = 0; n < block_samples; ++n) {
        const auto at = static_cast<index>(origin + static_cast<double>(n) * stride);
        starts[n] = (at >> d_phase_bits) + 1 - d_length / 2;
        filters[n] = d_filters.data() + (at & (d_num_phases - 1)) * d_length;
    }
    if (!d_input.extend_to(first + starts.back() + d_length)) {
        return false;
    }
    const auto kernel = HWY_DYNAMIC_DISPATCH(filter_each);
    kernel(d_input.at(first),
           starts.data(),
           filters.data(),
           d_length,
           block_samples,
           append(block_samples));
    return true;
}

} // namespace gr::robust::dsp
#endif
