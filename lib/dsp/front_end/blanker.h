// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/front_end/background_level.h"
#include "dsp/front_end/limiter_tuner.h"
#include "dsp/receiver/sample_source.h"

#include <array>

namespace gr::robust::dsp {

/// Tames impulses at the full sample rate, before any filter has spread them.
///
/// The threshold follows the level, looking ahead so that a burst's start is spared. How
/// far above the level it lies is learnt, so a clean input passes untouched. Samples with
/// no imaginary part are taken as a real signal.
class ROBUST_API blanker
{
public:
    static constexpr index block_samples = background_level::chunk_samples;

    /// Pulses last up to `max_length` samples.
    explicit blanker(index max_length = default_max_pulse_length);

    sample_source& input() { return d_stream; }
    void begin_stream();
    index latency() const { return d_stream.latency(); }

    /// The next block. The count is 0 if more input is needed, or none is left.
    symbol_span next();
    const complex* samples() const { return d_samples.data(); }

    /// Of about the last 16,000 samples.
    float share_hit() const { return d_share_hit; }

    /// A multiple of the upper-quartile magnitude, or 0 to have it learnt.
    double threshold() const { return d_threshold; }
    void set_threshold(double threshold);

    blanker_mode mode = blanker_mode::taper;

private:
    limiter choose_limiter(const_planar samples, index count);

    background_level d_level;
    sample_source d_stream;
    position d_level_read = 0;
    /// One for each 6 dB of level, since bursts and the gaps between them need different
    /// limiters. Levels 96 dB apart share one.
    std::array<limiter_tuner, 16> d_tuners{};
    double d_threshold = 0;
    float d_seen = 0;
    float d_share_hit = 0;
    std::array<complex, block_samples> d_samples{};
};

} // namespace gr::robust::dsp
