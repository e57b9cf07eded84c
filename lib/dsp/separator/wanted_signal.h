// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/fourier.h"
#include "dsp/separator/settings.h"
#include "dsp/separator/solution.h"

namespace gr::robust::dsp {

/// Picks out the source that the user wants, by its band or by its preamble.
class wanted_signal
{
public:
    wanted_signal(const source_hints& hints, index inputs, index capacity);

    bool given() const { return !d_band.empty() || d_preamble_length > 0; }

    /// A band shows in any block, but a preamble may be yet to come.
    bool needs_every_block() const { return d_preamble_length > 0; }

    /// The wanted source's row, or 0. If the block `continues` the last one that was
    /// searched, a preamble may begin in that.
    index find(const solution& result, bool continues);

private:
    float band_score(const row_set& rows, index i);
    float preamble_score(const row_set& rows, index i, bool continues);

    std::vector<double> d_band;
    fourier d_fourier;
    std::vector<complex> d_spectrum;

    index d_preamble_length;
    planar_buffer d_preamble; // conjugated, each piece at unit energy
    planar_buffer d_tails;    // of each row's last block
    planar_buffer d_joined;
    planar_buffer d_correlation;
    float_buffer d_explained;
};

} // namespace gr::robust::dsp
