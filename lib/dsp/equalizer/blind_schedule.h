// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/simd/planar.h"

#include <limits>

namespace gr::robust::dsp {

/// When an unlocked equalizer tries a blind fit. Fits that keep failing are spaced out,
/// as they are slow, but a rise in power is a new burst and gets one at once.
class blind_schedule
{
public:
    bool due() const { return d_wait == 0; }

    /// Call for each block, with the input's own power.
    void observe(index symbols, float power, bool locked)
    {
        if (locked || power > 5 * d_lowest_power) {
            *this = {};
        }
        d_wait = std::max<index>(d_wait - symbols, 0);
        d_lowest_power = std::min(d_lowest_power, power);
    }

    /// Gives new taps time to lock.
    void wait(index symbols)
    {
        d_wait = symbols << d_failures;
        d_failures = std::min(d_failures + 1, 5);
    }

private:
    index d_wait = 0;
    int d_failures = 0;
    float d_lowest_power = std::numeric_limits<float>::infinity();
};

} // namespace gr::robust::dsp
