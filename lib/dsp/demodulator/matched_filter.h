// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/demodulator/band_finder.h"

namespace gr::robust::dsp {

/// The receive filter, at working_sps and with no delay. It is the filter that moves to
/// the signal's band, and not the signal, so the carrier keeps its phase through a move.
class matched_filter final : public stage
{
public:
    matched_filter(stage& input, const waveform& signal);

    /// Of the band around a sample that has been made, in cycles a symbol.
    band_finder::estimate centre(position sample) const
    {
        return d_centres[sample / band_finder::hop];
    }
    /// In symbols.
    double latency() const;

private:
    static constexpr index block_samples = 128;

    bool step() override;
    void tune(float centre);
    index half_length() const { return static_cast<index>(d_pulse.size()) / 2; }

    stage& d_input;
    std::vector<float> d_pulse;
    band_finder d_finder;
    history<band_finder::estimate, 32> d_centres;
    float d_tuned = 0;
    planar_buffer d_taps;
};

} // namespace gr::robust::dsp
