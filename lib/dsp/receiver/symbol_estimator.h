// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/receiver/block_report.h"
#include "dsp/receiver/sample_source.h"
#include "dsp/sync/pll.h"
#include "dsp/sync/symbol_clock.h"

namespace gr::robust::dsp {

/// A block of symbols to estimate.
struct block_request {
    symbol_run run;
    dsp::correction correction;
    /// The input's upper-quartile power, or what random symbols would give if that is
    /// more.
    float signal_level = 0;
    float typical_error = 1;
    /// To be run over the block. With none, the NCO's phase stands.
    pll* loop = nullptr;
    bool idle = false;         ///< no channel is known
    bool may_be_noise = false; ///< so the estimate is not worth much time
    bool is_probe = false;     ///< but this block is due a closer look
    bool may_adapt = false;    ///< for an estimator that is not supervised
};

/// How well an estimate explains a training sequence.
struct training_score {
    float misfit = 1e30f; ///< the share of the power that it leaves
    float error = 1e30f;  ///< as in block_report
    float input_power = 0;
    complex gain_error;
};

struct fit_request {
    symbol_run run; ///< goes on past the known symbols, if they are few
    index known = 0;
    bool plain = false; ///< the known symbols show only gain and carrier
    burst_hints hints;
    float frequency = 0; ///< is kept unless the symbols show another
    bool find_frequency = true;
    float misfit_to_beat = 0; ///< a fit that is far from this is not refined
};

struct blind_request {
    block_request running; ///< the window, as the running estimate would see it
    index known = 0;       ///< symbols at its start, which then set the rotation
    /// For the phase within the window. With none, the carrier is not sought.
    std::optional<pll::tuning> loop;
};

/// The default is a fit that has failed.
struct blind_score {
    float error = 1;
    float running_error = 0;
};

/// What goes with a new estimate, from the first symbol of its run.
struct acquisition {
    dsp::correction correction;
    dsp::timing timing;
    float error = 1;
};

/// The part of a receiver that turns samples into symbols: an equalizer, or a sequence
/// search. It knows its channel, and nothing of tags or of the link's state.
class symbol_estimator
{
public:
    /// In symbols, but for the reach.
    struct dimensions {
        index reach; ///< samples that a symbol reads to either side
        index longest_block;
        index fit_window; ///< that fit() looks at
        index fewest_to_fit;
        index blind_window;   ///< 0 if it cannot fit blindly
        index decision_depth; ///< that must follow a symbol before it is final
    };

    symbol_estimator() = default;
    symbol_estimator(const symbol_estimator&) = delete;
    symbol_estimator& operator=(const symbol_estimator&) = delete;
    virtual ~symbol_estimator() = default;

    virtual dimensions size() const = 0;
    /// Symbols that the channel estimate averages over.
    virtual float memory() const = 0;
    /// False for a textbook recursion, which adapts as it goes and takes no remedy.
    virtual bool is_supervised() const { return true; }

    /// Forgets the channel.
    virtual void reset() = 0;
    /// Forgets the symbols so far.
    virtual void begin_stream() = 0;
    /// May take a change of gain into its taps. Returns the gain that it wants.
    virtual float choose_gain(float gain, float /*preferred*/, float /*level*/)
    {
        return gain;
    }

    // A block is evaluated once or more, perhaps learnt from, and then committed.

    virtual block_report evaluate(const block_request& block) = 0;
    /// Of the last evaluation, before the decisions.
    virtual const_planar soft_symbols() const = 0;
    /// Adapts the taps if `adapt`. From 2 samples a symbol, also measures the timing.
    virtual timing_error learn(const block_request& block, bool adapt) = 0;
    virtual void commit() = 0;
    /// Makes all committed symbols final. `rest` is the input after them.
    virtual void flush(const block_request& /*rest*/) {}
    /// The oldest committed symbols, which are final.
    virtual const_planar release(index count) = 0;

    // A fit changes nothing until it is adopted.

    virtual training_score score(const block_request& training) = 0;
    /// Returns the misfit to expect on other symbols.
    virtual float fit(const fit_request& training) = 0;
    virtual acquisition adopt_fit() = 0;
    /// Only if there is a blind_window.
    virtual blind_score fit_blindly(const blind_request& window) = 0;
    virtual acquisition adopt_blind_fit() = 0;
};

} // namespace gr::robust::dsp
