// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/simd/planar.h"

#include <cstdint>

namespace gr::robust::dsp {

/// A count of samples since the stream began.
using position = std::int64_t;

/// The input samples that a receiver still needs, all of them safe to compute with.
class delay_line
{
public:
    /// Readers may look `history` samples back and `look_ahead` samples on.
    delay_line(index history, index look_ahead);

    /// Starts a new stream, with zeros before position 0.
    void restart();

    /// Stores as many samples as fit, and returns how many. Readers are at `reading`.
    index append(const complex* samples, index count, position reading);
    void append_silence(position until, position reading);

    const_planar at(position where) const { return d_samples + (where - d_begin); }
    position end() const { return d_end; }
    index capacity() const { return d_capacity; }
    std::uint64_t bad_samples() const { return d_bad_samples; }

private:
    index make_room(index wanted, position reading);

    index d_history;
    index d_capacity;
    planar_buffer d_samples;
    position d_begin = 0;
    position d_end = 0;
    std::uint64_t d_bad_samples = 0;
};

} // namespace gr::robust::dsp
