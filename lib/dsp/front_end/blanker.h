// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/receiver/sample_source.h"

#include <gnuradio/robust/blanker_mode.h>

#include <array>

namespace gr::robust::dsp {

/// Tames impulses at the full sample rate, before any filter has spread them.
///
/// The threshold follows the level, looking ahead so that a burst's start is spared. How
/// far above the level it lies follows the rate of impulses, so a clean input passes
/// untouched.
class ROBUST_API blanker
{
public:
    static constexpr index block_samples = level_meter::chunk_symbols;

    sample_source& input() { return d_stream; }
    void begin_stream() { d_stream.restart(); }
    index latency() const { return d_stream.latency(); }

    /// The next block. The count is 0 if more input is needed, or none is left.
    symbol_span next();
    const complex* samples() const { return d_samples.data(); }

    /// Of about the last 16,000 samples.
    float share_hit() const { return d_share_hit; }

    blanker_mode mode = blanker_mode::taper;

private:
    static constexpr float memory = 16384;
    /// One for each exponent of a float.
    static constexpr int octaves = 256;

    float threshold(float level) const;
    void count_impulses(const_planar samples, index count, float level);

    sample_source d_stream{ 1, 0, block_samples };
    /// Impulses at or above each octave of power. Counting by absolute power lets the
    /// gaps between bursts say how many impulses will stand out of a burst.
    std::array<float, octaves> d_impulses{};
    float d_seen = 0;
    float d_share_hit = 0;
    std::array<complex, block_samples> d_samples{};
};

} // namespace gr::robust::dsp
