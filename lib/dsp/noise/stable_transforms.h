// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/simd/planar.h"

#include <cstdint>

// Random words to alpha-stable variates, by Chambers, Mallows and Stuck (1976).
// Magnitudes are built as logarithms, so that nothing overflows, and saturate at 1e36.

namespace gr::robust::dsp {

/// The transforms work on this many variates at a time.
constexpr index stable_batch = 256;

/// Each transform reads this many random words.
constexpr index stable_batch_words = 3 * stable_batch;

/// Real variates of SciPy's levy_stable in the S1 parameterization.
void real_stable(
    const std::uint32_t* words, double alpha, double beta, double scale, float* out);

/// ln sqrt(A), for positive stable A with E exp(-s A) = exp(-s^(alpha / 2)).
void log_mixing_amplitude(const std::uint32_t* words, double alpha, float* out);

/// sqrt(A) times circular Gaussian noise of power 4 scale^2, which is isotropic stable.
void mixed_gaussian(const std::uint32_t* words,
                    const float* log_amplitude,
                    double scale,
                    complex* out);

} // namespace gr::robust::dsp
