// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/noise/student_law.h"
#include "dsp/receiver/slicer.h"
#include "dsp/soft/soft_bits.h"

#include <gnuradio/robust/api.h>

#include <cstdint>

namespace gr::robust::dsp {

/// Soft bits for equalized symbols under Student noise. It learns the noise's scale and
/// tails, and the equalizer's gain bias, by expectation and maximisation.
class ROBUST_API demapper
{
public:
    demapper(const std::vector<complex>& points, const std::vector<int>& labels);

    index bits() const { return d_labels.bits(); }

    /// Writes count times bits() values. They do not depend on how calls cut the stream.
    void demap(const complex* symbols, index count, float* soft_bits);

    void reset();

    /// At the constellation's own scale.
    float noise_scale() const
    {
        return d_law.scale * d_slicer.scale() * d_slicer.scale();
    }
    float freedom() const { return d_law.freedom; }

private:
    /// Symbols between updates.
    static constexpr index interval = 256;

    void write_costs(const_planar symbols);
    bool holds_symbols(const_planar batch);
    void learn();

    slicer d_slicer;
    bit_labels d_labels;
    student_law d_law;
    float d_gain = 1;
    std::uint64_t d_updates = 0;
    planar_buffer d_recent{ interval };
    index d_filled = 0;
    float_buffer d_costs;
};

} // namespace gr::robust::dsp
