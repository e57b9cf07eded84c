// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <algorithm>
#include <cmath>

namespace gr::robust::dsp {

/// Learns where to clip the input. Too low a limit distorts the signal and too high a one
/// lets impulses through, so now and then a block is run again with a looser limit, and
/// the limit moves towards the smaller error. On a clean link it moves out of the way.
class clip_control
{
public:
    /// How much looser the trial's limit is.
    static constexpr float trial_ratio = 1.15f;

    /// The limit on the amplitude, for an input whose upper-quartile power is `level`.
    float limit(float level) const { return d_ratio * std::sqrt(level); }

    /// Call once a block. Trials are frequent at first, then spaced out to save time.
    bool trial_due(bool clipped)
    {
        d_wait = std::max(d_wait - 1, 0);
        return clipped && d_wait == 0;
    }

    void learn(float error_energy, float trial_error_energy)
    {
        // Wild taps give errors without bound, which would numb the steps for hours.
        const float saved = std::clamp(error_energy - trial_error_energy, -4.0f, 4.0f);
        d_usual_change += (std::abs(saved) + 1e-12f - d_usual_change) /
                          static_cast<float>(d_trials + 1);
        const float step = std::clamp(saved / d_usual_change, -8.0f, 8.0f);
        d_ratio = std::clamp(d_ratio * (1 + 0.01f * step), 1.05f, 8.0f);
        d_trials = std::min(d_trials + 1, 128);
        d_wait = d_trials / 8;
    }

private:
    float d_ratio = 1.9f;
    float d_usual_change = 0;
    int d_trials = 0;
    int d_wait = 0;
};

} // namespace gr::robust::dsp
