// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/estimation/error_weight.h"

#include <vector>

namespace gr::robust::dsp {

/// The four algorithms differ in an error weight and in whether the step is
/// preconditioned.
struct algorithm {
    criterion cost;
    bool preconditioned;
};
constexpr algorithm mccc{ criterion::correntropy, true };
constexpr algorithm crls{ criterion::squared_error, true };
constexpr algorithm clms{ criterion::squared_error, false };
constexpr algorithm lad{ criterion::absolute_error, false };

/// What is fixed when an equalizer is made.
struct equalizer_design {
    static constexpr int max_taps = 256;
    static constexpr int max_feedback_taps = 64;
    static constexpr int max_sps = 8;

    dsp::algorithm algorithm;
    int num_taps;
    int num_feedback_taps;
    int sps;
    std::vector<complex> points;
    std::vector<complex> training_sequence;
};

/// What may change while it runs. include/gnuradio/robust/equalizer.h explains each.
struct equalizer_options {
    bool adapt_after_training = true;
    bool track_carrier = true;
    bool clip_impulses = true;
    int decision_delay = -1;
    double kernel_width = 0;
    double step_size = 0;
    double forgetting_factor = 0;

    bool textbook() const { return step_size > 0 || forgetting_factor > 0; }
};

} // namespace gr::robust::dsp
