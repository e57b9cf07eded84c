// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/simd/planar.h"

#include <vector>

namespace gr::robust::dsp {

/// What is known of the sources. All of it is optional.
struct source_hints {
    std::vector<std::vector<complex>> constellations{};
    /// 0 if unknown, 1 for symbols, or 2 and up for root-raised-cosine pulses.
    double sps = 0;
    double rolloff = 0.35;
    index num_sources = 0; ///< 0 to count them
    /// The edges of the band of the source for output 0, in cycles a sample.
    std::vector<double> wanted_band{};
    /// Or samples that it sends, at the input's rate.
    std::vector<complex> wanted_preamble{};
};

} // namespace gr::robust::dsp
