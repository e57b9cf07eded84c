// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <algorithm>
#include <cmath>

namespace gr::robust::dsp {

/// The noise's share of a burst's power, as far as a preamble's SNR can be believed.
inline float noise_share_at(double snr_db)
{
    return static_cast<float>(1 /
                              (1 + std::pow(10, std::clamp(snr_db, -10.0, 20.0) / 10)));
}

} // namespace gr::robust::dsp
