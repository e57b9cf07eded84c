// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/equalizer/trial.h"
#include "dsp/receiver/lock_monitor.h"

#include <cstdint>

namespace gr::robust::dsp {

/// Keeps an equalizer from learning silence, tones, noise and gain steps. While the input
/// is such, taps and carrier coast, and a new gain and phase are tried now and then.
class dropout_guard
{
public:
    enum class verdict {
        usable,
        carrier_only, ///< constant data: it shows the carrier, but not the channel
        unusable,
    };

    /// What the guard looks at, and may replace by the trial's.
    struct receiver {
        filter& running;
        segment& block;
        trial& spare;
        lock_monitor& monitor;
        const slicer& points;
        bool track_carrier;
        bool fading;
    };

    /// True if a block shows any sign of trouble, and so deserves a look in short pieces.
    bool suspects(const segment& block, const lock_monitor& monitor) const;

    /// Judges a block that has been evaluated.
    verdict screen(const symbol_run& run, const receiver& self);

    /// The filter's gain has just been set for unit power.
    void restart();

    /// Moves level from the taps to the gain, if the input has drifted from unit power.
    void keep_unit_power(filter& running);

    /// The gain factor that brings an input of this power back to the usual one.
    float restoring_gain(float power) const
    {
        return std::sqrt(d_usual_power) / std::sqrt(power);
    }

    std::uint64_t dropouts() const { return d_dropouts; }

private:
    bool has_stepped(float power) const
    {
        return power > 2 * d_usual_power || power < d_usual_power / 2;
    }
    verdict judge(const symbol_run& run, const receiver& self);
    bool recover(const symbol_run& run, const receiver& self) const;

    float d_usual_power = 1;
    int d_blocks_held = 0;
    std::uint64_t d_blocks_lost = 0;
    std::uint64_t d_dropouts = 0;
};

} // namespace gr::robust::dsp
