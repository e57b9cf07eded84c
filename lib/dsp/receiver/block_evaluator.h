// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/receiver/link.h"
#include "dsp/receiver/symbol_monitor.h"

namespace gr::robust::dsp {

/// Has the estimator evaluate a block, and measures it. If the supervisor suspects the
/// carrier or the gain, it tries the block again with others. It leaves the link as it
/// is.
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
    void forget() { d_monitor.forget(); }

private:
    struct evaluation {
        block_request block;
        block_report report;
    };

    block_report measure(block_request& block, const pll::tuning& tuning);
    scatter scatter_of(index first, index count);
    pattern pattern_of(const block_report& block);
    std::optional<evaluation> with_wider_loop(const evaluation& plain);
    std::optional<evaluation> with_new_gain(const evaluation& plain);

    const slicer& d_points;
    const symbol_schedule& d_schedule;
    const link& d_link;
    symbol_estimator& d_estimator;
    symbol_monitor d_monitor;
    pll d_pass;
    planar_buffer d_decisions{ symbol_monitor::history_symbols };
    pattern d_last_pattern = pattern::random;
    index d_since_pattern = 0;
};

} // namespace gr::robust::dsp
