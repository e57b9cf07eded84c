// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/receiver/level_meter.h"

#include <gnuradio/robust/api.h>

#include <boost/circular_buffer.hpp>

#include <cstdint>
#include <optional>

namespace gr::robust::dsp {

/// Where a run of output symbols came from. Symbol i owns the samples from first + i sps
/// up to the next symbol's; the last one owns them up to `end`.
struct symbol_span {
    position first = 0;
    position end = 0;
    index count = 0;
    index sps = 1;

    /// Samples that the grid skipped, before `first`, belong to symbol 0.
    index symbol_of(position sample) const
    {
        return std::max<position>(sample - first, 0) / sps;
    }
};

/// What a preamble detector knows of a burst, for the fit to start from.
struct burst_hints {
    float frequency = 0; ///< in cycles a symbol
    float noise_share = 0.1f;
};

/// Input samples, seen as symbols: one every `sps` samples, on a grid that training marks
/// can move. What it answers depends on the samples and marks alone, never on how they
/// were cut into calls.
class ROBUST_API symbol_stream
{
public:
    /// A symbol may read `reach` samples to either side, in runs of up to `longest_run`.
    /// Unless it is `metered`, which takes time, level() is 0.
    symbol_stream(index sps, index reach, index longest_run, bool metered = true);

    void restart();

    /// Stores as many samples as fit, and returns how many.
    index push(const complex* samples, index count);

    /// Marks a sample of the last push(), in ascending order, as a training start.
    void mark(position where, const burst_hints& hints = {});

    /// No more samples will come. Silence follows them, as far as is needed.
    void finish();

    /// The next symbol's own sample.
    position now() const { return d_now; }
    position pushed() const { return d_last.value_or(d_line.end()); }
    bool finished() const { return d_last.has_value(); }
    std::uint64_t bad_samples() const { return d_line.bad_samples(); }

    /// The mark that is nearer to the next symbol than to any later one, if there is one.
    std::optional<position> due_mark() const
    {
        return before_mark(1) == 0 ? std::optional(d_marks.front().where) : std::nullopt;
    }

    const burst_hints& due_hints() const { return d_marks.front().hints; }

    /// Drops the due mark. If `align`, the next symbol moves onto it.
    void take_mark(bool align);

    /// How many of `wanted` symbols from `start` the input holds. Until the input has
    /// finished, that is all of them or none.
    index available(position start, index wanted);

    /// The number of symbols before the next mark, up to `most`.
    index before_mark(index most) const;

    const_planar samples(position start) const { return d_line.at(start); }
    float level(position start, index count) const;

    symbol_span advance(index count);

    /// The most samples that must follow a run's first symbol before it is available.
    index latency() const { return d_latency; }

private:
    void update_meter();

    index d_sps;
    index d_reach;
    bool d_metered;
    index d_latency;
    delay_line d_line;
    level_meter d_meter;
    struct training_mark {
        position where;
        burst_hints hints;
    };
    boost::circular_buffer<training_mark> d_marks;
    position d_now = 0;
    std::optional<position> d_last;
};

} // namespace gr::robust::dsp
