// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/front_end/phase_correlator.h"
#include "dsp/receiver/sample_source.h"

#include <vector>

namespace gr::robust::dsp {

/// Finds a preamble at any gain, through impulses, multipath and a carrier offset.
class ROBUST_API preamble_search
{
public:
    struct detection {
        position where = 0; ///< the first symbol's sample on the strongest path
        float score = 0;
        float frequency = 0; ///< in cycles a symbol
        float timing = 0;    ///< of the peak after `where`, in samples
        complex gain;        ///< of that path, at `where`
        float snr_db = 0;
    };

    preamble_search(const std::vector<complex>& preamble,
                    int sps,
                    double false_alarm_rate,
                    double max_offset);

    sample_source& input() { return d_stream; }
    void begin_stream();
    index latency() const { return d_stream.latency(); }

    /// The next block, unchanged but for bad samples. The count is 0 if more input is
    /// needed.
    symbol_span next();
    const complex* samples() const { return d_samples.data(); }
    /// Those in the last block.
    const std::vector<detection>& detections() const { return d_found; }

    double false_alarm_rate() const { return d_false_alarm_rate; }
    void set_false_alarm_rate(double rate);

private:
    static constexpr index block_samples = phase_correlator::block_lags;
    static constexpr index paths = phase_correlator::paths;

    struct peak {
        position where;
        float score;
        float frequency;
    };

    void scan_block();
    detection refine(const peak& found);
    float measure_snr(index first_lag, index num_paths);

    index d_sps;
    index d_length;
    phase_correlator d_correlator;
    index d_guard; // samples within which only the best peak counts
    index d_look_ahead;
    double d_false_alarm_rate = 0;
    float d_threshold = 0;
    sample_source d_stream;
    level_meter d_meter;
    planar_buffer d_preamble;
    planar_buffer d_matched; // conjugated, and of unit energy
    planar_buffer d_residual;
    planar_buffer d_sums;
    planar_buffer d_turned;

    position d_scanned = 0;
    std::optional<peak> d_candidate;
    boost::circular_buffer<detection> d_ahead;
    std::vector<detection> d_found;
    std::array<complex, block_samples> d_samples{};
};

} // namespace gr::robust::dsp
