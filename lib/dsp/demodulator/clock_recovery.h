// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/demodulator/clock_line.h"
#include "dsp/demodulator/line_tracker.h"
#include "dsp/simd/kernels.h"
#include "dsp/sync/resampler.h"

namespace gr::robust::dsp {

/// Finds the symbol clock from both sides of each symbol, and resamples to 2 samples a
/// symbol, of which the even ones are the symbols'. It needs no carrier.
class clock_recovery final : public stage
{
public:
    static constexpr index block_symbols = clock_line::cell_symbols;

    /// What is known of a block of symbols. Times are in nominal symbols.
    struct block {
        double time = 0; ///< of the first symbol
        double period = 1;
        float rate = 0;     ///< by how much the clock's period exceeds 1, with no jitter
        float level = 0;    ///< the signal's power; next to a burst, that burst's
        float presence = 0; ///< from 0 to 1: how far its own power is that level
        band_finder::estimate centre;
        bool has_clock = false;

        float gain() const { return level > least_power ? 1 / std::sqrt(level) : 0; }
    };

    /// Unless it finds the `phase`, it only takes a large error off the rate. A trained
    /// receiver finds the rest itself, even where the line is too weak to show.
    clock_recovery(matched_filter& input, const waveform& signal, bool phase);

    /// Of a symbol that has been made.
    const block& around(position symbol) const
    {
        return d_blocks[symbol >= 0 ? symbol / block_symbols : -1];
    }
    /// The block with the highest level among some symbols.
    const block& strongest(position first, index count) const
    {
        const block* found = &around(first);
        for (index t = block_symbols; t < count; t += block_symbols) {
            found = around(first + t).level > found->level ? &around(first + t) : found;
        }
        return *found;
    }
    double time_of(position symbol) const
    {
        return around(symbol).time +
               around(symbol).period * static_cast<double>(symbol % block_symbols);
    }

    /// In symbols.
    index latency() const
    {
        return 3 * block_symbols +
               (d_searches ? reach * block_symbols + d_line.latency() : 0);
    }

private:
    /// Cells to either side.
    static constexpr index reach = 32;
    static constexpr index window = 2 * reach + 1;

    bool step() override;
    float level_at(position cell) const;
    float weigh(position middle);
    void follow_rate(float level, float variance);
    double nearest_symbol(double time);
    double follow(double expected, block& made);

    matched_filter& d_input;
    bool d_finds_phase;
    bool d_searches;
    frequency_grid d_rates; // of the line, in cycles a cell
    clock_line d_line;
    line_tracker d_tracker;
    resampler d_resampler;
    history<block, 512> d_blocks; // A blind fit looks up to 4,096 symbols ahead.
    std::vector<float> d_window;
    planar_buffer d_weighted{ window };
    planar_buffer d_turned{ window };
    float_buffer d_nats{ window };
    planar_buffer d_resampled{ clock_line::cell_samples };

    index d_since_look = 0; // blocks since the rate was looked at
    float d_level_then = 0;
    double d_time = 0;     // of the next symbol
    float d_frequency = 0; // of the line, in cycles a cell
    float d_rate = 0;      // that is taken off
    float d_strength = 0;  // of the line, in nats
};

} // namespace gr::robust::dsp
