// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/estimation/adaptive_filter.h"
#include "dsp/receiver/link.h"

#include <vector>

namespace gr::robust::dsp {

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
struct equalizer_options : receiver_options {
    bool clip_impulses = true;
    int decision_delay = -1;
    double kernel_width = 0;
    double step_size = 0;
    double forgetting_factor = 0;

    bool textbook() const { return step_size > 0 || forgetting_factor > 0; }
};

} // namespace gr::robust::dsp
