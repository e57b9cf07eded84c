// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/demodulator/clock_recovery.h"
#include "dsp/sync/mth_power_estimator.h"

namespace gr::robust::dsp {

/// The symbols raised to the power M of their symmetry, and the frequency of the line
/// that this leaves. The band's centre says which of the M carriers with that line it is.
class carrier_line final : public stage
{
public:
    static constexpr index hop = 64;
    static constexpr index frame_symbols = 256;
    static constexpr index lag = 2;

    struct estimate {
        float frequency = 0; ///< of the carrier with the twist, in cycles a symbol
        float snr = 0;       ///< of the line, in one symbol
        bool is_significant = false;
    };

    /// `input` is the clock's samples, or a filtered copy.
    carrier_line(stage& input,
                 const clock_recovery& clock,
                 const waveform& signal,
                 const slicer& points);

    int order() const { return d_estimator.order(); }
    /// The line's angle when the carrier's phase is 0, in turns.
    double phase() const { return std::arg(d_estimator.expected()) / two_pi; }

    /// Completes the estimates before this hop. Returns false if that needs more input.
    bool track_to(position wanted);
    const estimate& operator[](position number) const { return d_estimates[number]; }
    /// Of the band in a hop that has an estimate, with the twist.
    float centre_of(position number) const;

private:
    static constexpr index num_bins = 2 * frame_symbols;
    using periodogram = std::array<float, num_bins>;

    bool step() override;
    void measure(position number);
    void decide(position number, index bin);

    stage& d_input;
    const clock_recovery& d_clock;
    mth_power_estimator d_estimator;
    float d_peak_power;
    float d_twist;
    float d_search; // to either side of the band's centre, in cycles a symbol
    spectrum d_spectrum{ frame_symbols };
    line_tracker d_tracker;
    history<periodogram, 4> d_nats;
    history<estimate, 32> d_estimates;
    position d_measured = 0;
};

} // namespace gr::robust::dsp
