// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/receiver/symbol_stream.h"

namespace gr::robust::dsp {

symbol_stream::symbol_stream(index sps, index reach, index longest_run, bool metered)
    : d_sps(sps),
      d_reach(reach),
      d_metered(metered),
      d_latency((longest_run + 2 * level_meter::chunk_symbols) * sps + reach),
      d_line(reach + sps, d_latency + sps),
      d_meter(sps),
      d_marks(d_line.capacity())
{
}

void symbol_stream::restart()
{
    d_line.restart();
    d_meter.restart();
    d_marks.clear();
    d_now = 0;
    d_last.reset();
}

index symbol_stream::push(const complex* samples, index count)
{
    count = d_line.append(samples, count, d_now);
    update_meter();
    return count;
}

void symbol_stream::update_meter()
{
    if (d_metered) {
        d_meter.update(d_line);
    }
}

void symbol_stream::mark(position where, const burst_hints& hints)
{
    if (d_marks.empty() || where > d_marks.back().where) {
        d_marks.push_back({ where, hints });
    }
}

void symbol_stream::finish() { d_last = pushed(); }

void symbol_stream::take_mark(bool align)
{
    if (align) {
        d_now = d_marks.front().where;
    }
    d_marks.pop_front();
}

index symbol_stream::before_mark(index most) const
{
    if (d_marks.empty() || d_marks.front().where > d_now + most * d_sps) {
        return most;
    }
    // A symbol half a period before the mark is kept: better one too many than one lost.
    return std::min<index>(most, (d_marks.front().where - d_now + d_sps / 2) / d_sps);
}

index symbol_stream::available(position start, index wanted)
{
    const position needed = d_meter.horizon(start + wanted * d_sps + d_reach);
    if (!d_last) {
        return d_line.end() >= needed ? wanted : 0;
    }
    d_line.append_silence(needed, d_now);
    update_meter();
    return std::clamp<index>((*d_last - start + d_sps - 1) / d_sps, 0, wanted);
}

float symbol_stream::level(position start, index count) const
{
    return d_meter.around(start - d_reach, start + count * d_sps + d_reach);
}

symbol_span symbol_stream::advance(index count)
{
    const position first = d_now;
    d_now += count * d_sps;
    return { first,
             d_marks.empty() ? d_now : std::min(d_now, d_marks.front().where),
             count,
             d_sps };
}

} // namespace gr::robust::dsp
