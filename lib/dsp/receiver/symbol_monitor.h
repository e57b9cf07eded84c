// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/receiver/periodicity.h"
#include "dsp/receiver/slicer.h"

namespace gr::robust::dsp {

/// The energy of the errors, away from the origin and along the circle.
struct scatter {
    float radial = 1e-20f;
    float tangential = 0;

    /// 1 for noise, and up to 2 if the phase is off.
    float tangential_share() const { return 2 * tangential / (radial + tangential); }
};

/// Looks at a receiver's soft symbols for what their error does not tell: whether they
/// repeat, and whether they scatter along the circle, as they do if the carrier is lost.
class ROBUST_API symbol_monitor
{
public:
    static constexpr index history_symbols = longest_period;

    symbol_monitor(const slicer& points, index capacity);

    /// Of the decisions on the newest symbols, which follow the history.
    pattern pattern_of(const_planar symbols, index count);
    /// No symbol adds more than `limit`.
    scatter scatter_of(const_planar symbols, index count, float limit);

    const_planar history() const { return d_history; }
    void remember(const_planar symbols, index count)
    {
        shift_in(symbols, count, d_history, history_symbols);
    }
    void forget() { d_history.clear(); }

private:
    const slicer& d_points;
    planar_buffer d_history{ history_symbols };
    planar_buffer d_decisions;
};

} // namespace gr::robust::dsp
