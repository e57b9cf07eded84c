// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/receiver/level_meter.h"

#include "dsp/simd/kernels.h"

namespace gr::robust::dsp {

level_meter::level_meter(index sps) : d_chunk(chunk_symbols * sps)
{
    // Spread over the chunk, and over the sampling phases.
    const index spacing = d_chunk / picks;
    for (index i = 0; i < picks; ++i) {
        d_offsets[i] = i * spacing + i % spacing;
    }
}

void level_meter::restart()
{
    d_chunks_read = 0;
    d_level = 0;
}

void level_meter::update(const delay_line& line)
{
    for (; (d_chunks_read + 1) * d_chunk <= line.end(); ++d_chunks_read) {
        const float reading = read_chunk(line.at(d_chunks_read * d_chunk));
        const bool jumped = reading > 4 * d_level || reading < d_level / 4;
        d_level = jumped ? reading : d_level + (reading - d_level) / 8;
        d_levels[d_chunks_read % kept_chunks] = d_level;
    }
}

float level_meter::read_chunk(const_planar samples)
{
    index zeros = 0; // are a gap, not a level
    for (index i = 0; i < picks; ++i) {
        d_powers[i] = power_of(samples[d_offsets[i]]);
        zeros += d_powers[i] == 0 ? 1 : 0;
    }
    return order_statistic(d_powers.data(), picks, picks - 1 - (picks - zeros) / 4);
}

float level_meter::around(position begin, position end) const
{
    float highest = 0;
    for (position chunk = chunk_of(begin - d_chunk); chunk <= chunk_of(end) + 1;
         ++chunk) {
        highest = std::max(highest, d_levels[chunk % kept_chunks]);
    }
    return highest;
}

} // namespace gr::robust::dsp
