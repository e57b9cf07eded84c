// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/checks.h"

#include <gnuradio/digital/constellation.h>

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

} // namespace gr::robust
