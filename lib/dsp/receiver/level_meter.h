// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/receiver/delay_line.h"

#include <array>

namespace gr::robust::dsp {

/// The input's level: the upper quartile of its power, which impulses do not move. (The
/// median would flip between the two powers of a constellation such as 4-PAM.)
class level_meter
{
public:
    /// The level is read once in this many symbols.
    static constexpr index chunk_symbols = 64;

    explicit level_meter(index sps);

    void restart();

    /// Reads the chunks that are complete. Call it after every append to the line.
    void update(const delay_line& line);

    /// around() needs the input up to here, for a span that ends at `end`.
    position horizon(position end) const { return (chunk_of(end) + 2) * d_chunk; }

    /// The highest level in and next to a span, so that a burst's edges count as signal.
    float around(position begin, position end) const;

    /// The level of one chunk alone.
    float read_chunk(const_planar samples);

private:
    static constexpr index picks = 32;
    /// More chunks than any delay line holds.
    static constexpr index kept_chunks = 512;

    position chunk_of(position where) const
    {
        return std::max<position>(where, 0) / d_chunk;
    }

    index d_chunk;
    std::array<index, picks> d_offsets{};
    float_buffer d_powers{ picks };
    std::array<float, kept_chunks> d_levels{};
    position d_chunks_read = 0;
    float d_level = 0;
};

} // namespace gr::robust::dsp
