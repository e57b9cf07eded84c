// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

namespace gr::robust {

//! What happens to a sample x above the threshold T.
enum class blanker_mode {
    taper, //!< x (T / |x|)^n, with n = 2, or 4 or 8 if T is learnt and they do better
    clip,  //!< x T / |x|
    blank, //!< 0
};

//! In samples. It is shorter than the bursts of most links.
constexpr int default_max_pulse_length = 128;

} // namespace gr::robust
