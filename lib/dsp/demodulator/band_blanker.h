// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/front_end/blanker.h"
#include "dsp/simd/kernels.h"

namespace gr::robust::dsp {

/// The blanker, for a signal that fills only a part of the input's band.
///
/// Impulses that ring outside that part do less harm than their removal, which takes the
/// signal with it and spreads their energy. So it learns where the impulses lie, and
/// leaves those to the filter.
class band_blanker
{
public:
    band_blanker(double sps, double carrier);

    sample_source& input() { return d_blanker.input(); }
    index latency() const { return d_blanker.latency(); }

    /// The size of the next block: 0 if more input is needed, or none is left.
    index next();
    const_planar samples() const { return d_samples; }

private:
    float share_to_remove(index count);

    blanker d_blanker;
    frequency_grid d_band;
    planar_buffer d_samples{ blanker::block_samples };
    planar_buffer d_removed{ blanker::block_samples };
    float_buffer d_powers{ max_lanes };
    /// The impulses' density in the band, over their mean density. White ones have 1.
    float d_in_band = 1;
    float d_evidence = 0.2f; // in strong impulses
};

} // namespace gr::robust::dsp
