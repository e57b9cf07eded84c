// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/checks.h"
#include "dsp/simd/planar.h"

#include <vector>

namespace gr::robust::dsp {

/// The bits that each constellation point stands for, and the scale of soft bits.
class bit_labels
{
public:
    /// GNU Radio's decoders turn a soft bit x into the byte 48 x + 128, and 3.10.5's
    /// asynchronous one wraps around, so soft bits stop here.
    static constexpr float limit = 2.6f;
    /// A soft bit is this times ln(P(1) / P(0)).
    static constexpr float per_nat = 0.25f;

    /// `labels` holds each point's value, and is a permutation.
    explicit bit_labels(std::vector<int> labels) : d_labels(std::move(labels))
    {
        while (std::size_t{ 1 } << d_bits < d_labels.size()) {
            ++d_bits;
        }
    }

    /// False unless the number of points is a power of two.
    bool is_binary() const { return std::size_t{ 1 } << d_bits == d_labels.size(); }
    index bits() const { return d_bits; }

    /// Bit 0 is the most significant, which GNU Radio sends first.
    bool bit(index point, index which) const
    {
        return (d_labels[point] >> (d_bits - 1 - which) & 1) != 0;
    }

private:
    std::vector<int> d_labels;
    index d_bits = 0;
};

} // namespace gr::robust::dsp
