// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/detector/blind_channel_fit.h"
#include "dsp/detector/channel_tracker.h"
#include "dsp/detector/path_buffer.h"
#include "dsp/detector/sequence_search.h"
#include "dsp/receiver/symbol_schedule.h"

namespace gr::robust::dsp {

/// A reduced-state MLSE under heavy-tailed noise, as a receiver's symbol estimator.
/// Multipath and oversampling spread a symbol over several samples, so one that an
/// impulse has hit is outvoted.
class sequence_estimator final : public symbol_estimator
{
public:
    static constexpr index block_symbols = soft_batch;
    static constexpr index fewest_training = 32;

    sequence_estimator(index sps, const slicer& points, const symbol_schedule& schedule);

    bool has_channel() const { return d_has_channel; }
    const channel& estimate() const { return d_tracker.estimate(); }
    const noise_model& noise() const { return d_tracker.noise(); }
    void set_effort(index effort) { d_effort = effort; }
    /// Of the symbols that were released last.
    void soft_bits(const bit_labels& labels, float* out);

    dimensions size() const override;
    float memory() const override { return d_tracker.memory(); }

    void reset() override;
    void begin_stream() override;

    block_report evaluate(const block_request& block) override;
    const_planar soft_symbols() const override { return d_soft_symbols; }
    timing_error learn(const block_request& block, bool adapt) override;
    void commit() override;
    void flush(const block_request& rest) override;
    const_planar release(index count) override;

    training_score score(const block_request& training) override;
    float fit(const fit_request& training) override { return d_fit.fit(training); }
    acquisition adopt_fit() override { return adopt(d_fit.estimate(), d_fit.result()); }
    blind_score fit_blindly(const blind_request& window) override;
    acquisition adopt_blind_fit() override
    {
        return adopt(d_blind->estimate(), d_blind->result());
    }

private:
    acquisition adopt(const channel& fitted, acquisition found);
    void prepare_path();
    float observe(const block_request& block, index count);
    index effort_for(const block_request& block) const;
    void search(const block_request& block, index count, bool may_be_silent);
    void measure(const block_request& block, block_report& report);
    float dfe_error(index count);

    index d_sps;
    const slicer& d_points;
    index d_effort = 1;
    index d_fit_symbols;
    channel_fit d_fit;
    std::optional<blind_channel_fit> d_blind;
    channel_tracker d_tracker;
    search_model d_model;
    sequence_search d_search;
    path_buffer d_path;
    channel_block d_block;

    conditioner d_conditioner;
    planar_buffer d_samples;
    planar_buffer d_clipped;
    polyphase d_sample_phases;
    polyphase d_clipped_phases;
    planar_buffer d_ahead{ search_model::width * block_symbols };
    planar_buffer d_observed{ search_model::width * block_symbols };
    planar_buffer d_soft_symbols{ block_symbols };
    planar_buffer d_dfe_outputs{ block_symbols };
    planar_buffer d_dfe_decisions{ block_symbols };

    bool d_has_channel = false;
    bool d_is_flushed = false; // so the next symbol begins a new path
    bool d_has_learnt = false; // from the block that is being evaluated
    index d_evaluated = 0;     // its symbols
    index d_released = 0;      // symbols that have come out, and are still in the path
    index d_since_build = 0;
};

} // namespace gr::robust::dsp
