// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/separator/row_set.h"

namespace gr::robust::dsp {

/// What two rows x and y have in common, at unit power. All are 0 for independent rows,
/// and Gaussian noise adds nothing to any but the first.
struct cross_cumulants {
    float correlation = 0; ///< |E x y*|^2
    float forward = 0;     ///< |cum(x, x*, x, y*)|^2
    float backward = 0;    ///< |cum(y, y*, x, y*)|^2
    float envelope = 0;    ///< cum(x, x*, y, y*)
    complex twist;         ///< cum(x, y*, x, y*)
};

cross_cumulants cross_cumulants_of(const row_set& rows, index i, index j);

} // namespace gr::robust::dsp
