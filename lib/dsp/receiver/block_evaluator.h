// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/receiver/link.h"

namespace gr::robust::dsp {

/// Has the estimator evaluate a block, and measures it. If the supervisor suspects the
/// carrier or the gain, it tries the block again with others. It changes nothing.
class block_evaluator
{
public:
    block_evaluator(const slicer& points,
                    index sps,
                    const symbol_schedule& schedule,
                    const link& known,
                    symbol_estimator& estimator);

    /// Leaves the estimator with the evaluation that it reports, and `block` as that was
    /// asked for. A long block gets no new gain, since the step may lie anywhere in it.
    block_report evaluate(block_request& block);
    /// The PLL's pass over that evaluation.
    const pll& pass() const { return d_pass; }

    /// Call when a block has been committed.
    void remember(const block_report& block);
    void forget() { d_history.clear(); }

private:
    block_report measure(block_request& block, const pll::tuning& tuning);
    pattern classify_symbols(const block_report& block);
    bool try_wider_loop(block_request block, block_request& chosen, block_report& report);
    bool try_new_gain(block_request block, block_request& chosen, block_report& report);

    const slicer& d_points;
    const symbol_schedule& d_schedule;
    const link& d_link;
    symbol_estimator& d_estimator;
    pll d_pass;
    planar_buffer d_history; // the last soft symbols
    planar_buffer d_scratch;
    pattern d_last_pattern = pattern::random;
    index d_since_classified = 0;
};

} // namespace gr::robust::dsp
