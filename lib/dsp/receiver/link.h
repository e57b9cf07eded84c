// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/receiver/agc.h"
#include "dsp/receiver/link_supervisor.h"
#include "dsp/receiver/symbol_estimator.h"
#include "dsp/receiver/symbol_schedule.h"
#include "dsp/sync/carrier_loop.h"

namespace gr::robust::dsp {

/// What every receiver lets change while it runs. include/gnuradio/robust/receiver.h
/// explains each.
struct receiver_options {
    bool adapt_after_training = true;
    bool track_carrier = true;
    double carrier_bandwidth = 0;
};

/// What a receiver knows of its link, apart from the channel.
struct link {
    explicit link(const slicer& points) : supervisor(points), carrier(points) {}

    /// For a run that begins `ahead` samples after the next symbol's own.
    block_request request(const symbol_run& run, position ahead = 0) const
    {
        // Through echoes, random symbols have a nearly Gaussian level.
        constexpr float quartile_to_mean = 1.3f;
        block_request block{ run, { gain, carrier.nco() } };
        block.correction.carrier.advance(static_cast<float>(ahead) /
                                         static_cast<float>(run.sps));
        block.signal_level =
            std::max(run.level, quartile_to_mean * level.nominal_power());
        block.typical_error = supervisor.errors().typical_error();
        block.idle = supervisor.is_idle();
        block.may_be_noise = supervisor.state() != link_state::tracking;
        block.is_probe = supervisor.is_probe_due();
        block.may_adapt = !block.idle && (run.known || options.adapt_after_training);
        return block;
    }

    /// Multiplies by a factor, with its phase if the carrier is tracked. Returns false if
    /// the gain would leave the range that any input needs.
    bool turn(correction& with, complex factor) const
    {
        const float turned = with.gain * std::abs(factor);
        if (!(turned > 1e-17f && turned < 1e17f)) {
            return false;
        }
        with.turn(options.track_carrier ? factor : std::abs(factor));
        return true;
    }

    /// Takes a new gain and phase for the same channel.
    void correct(const correction& found)
    {
        level.rescale(found.gain / gain);
        gain = found.gain;
        carrier.set_nco(found.carrier);
    }

    /// For how long the channel holds still. Frozen taps assume that it always does.
    float coherent_symbols(const symbol_estimator& estimator) const
    {
        return options.adapt_after_training ? estimator.memory() : 1e9f;
    }

    receiver_options options;
    link_supervisor supervisor;
    carrier_loop carrier;
    agc level;
    float gain = 1;
};

} // namespace gr::robust::dsp
