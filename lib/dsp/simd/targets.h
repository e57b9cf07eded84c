// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/robust/api.h>

#include <string>
#include <vector>

namespace gr::robust::dsp {

/// The instruction sets that this build and this CPU share, best first.
ROBUST_API std::vector<std::string> simd_targets();

/// Holds all kernels to one of simd_targets(). Call it while nothing runs.
ROBUST_API void select_simd_target(const std::string& name);

} // namespace gr::robust::dsp
