// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/receiver/acquirer.h"
#include "dsp/receiver/blind_schedule.h"
#include "dsp/receiver/block_evaluator.h"
#include "dsp/receiver/block_length.h"
#include "dsp/receiver/conditioner.h"

#include <gnuradio/robust/receiver_status.h>

#include <array>
#include <functional>
#include <memory>

namespace gr::robust::dsp {

/// The loop of every receiver: samples and training marks go in, and blocks of symbols
/// come out. Feed input(), then call next() until it gives nothing.
class ROBUST_API receiver
{
public:
    using estimator_factory = std::function<std::unique_ptr<symbol_estimator>(
        const slicer&, const symbol_schedule&)>;

    receiver(const receiver&) = delete;
    receiver& operator=(const receiver&) = delete;

    sample_source& input() { return d_source; }
    /// Starts another input, with the channel as it is.
    void begin_stream();
    /// The next block. The count is 0 if more input is needed, or none is left.
    symbol_span next();
    /// The last block's symbols, at the constellation's scale.
    const complex* symbols() const { return d_symbols.data(); }

    /// Forgets the channel, and waits for training again.
    void reset();

    bool awaits_training() const
    {
        return d_link.supervisor.is_idle() && d_schedule.length() > 0;
    }
    receiver_status status() const;
    /// In input samples, at worst.
    index latency() const;

protected:
    /// Checks the constellation and the training sequence, and brings both to unit power.
    receiver(index sps,
             const std::vector<complex>& points,
             const std::vector<complex>& training_sequence,
             index fewest_training,
             const estimator_factory& make_estimator);
    ~receiver() = default;

    const slicer& points() const { return d_points; }
    symbol_estimator& estimator() { return *d_estimator; }
    void set_options(const receiver_options& options);
    correction current_correction() const
    {
        return { d_link.gain, d_link.carrier.nco() };
    }
    /// The estimator has been given taps that work with this gain and a phase of 0.
    void start_from_given_taps(float gain);

private:
    bool work();
    bool has_final_block() const;
    void flush();

    bool answer_mark(position mark);
    std::optional<index> blind_window();
    bool is_blind_fit_due(index present);
    void acquire_blindly(index present);
    void watch_for_burst(index count);
    void adopt(const acquisition& found, position start);

    index next_count();
    void set_gain(const symbol_run& run);
    void receive_block(index count);
    timing
    act(link_action action, const block_request& block, const block_report& report);

    slicer d_points;
    symbol_schedule d_schedule;
    std::unique_ptr<symbol_estimator> d_estimator;
    symbol_estimator::dimensions d_size;
    sample_source d_source;
    link d_link;
    symbol_clock d_clock;
    block_length d_length;
    blind_schedule d_blind_schedule;
    block_evaluator d_evaluator;
    conditioner d_meter;

    /// Blocks that are committed and have not come out. While they are `flushed`, all of
    /// them do before anything else is done.
    boost::circular_buffer<symbol_span> d_pending;
    index d_pending_symbols = 0;
    bool d_flushed = false;
    bool d_reset_due = false;
    std::optional<candidate> d_candidate; // for the due mark, while the blocks come out

    receiver_status d_counts;
    std::array<complex, block_length::longest> d_symbols{};
};

} // namespace gr::robust::dsp
