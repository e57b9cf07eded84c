// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/simd/planar.h"

namespace gr::robust::dsp {

/// Finds the carrier offset at which the input correlates best with a training sequence.
class offset_search
{
public:
    /// In cycles a symbol, to either side of the centre.
    static constexpr float max_offset = 0.025f;

    /// It looks for paths up to `reach` samples from the marked one.
    offset_search(index sps, index reach, index capacity);

    /// `samples` points at the first symbol's own, and is clipped at `limit`.
    float find(
        const_planar samples, float limit, const_planar known, index count, float centre);

private:
    index d_sps;
    index d_reach;
    planar_buffer d_turned;
    planar_buffer d_paths;
};

} // namespace gr::robust::dsp
