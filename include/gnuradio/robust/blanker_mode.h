// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

namespace gr::robust {

//! What happens to a sample x above the threshold T.
enum class blanker_mode {
    taper, //!< x T^2 / |x|^2: the larger it is, the less is left
    clip,  //!< x T / |x|
    blank, //!< 0, from 3 dB above the others' threshold
};

} // namespace gr::robust
