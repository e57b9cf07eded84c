// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/equalizer/blind_fit.h"
#include "dsp/equalizer/blind_schedule.h"
#include "dsp/equalizer/dropout_guard.h"
#include "dsp/equalizer/settings.h"
#include "dsp/equalizer/textbook_update.h"
#include "dsp/equalizer/training_fit.h"
#include "dsp/estimation/block_update.h"
#include "dsp/receiver/block_length.h"
#include "dsp/receiver/clip_control.h"
#include "dsp/receiver/lock_monitor.h"
#include "dsp/receiver/receiver_engine.h"

#include <array>

namespace gr::robust::dsp {

/// The engine of all four equalizers.
///
/// equalizer.cc runs the blocks of symbols, and equalizer_acquire.cc finds the channel.
class ROBUST_API equalizer final : public receiver_engine
{
public:
    equalizer(const equalizer_design& design, const equalizer_options& options);

    symbol_stream& input() override { return d_stream; }
    void begin_stream() override;
    symbol_span next() override;
    const complex* symbols() const override { return d_symbols.data(); }
    bool awaits_training() const override { return d_waiting && d_training_length > 0; }
    receiver_status status() const override;

    /// The last block's decisions or training symbols, less its symbols.
    const complex* errors();

    index num_taps() const { return d_filter.shape.size(); }
    index sps() const { return d_filter.shape.sps; }
    index decision_delay() const { return d_filter.delay; }
    /// In input samples, at worst.
    index latency() const { return d_stream.latency(); }

    /// In the order of filter::export_taps().
    void get_taps(complex* taps) const;
    void set_taps(const std::vector<complex>& taps);

    const equalizer_options& options() const { return d_options; }
    void set_options(const equalizer_options& options);

    /// Forgets the channel, and waits for training again.
    void reset();

private:
    using verdict = dropout_guard::verdict;

    symbol_run
    make_run(position start, index count, std::optional<const_planar> known) const;
    symbol_run next_run();
    void prepare(const symbol_run& run);
    float coherent_symbols() const;
    verdict screen(const symbol_run& run);
    void try_looser_clipping(symbol_run run);
    void adapt(const symbol_run& run, verdict quality);
    bool runs_on_feedback() const;
    void drop_feedback();
    bool run_textbook(const symbol_run& run, const error_weight& weight);
    void start_over(const symbol_run& run);

    bool has_nothing_to_lose() const;
    bool answer_mark(position start);
    bool confirm_training(const symbol_run& opening, symbol_run whole);
    void
    adopt_fit(index skipped, index symbols_ahead, const symbol_run& fitted, float error);
    bool acquire_blindly();
    void adopt(const filter& fitted,
               const least_squares& solver,
               index symbols,
               bool drifting,
               float median_error);
    void restart_textbook(const symbol_run& opening);

    equalizer_options d_options;
    algorithm d_algorithm;
    filter d_filter;
    index d_fit_symbols;
    planar_buffer d_history;
    symbol_stream d_stream;
    segment d_block;
    trial d_trial;
    training_fit d_fit;
    std::optional<blind_fit> d_blind; // with no training sequence
    blind_schedule d_blind_schedule;
    block_update d_block_update;
    textbook_update d_textbook_update;
    lock_monitor d_monitor;
    dropout_guard d_guard;
    clip_control d_clipping;
    block_length d_length;

    bool d_waiting = true;       // for a first training or, without one, for any signal
    bool d_gain_is_stale = true; // must be set from the next input
    bool d_in_silence = false;   // which passes in the longest blocks
    float d_locked_frequency = 0;
    std::array<complex, block_length::longest> d_symbols{};
    std::array<complex, block_length::longest> d_errors{};
};

} // namespace gr::robust::dsp
