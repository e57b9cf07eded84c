// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/estimation/error_weight.h"
#include "dsp/estimation/recursive_solver.h"

namespace gr::robust::dsp {

/// Updates the taps of an equalizer that is not ours, which shows only each symbol's
/// regressor, oldest first, and its error.
class tap_follower
{
public:
    struct settings {
        criterion cost;
        double forgetting_factor;
        float kernel_width;
        float symbol_power;
    };

    tap_follower(index size, const settings& chosen);

    index size() const { return d_taps.size(); }
    /// `missed` is for a training symbol that a decision would have got wrong.
    void update(complex* taps, const complex* regressor, complex error, bool missed);

private:
    static constexpr index recent_errors = 31;

    float observe(float error_power, bool missed);

    settings d_settings;
    recursive_solver d_solver;
    Eigen::VectorXcd d_taps;
    Eigen::VectorXcd d_conjugate_input;
    float_buffer d_errors{ recent_errors };
    index d_settling; // symbols that a new start is still given
    index d_next_error = 0;
    float d_share_missed = 0;
    float d_best_median = 1e30f; // since the last restart
};

} // namespace gr::robust::dsp
