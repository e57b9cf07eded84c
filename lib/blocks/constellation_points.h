// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/checks.h"

#include <gnuradio/digital/constellation.h>

#include <algorithm>
#include <numeric>

namespace gr::robust {

inline std::vector<gr_complex> points_of(const digital::constellation_sptr& constellation)
{
    dsp::require(
        constellation != nullptr, "constellation", "a constellation object", "None");
    dsp::require(constellation->dimensionality() == 1,
                 "the constellation's dimensionality",
                 "1",
                 constellation->dimensionality());
    return constellation->points();
}

/// The value that each point stands for, as GNU Radio's own soft decoder has it.
inline std::vector<int> labels_of(const digital::constellation_sptr& constellation)
{
    std::vector<int> indices(constellation->arity());
    std::iota(indices.begin(), indices.end(), 0);
    if (!constellation->apply_pre_diff_code()) {
        return indices;
    }
    auto code = constellation->pre_diff_code();
    dsp::require(
        std::is_permutation(code.begin(), code.end(), indices.begin(), indices.end()),
        "the constellation's symbol map",
        "a permutation of the point indices",
        "this one");
    return code;
}

} // namespace gr::robust
