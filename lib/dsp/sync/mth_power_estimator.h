// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/receiver/slicer.h"
#include "dsp/simd/kernels.h"
#include "dsp/sync/carrier.h"

namespace gr::robust::dsp {

/// Finds the carrier of unknown symbols. Multiplying their angles by the order M of the
/// constellation's symmetry leaves a spectral line.
class ROBUST_API mth_power_estimator
{
public:
    mth_power_estimator(const symbol_alphabet& alphabet, index capacity);

    /// The phase is known only to 1 / M of a turn, and the frequency to 1 / M of a cycle.
    int order() const { return d_order; }

    /// One symbol's share of the line, and the line of the constellation itself.
    complex raised(complex symbol) const;
    complex expected() const { return d_expected; }

    /// The carrier at the first of these symbols, which have unit power.
    carrier find(const_planar symbols, index count, float max_offset);

private:
    float strongest_line(index count, const frequency_grid& grid);

    int d_order = 1;
    complex d_expected; // the line of the constellation itself
    float d_peak_power = 0;
    planar_buffer d_raised;
    planar_buffer d_turned;
    float_buffer d_powers;
};

} // namespace gr::robust::dsp
