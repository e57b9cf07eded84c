// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/demodulator/matched_filter.h"

namespace gr::robust::dsp {

/// Measures the level of each cell of 16 nominal symbols, and its share of the spectral
/// line at the symbol rate. The line's angle is -2 pi times the symbols' place, in
/// symbols.
class clock_line
{
public:
    static constexpr index cell_symbols = 16;
    static constexpr index cell_samples = cell_symbols * working_sps;

    struct cell {
        float power = 0;
        float level = 0; ///< the power, smoothed within a burst but not across its edges
        complex line;    ///< relative to the level; noise gives it a variance of about 1
    };

    clock_line(matched_filter& input, const waveform& signal);

    /// Completes the cells before this one. Returns false if that needs more input.
    bool extend_to(position wanted);
    const cell& operator[](position number) const { return d_cells[number]; }

    /// In symbols.
    index latency() const
    {
        return (level_reach + 1) * cell_symbols + reach() / working_sps;
    }

private:
    static constexpr index level_reach = 6;

    /// Samples that a cell needs beyond its own.
    index reach() const { return d_staggered ? spectrum::size / 2 : 0; }
    void measure(position number);
    complex staggered_line(position number);
    void complete(position number);

    matched_filter& d_input;
    bool d_staggered;
    float d_search; // for twice the carrier, in cycles a symbol
    history<cell, 128> d_cells;
    position d_measured = 0;
    spectrum d_spectrum{ spectrum::size };
    planar_buffer d_squares{ spectrum::size };
};

} // namespace gr::robust::dsp
