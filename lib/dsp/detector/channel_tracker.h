// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/detector/channel_block.h"
#include "dsp/detector/noise_model.h"
#include "dsp/estimation/adaptive_filter.h"
#include "dsp/sync/symbol_clock.h"

namespace gr::robust::dsp {

/// Follows the channel and the noise from the best path's symbols, with an
/// adaptive_filter for each sampling phase.
class channel_tracker
{
public:
    explicit channel_tracker(index sps);

    void reset() { d_noise.reset(); }
    /// Takes a fitted channel, whose residuals had this median power.
    void restart(const channel& fitted, float error);

    /// Of a weighed block, whose residuals have this median power as a rule. Adapts the
    /// channel and the noise if `adapt`.
    timing_error learn(const channel_block& block, float typical_error, bool adapt);
    /// The next block does not follow the last one that was learnt from.
    void skip() { d_noise.skip(); }

    const channel& estimate() const { return d_channel; }
    const noise_model& noise() const { return d_noise.model(); }
    float memory() const { return d_filters[0].memory(); }

private:
    channel d_channel;
    noise_tracker d_noise;
    std::array<adaptive_filter, channel::max_sps> d_filters;
    planar_buffer d_response{ channel::max_span * channel::max_sps };
    planar_buffer d_gradient{ channel::max_span * channel::max_sps };
};

} // namespace gr::robust::dsp
