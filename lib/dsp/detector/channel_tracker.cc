// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/detector/channel_tracker.h"

namespace gr::robust::dsp {
namespace {

/// Symbols are white, so a plain gradient is a Newton step.
adaptive_filter make_filter()
{
    return { { 2 * channel::reach + 1, 0, 1 }, { criterion::correntropy, false } };
}

} // namespace

channel_tracker::channel_tracker(index sps)
    : d_channel(sps),
      d_noise(sps),
      d_filters{ make_filter(), make_filter() }
{
}

void channel_tracker::restart(const channel& fitted, float error)
{
    d_channel = fitted;
    d_noise.restart(error);
    for (index p = 0; p < fitted.sps; ++p) {
        d_filters[p].coefficients() = fitted.phases[p];
        d_filters[p].restart();
    }
}

timing_error
channel_tracker::learn(const channel_block& block, float typical_error, bool adapt)
{
    const index sps = d_channel.sps;
    const index size = d_channel.span() * sps;
    const index count = block[0].count();
    for (index p = 0; p < sps; ++p) {
        const const_planar gradient = d_filters[p].find_gradient(block[p]);
        for (index n = p; sps > 1 && n < size; n += sps) {
            d_response.set(n, d_channel.response(n));
            d_gradient.set(n, gradient[d_channel.tap_of(n)]);
        }
        if (adapt) {
            d_filters[p].step(block[p], typical_error);
            copy(d_filters[p].coefficients().taps,
                 d_channel.span(),
                 d_channel.phases[p].taps);
        }
    }
    for (index t = 0; adapt && t < count; ++t) {
        for (index p = 0; p < sps; ++p) {
            d_noise.observe(block[p].errors()[t]);
        }
    }
    if (sps == 1) {
        return {};
    }
    const tap_slope slope(d_response, d_gradient, size);
    const float energy = slope.energy + 1e-3f;
    return { slope.projection / (energy * static_cast<float>(count)),
             typical_error / median_to_mean / (2 * energy),
             slope.centroid };
}

} // namespace gr::robust::dsp
