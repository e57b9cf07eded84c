// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/simd/planar.h"

#include <gnuradio/robust/api.h>

#include <complex>

namespace gr::robust::dsp {

/// The length of the boundary of the points' convex hull. It sorts the points, and needs
/// room for count + 1 more in `scratch`.
ROBUST_API double
hull_perimeter(std::complex<double>* points, index count, std::complex<double>* scratch);

} // namespace gr::robust::dsp
