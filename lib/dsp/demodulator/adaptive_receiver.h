// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/demodulator/carrier_recovery.h"
#include "dsp/demodulator/symbol_stage.h"
#include "dsp/front_end/preamble_search.h"
#include "dsp/receiver/receiver.h"

namespace gr::robust::dsp {

class detector;

/// One of the equalizers or the sequence detector, as a stage. With a training sequence
/// it finds the preambles, and tunes to each. Without one it starts blind.
class adaptive_receiver final : public symbol_stage
{
public:
    /// Where its samples come from.
    struct source {
        stage& samples;
        index sps;
        /// Those that have been at work on the samples, if any.
        const clock_recovery* clock = nullptr;
        const carrier_recovery* carrier = nullptr;
    };

    adaptive_receiver(const source& input,
                      const waveform& signal,
                      const std::vector<int>& labels,
                      const std::vector<complex>& training_sequence,
                      const demodulator_options& options);

    receiver_status status() const override;
    index latency() const override;

    /// The detector makes its own soft bits.
    bool has_soft_bits() const { return !d_soft_bits.empty(); }
    const float* soft_bits(position symbol) const;

private:
    static constexpr index block_samples = 256;

    struct nco {
        double phase = 0;    ///< in turns
        float frequency = 0; ///< in cycles a symbol
    };

    struct preamble {
        preamble_search::detection found;
        float tuned; ///< the NCO's frequency from there on
    };

    bool step() override;
    bool feed();
    float search_centre(position sample) const;
    void hand_over(sample_source& to, index count, nco& turning);
    void pass_on(index count);
    void take(const symbol_span& span);

    source d_input;
    std::shared_ptr<receiver> d_receiver;
    detector* d_detector = nullptr;
    std::optional<preamble_search> d_search;
    boost::circular_buffer<preamble> d_found{ kept_symbols };
    std::vector<float> d_soft_bits;
    planar_buffer d_turned{ block_samples };
    std::array<complex, block_samples> d_samples{};
    float d_clean_db;
    bool d_searches_near_band;
    nco d_search_nco;
    nco d_nco;
    position d_clock_lasts = 0;
    bool d_locked = false;
    float d_tuned = 0; // the NCO's frequency for the last symbols
    float d_rate = 0;  // and what the clock had taken off their period
};

} // namespace gr::robust::dsp
