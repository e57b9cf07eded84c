// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/receiver/slicer.h"

#include <optional>

namespace gr::robust::dsp {

/// Which of the coming symbols are known.
class ROBUST_API symbol_schedule
{
public:
    /// Checks the training sequence, and brings it to the slicer's unit power.
    symbol_schedule(const std::vector<complex>& training_sequence,
                    const slicer& points,
                    index fewest);

    index length() const { return d_length; }
    const_planar sequence() const { return d_sequence; }
    /// True if the sequence opens with a pattern that shows gain and phase, but no
    /// echoes.
    bool is_plain() const { return d_is_plain; }

    /// The next symbol is the sequence's first.
    void start() { d_left = d_length; }
    void cancel() { d_left = 0; }
    void advance(index count) { d_left = std::max<index>(d_left - count, 0); }

    /// Known symbols from the next one on.
    index left() const { return d_left; }
    std::optional<const_planar> known() const
    {
        return d_left > 0 ? std::optional(d_sequence + (d_length - d_left))
                          : std::nullopt;
    }
    /// True if the next symbol is one of those by which the sequence was found plain.
    bool in_plain_part() const
    {
        return d_is_plain && d_left > 0 && d_length - d_left < opening;
    }

private:
    /// As many as a fit uses.
    static constexpr index opening = 128;

    index d_length;
    planar_buffer d_sequence;
    bool d_is_plain = false;
    index d_left = 0;
};

} // namespace gr::robust::dsp
