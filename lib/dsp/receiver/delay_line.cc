// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/receiver/delay_line.h"

#include "dsp/simd/kernels.h"

namespace gr::robust::dsp {

delay_line::delay_line(index history, index look_ahead)
    : d_history(history),
      d_capacity(history + 2 * look_ahead + 2048),
      d_samples(d_capacity)
{
    restart();
}

void delay_line::restart()
{
    fill_zeros(d_samples, d_history);
    d_begin = -d_history;
    d_end = 0;
}

index delay_line::make_room(index wanted, position reading)
{
    const position oldest = std::min(reading - d_history, d_end);
    if (d_end - d_begin + wanted > d_capacity && oldest > d_begin) {
        copy(at(oldest), d_end - oldest, d_samples);
        d_begin = oldest;
    }
    return std::min<index>(wanted, d_capacity - (d_end - d_begin));
}

index delay_line::append(const complex* samples, index count, position reading)
{
    count = make_room(count, reading);
    d_bad_samples += split_clean(samples, count, d_samples + (d_end - d_begin));
    d_end += count;
    return count;
}

void delay_line::append_silence(position until, position reading)
{
    const index count = make_room(std::max<index>(until - d_end, 0), reading);
    fill_zeros(d_samples + (d_end - d_begin), count);
    d_end += count;
}

} // namespace gr::robust::dsp
