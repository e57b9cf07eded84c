// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <algorithm>
#include <cmath>

namespace gr::robust::dsp {

/// Knows the power at which the signal arrives. Unscrambled data changes the input's
/// power too, so it keeps two: what the last symbols had, and what random symbols would
/// have. A gain step is a power that fits neither.
class agc
{
public:
    /// Random symbols arrive at this power. 0 is unknown.
    void restart(float power) { d_nominal = d_recent = power; }
    /// The input's gain was corrected by this factor.
    void rescale(float factor)
    {
        d_nominal = d_nominal / factor / factor;
        d_recent = d_recent / factor / factor;
    }

    float nominal_power() const { return d_nominal; }
    float recent_power() const { return d_recent; }
    /// The gain for a filter that wants unit power: `gain`, unless that is well off.
    float preferred_gain(float gain) const
    {
        const float power = d_nominal * gain * gain;
        return power > 0.7f && power < 1.4f ? gain : 1 / std::sqrt(d_nominal);
    }

    bool has_stepped(float power) const
    {
        // 32 symbols of 16-QAM through echoes vary by 0.7 dB.
        const auto differs = [&](float usual) {
            return power > 2 * usual || power < usual / 2;
        };
        return differs(d_nominal) && differs(d_recent);
    }

    /// A block of signal, whose symbols had the mean power `symbol_power` if that is not
    /// 0.
    void observe(float power, float symbol_power)
    {
        follow(d_recent, power);
        if (symbol_power > 0) {
            follow(d_nominal, power / symbol_power);
        }
    }

private:
    static void follow(float& mean, float power)
    {
        mean += (std::min(power, 4 * mean) - mean) / 8;
    }

    float d_nominal = 0;
    float d_recent = 0;
};

} // namespace gr::robust::dsp
