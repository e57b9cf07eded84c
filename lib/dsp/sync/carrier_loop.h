// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/sync/pll.h"

#include <array>

namespace gr::robust::dsp {

/// Follows the carrier's phase, frequency and rate from block to block, and chooses the
/// PLL's bandwidth: as narrow as the carrier's own wander allows.
///
/// A "noise" here is the link's mean |e|^2, on a constellation of unit power.
class ROBUST_API carrier_loop
{
public:
    /// In radians a symbol, as for the stock Costas loop.
    static constexpr float widest = 0.2f;

    explicit carrier_loop(const slicer& points);

    /// 0 is automatic.
    void set_bandwidth(float bandwidth) { d_fixed_bandwidth = bandwidth; }
    bool is_automatic() const { return d_fixed_bandwidth == 0; }
    float bandwidth() const { return is_automatic() ? d_bandwidth : d_fixed_bandwidth; }

    const carrier& nco() const { return d_nco; }
    /// The frequency when there last was a signal.
    float trusted_frequency() const { return d_trusted_frequency; }

    /// Takes a carrier that was found anew. On the `same_link` the wander is as before.
    void restart(const carrier& found, bool same_link);
    /// Takes a correction that leaves the rest as it is.
    void set_nco(const carrier& nco) { d_nco = d_applied = nco; }

    void widen(float bandwidth) { d_bandwidth = std::max(d_bandwidth, bandwidth); }
    /// Holds the phase where it is.
    void stop();

    /// Blocks up to this long are one group of the PLL, unless all would be more.
    index longest_block() const;
    /// For the next block.
    pll::tuning tuning(index count, float noise) const;
    /// To try if the carrier seems lost: a little wider, and the widest that does not
    /// slip.
    std::array<pll::tuning, 2> wider_tunings(float noise) const;
    /// For a fit to a long run, which no retry would mend.
    pll::tuning fitting_tuning(float noise) const;
    /// The carrier as the last block had it, taken on to the next symbol.
    const carrier& as_applied() const { return d_applied; }

    /// What a block was like.
    struct conditions {
        index count;
        float noise;
        float phase_variance; ///< that one symbol alone would give its angle
        float symbol_power;
        bool signal;    ///< if not, it may have been noise
        bool decidable; ///< decisions on this link show its phase
    };

    /// Ends a block that `pass` has followed.
    void follow(const pll& pass, const conditions& block);
    /// Ends a block that showed nothing.
    void coast(index count);

private:
    pll::tuning tuning_at(float bandwidth, float noise) const;
    float widest_at(float noise) const;
    void adapt_bandwidth(const pll& pass, const conditions& block);

    const slicer& d_points;
    float d_phase_margin; // radians by which an outer point may turn
    float d_fixed_bandwidth = 0;
    float d_bandwidth = 0;
    bool d_is_marginal = false;
    float d_past_errors = 0;
    float d_symbol_power = 1;

    carrier d_nco;
    float d_rate = 0;
    carrier d_applied;
    float d_frequency_before = 0; // the last block
    float d_trusted_frequency = 0;
};

} // namespace gr::robust::dsp
