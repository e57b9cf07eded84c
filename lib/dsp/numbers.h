// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <complex>

namespace gr::robust::dsp {

using complex = std::complex<float>;

constexpr double pi = 3.14159265358979323846;
constexpr float two_pi = 2 * pi;

/// The median of |n|^2 over its mean, for circular Gaussian noise: ln 2.
constexpr float median_to_mean = 0.693147f;

/// |z|^2. (std::norm takes a square root on the way.)
inline float power_of(complex z) { return z.real() * z.real() + z.imag() * z.imag(); }

} // namespace gr::robust::dsp
