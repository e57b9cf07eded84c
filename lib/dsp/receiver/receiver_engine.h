// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/receiver/slicer.h"
#include "dsp/receiver/symbol_stream.h"

#include <gnuradio/robust/receiver_status.h>

namespace gr::robust::dsp {

/// What the equalizer and the detector have in common: samples and training marks go in,
/// and blocks of symbols come out. Feed input(), then call next() until it gives nothing.
class ROBUST_API receiver_engine
{
public:
    receiver_engine(const receiver_engine&) = delete;
    receiver_engine& operator=(const receiver_engine&) = delete;
    virtual ~receiver_engine() = default;

    virtual symbol_stream& input() = 0;

    /// Starts another input, with the channel as it is.
    virtual void begin_stream() = 0;

    /// The next block. The count is 0 if more input is needed, or none is left.
    virtual symbol_span next() = 0;

    /// The last block's symbols, at the constellation's scale.
    virtual const complex* symbols() const = 0;

    virtual bool awaits_training() const = 0;
    virtual receiver_status status() const = 0;

protected:
    /// Checks the constellation and the training sequence, and brings both to unit power.
    receiver_engine(const std::vector<complex>& points,
                    const std::vector<complex>& training_sequence,
                    index fewest_training);

    /// The stream's next block, cut at a mark and at the end of a training sequence.
    /// 0 if the input does not hold it yet.
    index next_count(index length);

    /// The symbols of the next block, if it is in a training sequence.
    std::optional<const_planar> known_symbols() const;

    /// Drops the due mark. If it is genuine, or `anyway`, the training starts; returns
    /// that.
    bool take_mark(bool genuine, bool anyway);

    /// Moves on by a block.
    symbol_span advance(index count);

    slicer d_slicer;
    index d_training_length;
    planar_buffer d_training;
    index d_training_left = 0;
    bool d_last_mark_was_false = false;
    receiver_status d_counts;
};

} // namespace gr::robust::dsp
