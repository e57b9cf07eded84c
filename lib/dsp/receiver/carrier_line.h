// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/receiver/carrier.h"
#include "dsp/receiver/slicer.h"

namespace gr::robust::dsp {

/// Finds the carrier of unknown symbols. Multiplying their angles by the order of the
/// constellation's symmetry leaves a spectral line.
class carrier_line
{
public:
    carrier_line(const symbol_alphabet& alphabet, index capacity);

    /// The phase is known only to 1 / order() of a turn.
    int order() const { return d_order; }

    /// The carrier at the first of these symbols, which have unit power.
    carrier find(const_planar symbols, index count, float max_offset);

private:
    complex line_at(float frequency, index count);

    int d_order = 1;
    complex d_expected; // the line of the constellation itself
    float d_peak_power = 0;
    planar_buffer d_raised;
    planar_buffer d_turned;
    planar_buffer d_ones;
};

} // namespace gr::robust::dsp
