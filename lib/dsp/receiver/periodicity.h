// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/simd/planar.h"

#include <gnuradio/robust/api.h>

namespace gr::robust::dsp {

/// Whether symbols repeat. A filter cannot be learnt from those that do: they leave most
/// of the band empty, and least squares would forget the channel there.
enum class pattern {
    random,
    biased,   ///< mostly one symbol, as in a file of many zeros
    periodic, ///< an idle pattern or a plain preamble
    tone,     ///< one symbol, or any carrier
};

/// Symbols that must stand before those that classify() looks at.
constexpr index longest_period = 32;

/// Of `count` symbols with no mean. It looks at lags of 17 to 32 symbols, where every
/// short period shows and echoes no longer do.
ROBUST_API pattern classify(const_planar symbols, index count);

/// True if a training sequence repeats within 8 symbols, as 1010 does.
ROBUST_API bool is_plain(const_planar sequence, index count);

} // namespace gr::robust::dsp
