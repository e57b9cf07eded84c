// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/sync/timing.h"

#include <gnuradio/robust/api.h>

#include <optional>

namespace gr::robust::dsp {

/// What a block of symbols shows of the timing, in samples.
struct timing_error {
    float late = 0;          ///< by how much the grid follows the symbols
    float variance = 0;      ///< that one symbol alone would give `late`
    float centroid = 0;      ///< of the taps, which move as they take up a timing error
    float transitions = 1;   ///< over those in random symbols; `late` shrinks with it
    float decision_gain = 1; ///< and so it does with this: see slicer::decision_gain()
};

/// Sums over taps w that lie a sample apart, oldest first, and the gradient on them.
struct tap_slope {
    ROBUST_API tap_slope(const_planar taps, const_planar gradient, index count);

    float projection = 0; ///< Re(conj(w') gradient)
    float energy = 0;     ///< |w'|^2
    float centroid = 0;   ///< of |w|^2
};

/// The mean of |s[t + 1] - s[t]|^2 / 2, which is 1 for random symbols and 0 for a run.
float transitions(const_planar symbols, index count);

/// The mean |dy/dn|^2 of unit-power symbols y at `sps`: a flat band gives pi^2 / 3 a
/// symbol.
inline float slope_power(index sps) { return 3.29f / static_cast<float>(sps * sps); }

/// The timing loop: second order, on a decision-directed error.
///
/// Adaptive taps take up a timing error too, until they run out of span. The loop allows
/// for that, and steers them back to where they began. It leaves the grid alone until
/// the clock is seen to drift, since resampling spreads impulses.
class ROBUST_API symbol_clock
{
public:
    explicit symbol_clock(index sps) : d_sps(static_cast<float>(sps)) {}

    /// For new taps.
    void restart();
    /// Returns the corrected timing. `memory` is the taps', in symbols.
    timing update(timing now, timing_error error, index count, float memory);

    /// Symbols that showed nothing of the timing.
    void skip(index count)
    {
        d_skipped = std::min(d_skipped + static_cast<float>(count), 1e5f);
    }

    /// The most symbols between updates at which the loop is stable.
    index longest_block(const timing& now) const;

private:
    bool shows_drift(const timing_error& error, float walk, float symbols);
    float time_constant() const;

    float d_sps;
    std::optional<float> d_first_centroid;
    float d_mean_late = 0;
    float d_taken_up = 0; // the timing error that the taps have absorbed
    float d_age = 0;      // symbols since the taps were new
    float d_skipped = 0;  // in that time
};

} // namespace gr::robust::dsp
