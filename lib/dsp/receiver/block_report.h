// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/receiver/periodicity.h"

#include <optional>

namespace gr::robust::dsp {

/// The energy of the errors, away from the origin and along the circle.
struct scatter {
    float radial = 1e-20f;
    float tangential = 0;

    /// 1 for noise, and up to 2 if the phase is off.
    float tangential_share() const { return 2 * tangential / (radial + tangential); }
};

/// What was measured on a block of symbols. Errors are |e|^2, on a constellation of unit
/// power.
struct block_report {
    // From the symbol estimator.
    index count = 0;
    float error = 0;        ///< the median of the last 32
    float end_error = 0;    ///< the lower quartile of 8 at the end, or at a long one's middle
    float error_energy = 0; ///< the sum
    float input_power = 0;  ///< before the gain
    float symbol_power = 0; ///< of the decisions
    complex gain_error;     ///< the input times 1 + this would fit the decisions best
    float phase_variance = 1; ///< that one symbol alone would give its angle
    bool silent = false;
    bool self_driven = false; ///< a DFE's feedback alone makes the output
    bool diverged = false;

    // From the receiver.
    bool training = false;
    bool level_stepped = false;
    bool fading = false;
    bool unsupervised = false;
    std::optional<scatter> spread; ///< if it matters
    pattern symbols = pattern::random;
};

} // namespace gr::robust::dsp
