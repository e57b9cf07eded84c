// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/equalizer/dropout_guard.h"

#include <array>
#include <utility>

namespace gr::robust::dsp {
namespace {

/// After this many blocks, what has come to stay is taken to be the signal.
constexpr int longest_hold = 256;

} // namespace

void dropout_guard::restart()
{
    d_usual_power = 1;
    d_blocks_held = 0;
}

void dropout_guard::keep_unit_power(filter& running)
{
    if (d_usual_power < 0.7f || d_usual_power > 1.4f) {
        running.move_gain(running.gain / std::sqrt(std::exchange(d_usual_power, 1.0f)));
    }
}

bool dropout_guard::suspects(const segment& block, const lock_monitor& monitor) const
{
    return d_blocks_lost > 0 || has_stepped(block.input().power) ||
           block.median_error() > 3 * monitor.typical_error();
}

dropout_guard::verdict dropout_guard::screen(const symbol_run& run, const receiver& self)
{
    const verdict result = judge(run, self);
    if (result == verdict::usable) {
        d_blocks_lost = 0;
    } else if (d_blocks_lost > 0 || self.monitor.locked()) {
        // One lost block is a cluster of impulses, which is no fault.
        d_dropouts += ++d_blocks_lost == 2 ? 1 : 0;
    }
    return result;
}

dropout_guard::verdict dropout_guard::judge(const symbol_run& run, const receiver& self)
{
    if (self.block.is_silent()) {
        return verdict::unusable;
    }
    const float power = self.block.input().power;
    const float error = self.block.median_error();
    const bool level_stepped = has_stepped(power);
    if (!run.known && self.block.is_tone()) {
        return self.monitor.acceptable(error) ? verdict::carrier_only : verdict::unusable;
    }
    // On a fading channel, a large error is a reason to adapt, not to wait.
    const bool noise_only = !run.known && !self.fading && self.monitor.beyond_lock(error);
    if ((level_stepped || self.monitor.jumped(error)) && !recover(run, self) &&
        (level_stepped || noise_only)) {
        if (++d_blocks_held > longest_hold) {
            self.running.gain *= restoring_gain(power);
            self.monitor.restart(1);
            d_blocks_held = 0;
        }
        return verdict::unusable;
    }
    d_blocks_held = 0;
    d_usual_power +=
        (std::min(self.block.input().power, 2 * d_usual_power) - d_usual_power) / 8;
    return verdict::usable;
}

/// Looks for a gain and phase at which the taps work as before, and adopts them.
bool dropout_guard::recover(const symbol_run& run, const receiver& self) const
{
    if (run.count < 16 || (d_blocks_held > 8 && d_blocks_held % 4 != 0)) {
        return false;
    }
    // The coasting phase comes first, since any other may be a quarter turn off.
    // Decisions pull in over a few degrees only, so a long dropout tries other phases in
    // turn.
    constexpr std::array<float, 7> degrees{ 22.5f, -22.5f, 45, 11, -11, 34, -34 };
    const float gain = restoring_gain(self.block.input().power);
    const float angle = degrees[d_blocks_held / 4 % degrees.size()] * two_pi / 360;
    for (int attempt = 0; attempt < (d_blocks_held > 8 ? 2 : 1); ++attempt) {
        self.spare.refit_gain(run,
                              self.running,
                              std::polar(gain, attempt > 0 ? angle : 0),
                              self.track_carrier,
                              self.points);
        if (self.monitor.acceptable(self.spare.block.median_error())) {
            std::swap(self.running, self.spare.candidate);
            std::swap(self.block, self.spare.block);
            return true;
        }
    }
    return false;
}

} // namespace gr::robust::dsp
