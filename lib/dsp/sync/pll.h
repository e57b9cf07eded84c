// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/receiver/slicer.h"
#include "dsp/sync/carrier.h"

#include <vector>

namespace gr::robust::dsp {

/// One pass of a third-order PLL over a block whose samples the NCO has already turned.
/// It finds the phase that is left, in turns, and changes no state but its own.
///
/// It updates once for each group of symbols. On a still link the block is one group,
/// and nothing waits for the loop.
class ROBUST_API pll
{
public:
    struct tuning {
        float bandwidth = 0; ///< as GNU Radio's control loop has it, in radians a symbol
        index interval = 1;  ///< symbols in a group
        float outlier = 1;   ///< the |e|^2 at which a symbol counts half
        float rate = 0;      ///< of the frequency, in cycles a symbol squared
        float symbol_power = 1; ///< which is not 1 in unscrambled data
    };

    struct group {
        index symbols;
        float phase; ///< that was taken off its middle
        float error; ///< by which its symbols were still ahead
    };

    /// For blocks of up to so many symbols and samples.
    pll(index symbols, index samples);

    void start(const tuning& chosen);
    /// About the angle by which a sample is ahead of what it should be.
    float lead_of(complex sample, complex expected) const
    {
        return (sample * std::conj(expected)).imag() * d_tuning.outlier /
               (d_tuning.outlier + power_of(sample - expected)) / d_tuning.symbol_power;
    }
    /// Ends a group, whose symbols led their decisions by `radians` on average.
    void update(float radians, index symbols)
    {
        const auto count = static_cast<float>(symbols);
        const float error = std::clamp(radians, -1.0f, 1.0f) * (1 / two_pi);
        d_groups[d_num_groups++] = { symbols,
                                     d_phase + d_frequency * (count - 1) / 2,
                                     error };
        d_phase += count * (d_frequency + d_gains.phase * error);
        d_frequency += count * (d_rate + d_gains.frequency * error);
        d_rate += count * d_gains.rate * error;
    }

    /// Runs the loop over a filter's outputs, and decides them as a DFE would unless they
    /// are `known`. Earlier decisions stand before `decisions`.
    void track(const symbol_alphabet& alphabet,
               const_planar forward,
               index count,
               const feedback_filter& feedback,
               bool known,
               planar decisions);

    /// Turns samples back by the phase as seen from both sides, which halves its error.
    /// The first symbol's own is samples[own].
    void derotate(planar samples, index count, index own, index sps);
    /// The factor by which the errors then understate the noise, of which the phase has
    /// taken up a part.
    float optimism() const { return 1 + 0.75f * d_gains.phase; }

    const tuning& tuned() const { return d_tuning; }
    /// The share of a group's error that moves the phase.
    float phase_gain() const
    {
        return d_gains.phase * static_cast<float>(d_tuning.interval);
    }
    /// At the next symbol.
    float phase() const { return d_phase; }
    float frequency() const { return d_frequency; }
    float rate() const { return d_rate; }
    const group* begin() const { return d_groups.data(); }
    const group* end() const { return d_groups.data() + d_num_groups; }

private:
    /// For each symbol of a group.
    struct gains {
        float phase;
        float frequency;
        float rate;
    };

    tuning d_tuning;
    gains d_gains{};
    float d_phase = 0;
    float d_frequency = 0;
    float d_rate = 0;
    std::vector<group> d_groups;
    index d_num_groups = 0;
    float_buffer d_smoothed;
    float_buffer d_sample_phases;
};

} // namespace gr::robust::dsp
