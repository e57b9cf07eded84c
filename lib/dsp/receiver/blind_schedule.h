// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/receiver/symbol_run.h"

#include <gnuradio/robust/api.h>

#include <limits>

namespace gr::robust::dsp {

/// When an unlocked receiver tries a blind fit. Fits are slow, so those that keep failing
/// are spaced out. It watches the input ahead, so that a new burst gets one before its
/// first symbol.
class ROBUST_API blind_schedule
{
public:
    /// How far ahead observe() is shown the input, in symbols.
    static constexpr index look_ahead = 192;

    bool due() const { return d_wait == 0; }

    /// Call for each block below lock, with as many symbols from `look_ahead` on.
    void observe(const symbol_run& ahead);
    /// Gives new taps so many symbols to lock, and more if the last ones did not.
    void wait(index symbols);

private:
    void expect_burst(index symbols);

    index d_wait = 0;
    int d_failures = 0;
    float d_lowest_power = std::numeric_limits<float>::infinity();
    float d_kurtosis = 2;
    bool d_was_gaussian = true;
};

} // namespace gr::robust::dsp
