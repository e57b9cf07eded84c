// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/detector/blind_channel_fit.h"

namespace gr::robust::dsp {
namespace {

/// The equalizer's span, which opens the eye of a few symbols of echoes.
constexpr index equalizer_symbols = 14;

} // namespace

blind_channel_fit::blind_channel_fit(index sps, const slicer& points)
    : d_transparent({ equalizer_symbols * sps + 1, 0, sps }),
      d_window(blind_fit::window(d_transparent.shape, points)),
      d_equalizer(d_transparent.shape, points, criterion::correntropy),
      d_channel(sps, fitted_symbols)
{
    d_transparent.delay = d_transparent.shape.default_delay();
    d_transparent.set_transparent();
}

blind_score blind_channel_fit::fit(const blind_request& wanted, const channel& running)
{
    const float error = d_equalizer.fit(wanted, d_transparent, true).error;
    if (d_equalizer.solver() == nullptr) {
        return {};
    }
    const block_request training = d_equalizer.decided(fitted_symbols);
    const float running_misfit = d_channel.score(running, training, 1).misfit;

    fit_request request;
    request.run = training.run;
    request.known = training.run.count;
    request.find_frequency = wanted.loop.has_value();
    request.hints.frequency = d_equalizer.result().correction.carrier.frequency;
    return { error, error * running_misfit / d_channel.fit(request) };
}

} // namespace gr::robust::dsp
