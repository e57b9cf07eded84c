// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/detector/channel_fit.h"
#include "dsp/equalizer/blind_fit.h"

namespace gr::robust::dsp {

/// Learns the echoes that a plain preamble hides from the data after it. A blind
/// equalizer decides the data, which then serves as a training sequence.
class blind_channel_fit
{
public:
    static constexpr index fitted_symbols = 128;

    blind_channel_fit(index sps, const slicer& points);

    /// The symbols that fit() wants.
    index window() const { return d_window; }
    blind_score fit(const blind_request& wanted, const channel& running);

    const channel& estimate() const { return d_channel.estimate(); }
    /// At the first symbol of the request's run. Its error is that of the residuals.
    acquisition result() const { return d_equalizer.at_request(d_channel.result()); }

private:
    filter d_transparent;
    index d_window;
    blind_fit d_equalizer;
    channel_fit d_channel;
};

} // namespace gr::robust::dsp
