// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/receiver/level_meter.h"
#include "dsp/receiver/symbol_run.h"

#include <gnuradio/robust/api.h>

#include <boost/circular_buffer.hpp>

#include <cstdint>
#include <optional>

namespace gr::robust::dsp {

/// Where a run of output symbols came from. Symbol i owns the samples from
/// first + origin + i period up to the next symbol's; the last one owns them up to `end`.
struct symbol_span {
    position first = 0;
    position end = 0;
    index count = 0;
    float origin = 0;
    float period = 1;
    /// The alignment or the rotation may differ from the symbols before.
    bool follows_slip = false;

    /// Samples that the grid skipped, before `first`, belong to symbol 0.
    index symbol_of(position sample) const
    {
        const float symbols = (static_cast<float>(sample - first) - origin) / period;
        return std::clamp<index>(static_cast<index>(symbols), 0, count - 1);
    }
};

/// What a preamble detector knows of a burst, for the fit to start from.
struct burst_hints {
    float frequency = 0; ///< in cycles a symbol
    float noise_share = 0.1f;
};

/// Input samples and their level, seen as symbols: one every `sps` samples, on a grid
/// that the symbol clock and training marks can move. What it answers depends on the
/// samples and marks alone, never on how they were cut into calls.
class ROBUST_API sample_source
{
public:
    /// A symbol may read `reach` samples to either side, in runs of up to `longest_run`.
    /// Unless it is `metered`, which takes time, level() is 0.
    sample_source(index sps, index reach, index longest_run, bool metered = true);

    void restart();

    /// Stores as many samples as fit, and returns how many.
    index push(const complex* samples, index count);
    /// Marks a sample of the last push(), in ascending order, as a training start.
    void mark(position where, const burst_hints& hints = {});
    /// No more samples will come. Silence follows them, as far as is needed.
    void finish();

    index sps() const { return d_sps; }
    /// The next symbol's own sample.
    position now() const { return d_now; }
    position pushed() const { return d_last.value_or(d_line.end()); }
    bool finished() const { return d_last.has_value(); }
    std::uint64_t bad_samples() const { return d_line.bad_samples(); }

    const dsp::timing& timing() const { return d_timing; }
    /// Puts the next symbol at `to.offset` from `start`, which is within a symbol of
    /// now().
    void move_grid(position start, const dsp::timing& to);

    /// The mark that is nearer to the next symbol than to any later one, if there is one.
    std::optional<position> due_mark() const
    {
        return before_mark(1) == 0 ? std::optional(d_marks.front().where) : std::nullopt;
    }
    const burst_hints& due_hints() const { return d_marks.front().hints; }
    /// Drops the due mark. If `on_symbol`, the next symbol is known to be the marked one.
    void take_mark(bool on_symbol);

    /// How many of `wanted` symbols from `start` the input holds. Until the input has
    /// finished, that is all of them or none.
    index available(position start, index wanted);
    /// The number of symbols before the next mark, up to `most`.
    index before_mark(index most) const;

    const_planar samples(position start) const { return d_line.at(start); }
    float level(position start, index count) const;
    /// Symbols that are available, with a limit that only keeps sums finite.
    symbol_run run(position start, index count) const;

    /// Moves on by so many symbols, after which the symbol clock has this timing.
    symbol_span advance(index count, const dsp::timing& corrected = {});

    /// The most samples that must follow a run's first symbol before it is available.
    index latency() const { return d_latency; }

private:
    struct training_mark {
        position where;
        burst_hints hints;
    };

    void update_meter();
    float period() const { return static_cast<float>(d_sps) * (1 + d_timing.rate); }
    /// From now(), where samples are half way between the last symbol and the next.
    float midway() const { return d_timing.offset + d_mark_offset - period() / 2; }

    index d_sps;
    index d_reach;
    bool d_metered;
    index d_latency;
    delay_line d_line;
    level_meter d_meter;
    boost::circular_buffer<training_mark> d_marks;
    position d_now = 0;
    dsp::timing d_timing;
    float d_mark_offset = 0; // from the grid to the marks on it, on average
    std::optional<position> d_last;
};

} // namespace gr::robust::dsp
