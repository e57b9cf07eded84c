// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/receiver/sample_source.h"

#include "dsp/sync/resampler.h"

#include <cmath>

namespace gr::robust::dsp {
namespace {

/// Only from 2 samples a symbol is there a clock to follow. A run may then stretch, and
/// begin a symbol from the mark that it was asked for.
index with_clock_margin(index reach, index sps, index longest_run)
{
    const auto stretch = timing::max_rate * static_cast<float>(longest_run * sps + reach);
    return sps > 1 ? reach + static_cast<index>(stretch) + resampler::reach + sps + 2
                   : reach;
}

} // namespace

sample_source::sample_source(index sps, index reach, index longest_run, bool metered)
    : d_sps(sps),
      d_reach(with_clock_margin(reach, sps, longest_run)),
      d_metered(metered),
      d_latency((longest_run + 2 * level_meter::chunk_symbols) * sps + d_reach),
      d_line(d_reach + sps, d_latency + sps),
      d_meter(sps),
      d_marks(d_line.capacity())
{
}

void sample_source::restart()
{
    d_line.restart();
    d_meter.restart();
    d_marks.clear();
    d_now = 0;
    d_timing = {};
    d_mark_offset = 0;
    d_last.reset();
}

index sample_source::push(const complex* samples, index count)
{
    count = d_line.append(samples, count, d_now);
    update_meter();
    return count;
}

void sample_source::update_meter()
{
    if (d_metered) {
        d_meter.update(d_line);
    }
}

void sample_source::mark(position where, const burst_hints& hints)
{
    if (d_marks.empty() || where > d_marks.back().where) {
        d_marks.push_back({ where, hints });
    }
}

void sample_source::finish() { d_last = pushed(); }

void sample_source::move_grid(position start, const dsp::timing& to)
{
    const float whole = std::floor(to.offset + 0.5f);
    d_now = start + static_cast<position>(whole);
    d_timing = { to.offset - whole, to.rate };
}

void sample_source::take_mark(bool on_symbol)
{
    const position where = d_marks.front().where;
    d_marks.pop_front();
    if (on_symbol) {
        const float offset = static_cast<float>(where - d_now) - d_timing.offset;
        const float most = d_timing.is_nominal() ? 0 : period() / 4;
        d_mark_offset =
            std::clamp(d_mark_offset + (offset - d_mark_offset) / 4, -most, most);
    }
}

index sample_source::before_mark(index most) const
{
    if (d_marks.empty() || d_marks.front().where > d_now + 2 * most * d_sps) {
        return most;
    }
    // A symbol half a period before the mark is kept: better one too many than one lost.
    const float symbols =
        (static_cast<float>(d_marks.front().where - d_now) - midway()) / period();
    return std::clamp<index>(static_cast<index>(symbols), 0, most);
}

index sample_source::available(position start, index wanted)
{
    const position needed = d_meter.horizon(start + wanted * d_sps + d_reach);
    if (!d_last) {
        return d_line.end() >= needed ? wanted : 0;
    }
    d_line.append_silence(needed, d_now);
    update_meter();
    const float symbols = std::ceil(static_cast<float>(*d_last - start) / period());
    return std::clamp<index>(static_cast<index>(symbols), 0, wanted);
}

float sample_source::level(position start, index count) const
{
    return d_meter.around(start - d_reach, start + count * d_sps + d_reach);
}

symbol_run sample_source::run(position start, index count) const
{
    const float around = level(start, count);
    return {
        samples(start), count, d_sps, d_timing, around, 1e6f * std::sqrt(around), {}
    };
}

symbol_span sample_source::advance(index count, const dsp::timing& corrected)
{
    // A moving grid passes the samples on both sides, so they go to the nearest symbol.
    const auto origin = [&] { return d_timing.is_nominal() ? -0.5f : midway(); };
    symbol_span span{ d_now, 0, count, origin(), period() };
    const float stretch = d_timing.rate * static_cast<float>(count * d_sps);
    move_grid(d_now + count * d_sps, { corrected.offset + stretch, corrected.rate });
    const bool is_last = d_last && d_now >= *d_last;
    span.end =
        std::max<position>(d_now + (is_last ? 0 : std::lround(std::ceil(origin()))), 0);
    if (!d_marks.empty()) {
        span.end = std::min(span.end, d_marks.front().where);
    }
    return span;
}

} // namespace gr::robust::dsp
