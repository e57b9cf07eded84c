// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/demodulator/carrier_recovery.h"
#include "dsp/demodulator/symbol_stage.h"
#include "dsp/demodulator/window_fit.h"
#include "dsp/simd/polyphase.h"

namespace gr::robust::dsp {

/// A blind linear equalizer that fits its taps to the decisions on both sides of each
/// block. It has nothing to converge, so it is as good on a burst's first symbols as on
/// its last.
class smoothing_equalizer final : public symbol_stage
{
public:
    /// Baseband levels have no `carrier`.
    smoothing_equalizer(clock_recovery& clock,
                        carrier_recovery* carrier,
                        const slicer& points,
                        index num_taps);

    receiver_status status() const override { return d_status; }
    index latency() const override { return (reach + 1) * block_symbols + d_num_taps; }

private:
    static constexpr index block_symbols = window_fit::block_symbols;
    /// Blocks to either side.
    static constexpr index reach = 6;

    struct block_quality {
        float level = 0;
        float error = 1; ///< the mean |e|^2, with outliers limited
    };

    /// One filter's result on a block.
    struct trial {
        planar_buffer symbols{
            block_symbols
        }; ///< with the block's own gain and mean removed
        planar_buffer decisions{ block_symbols };
        float_buffer errors{ block_symbols }; ///< |e|^2
        float error = 1;
        float mean = 0;
    };

    bool step() override;
    const_planar samples_of(position number) const;
    void load(position number);
    void judge(const_planar taps, trial& result);
    void decide(trial& result) const;
    void refine(trial& result) const;
    void observe(position number);
    void fit(position number);
    bool is_locked(position number) const;
    void report(position number);

    clock_recovery& d_clock;
    carrier_recovery* d_carrier;
    stage& d_input;
    const slicer& d_points;
    index d_num_taps;
    window_fit::domain d_domain;
    float d_lock_error;
    window_fit d_fit;
    polyphase d_samples;
    planar_buffer d_taps;
    planar_buffer d_transparent;
    float_buffer d_gains{ block_symbols };
    /// From 0 to 1: how far each symbol belongs to the strongest burst in its block.
    float_buffer d_presence{ block_symbols };
    float d_level = 0;
    float_buffer d_weights{ block_symbols };
    trial d_fitted;
    trial d_plain;
    history<block_quality, 16> d_quality;
    position d_observed = 0;
    bool d_was_tone = false;
    float d_mean_error = 1;
    receiver_status d_status;
};

} // namespace gr::robust::dsp
