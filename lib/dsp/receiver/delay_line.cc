// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/receiver/delay_line.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/receiver/delay_line.cc"
#include <hwy/foreach_target.h>

#include "dsp/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {

/// Returns the number of bad samples.
index split_and_clean(const complex* samples, index count, planar out)
{
    std::array<complex, lanes> tail{};
    std::copy_n(samples + count / lanes * lanes, count % lanes, tail.begin());
    index bad = 0;
    for (index i = 0; i < count; i += lanes) {
        const cvec x = load_interleaved(i + lanes <= count ? samples + i : tail.data());
        const vec size = hn::Max(hn::Abs(x.re), hn::Abs(x.im));
        const mask finite = hn::And(hn::Abs(x.re) <= splat(delay_line::max_amplitude),
                                    hn::Abs(x.im) <= splat(delay_line::max_amplitude));
        bad += lanes - static_cast<index>(hn::CountTrue(floats, finite));
        store(keep(hn::And(finite, size >= splat(delay_line::min_amplitude)), x),
              out + i);
    }
    return bad;
}

} // namespace gr::robust::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::robust::dsp {

HWY_EXPORT(split_and_clean);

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
    d_bad_samples += HWY_DYNAMIC_DISPATCH(split_and_clean)(
        samples, count, d_samples + (d_end - d_begin));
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
#endif
