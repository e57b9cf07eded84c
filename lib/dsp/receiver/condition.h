// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/simd/planar.h"

namespace gr::robust::dsp {

/// What is done to the input before it is filtered.
struct conditioning {
    float limit; ///< the amplitude at which samples are clipped, before the gain
    float gain;
    float phase; ///< in turns, removed from the first sample
    float step;  ///< in turns a sample
};

struct conditioned_input {
    float power = 0; ///< mean, after the gain
    bool clipped = false;
};

/// Clips, scales and derotates. Zeros follow the output to the end of the vector.
conditioned_input
condition(const_planar in, index count, const conditioning& how, planar out);

/// Turns each sample back by its own phase, in turns.
void derotate(planar samples, index count, const float* phases);

} // namespace gr::robust::dsp
