// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/detector/sequence_estimator.h"
#include "dsp/receiver/receiver.h"

namespace gr::robust::dsp {

struct detector_design {
    int sps;
    std::vector<complex> points;
    std::vector<int> labels;
    std::vector<complex> training_sequence;
};

/// What may change while it runs. include/gnuradio/robust/sequence_detector.h explains
/// each.
struct detector_options : receiver_options {
    int effort = 64;
};

/// The engine of the sequence detector: a receiver around a sequence_estimator, with the
/// options and results as users see them.
class ROBUST_API detector final : public receiver
{
public:
    detector(const detector_design& design, const detector_options& options);

    /// The last block's, bits() for each symbol.
    const float* soft_bits();
    index bits() const { return d_labels.is_binary() ? d_labels.bits() : 0; }

    /// From the constellation to the input, a sample apart, at the carrier's present
    /// phase.
    std::vector<complex> impulse_response() const;
    /// The index in that of the sample that a training tag marks.
    index cursor() const;
    /// With its scale at the input's level.
    noise_model noise() const;

    const detector_options& options() const { return d_options; }
    void set_options(const detector_options& options);

private:
    sequence_estimator& d_estimator;
    detector_options d_options;
    bit_labels d_labels;
    std::vector<float> d_soft_bits;
};

} // namespace gr::robust::dsp
