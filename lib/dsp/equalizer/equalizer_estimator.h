// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/equalizer/blind_fit.h"
#include "dsp/equalizer/clip_control.h"
#include "dsp/equalizer/settings.h"
#include "dsp/equalizer/training_fit.h"

namespace gr::robust::dsp {

/// The linear or decision-feedback equalizer, as a receiver's symbol estimator.
class equalizer_estimator final : public symbol_estimator
{
public:
    equalizer_estimator(const algorithm& kind,
                        const filter_shape& shape,
                        const slicer& points,
                        const symbol_schedule& schedule);

    filter& taps() { return d_filter.coefficients(); }
    const filter& taps() const { return d_filter.coefficients(); }
    /// The last block's decisions or training symbols, less its symbols.
    const segment& last_block() const { return d_block.rows(); }

    const equalizer_options& options() const { return d_options; }
    /// They have been checked.
    void set_options(const equalizer_options& options);

    dimensions size() const override;
    float memory() const override { return is_supervised() ? d_filter.memory() : 0; }
    bool is_supervised() const override { return !d_options.textbook(); }

    void reset() override;
    void begin_stream() override { d_history.clear(); }
    float choose_gain(float gain, float preferred, float level) override;

    block_report evaluate(const block_request& block) override;
    const_planar soft_symbols() const override { return d_block.rows().outputs(); }
    timing_error learn(const block_request& block, bool adapt) override;
    void commit() override;
    const_planar release(index /*count*/) override { return soft_symbols(); }

    training_score score(const block_request& training) override;
    float fit(const fit_request& training) override;
    acquisition adopt_fit() override;
    blind_score fit_blindly(const blind_request& window) override;
    acquisition adopt_blind_fit() override;

private:
    symbol_run clipped(symbol_run run, float level) const;
    error_weight weight_for(float median_error) const;
    bool run_textbook(const symbol_run& run, const error_weight& weight);
    bool has_free_delay() const { return d_options.decision_delay < 0; }
    index first_delay() const;

    const slicer& d_points;
    equalizer_options d_options;
    bool d_preconditioned;
    adaptive_filter d_filter;
    clip_control d_clipping;
    bool d_rests = false;    // from learning, in this block
    planar_buffer d_history; // of decisions
    equalizer_block d_block;
    equalizer_block d_trial;

    index d_fit_symbols;
    fit_request d_fitted;
    training_fit d_fit;
    std::optional<blind_fit> d_blind; // unless a training sequence shows the echoes
};

} // namespace gr::robust::dsp
