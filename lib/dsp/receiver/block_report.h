// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/receiver/periodicity.h"

namespace gr::robust::dsp {

/// What was measured on a block of symbols. Errors are |e|^2, on a constellation of unit
/// power.
struct block_report {
    // From the symbol estimator.
    index count = 0;
    float error = 0; ///< the median of the last 32
    /// If `error` comes from a search, the same of symbol-by-symbol decisions. Among many
    /// sequences, one fits even noise closely.
    float decision_error = 0;
    float error_energy = 0;   ///< the sum
    float input_power = 0;    ///< before the gain
    float symbol_power = 0;   ///< of the decisions
    complex gain_error;       ///< the input times 1 + this would fit the decisions best
    float phase_variance = 1; ///< that one symbol alone would give its angle
    bool turns_away = false;  ///< a few symbols in a row are turned to one side
    bool silent = false;
    bool self_driven = false; ///< a DFE's feedback alone makes the output
    bool diverged = false;

    // From the receiver.
    bool training = false;
    bool level_stepped = false;
    bool regained = false; ///< it has needed a new gain, so the level is not steady
    bool fading = false;
    bool unsupervised = false;
    float tangential_share = 1; ///< of the last 32, if their error is marginal or raised
    pattern symbols = pattern::random;
};

} // namespace gr::robust::dsp
