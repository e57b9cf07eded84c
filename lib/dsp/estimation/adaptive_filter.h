// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/estimation/block_update.h"
#include "dsp/estimation/symbol_update.h"

namespace gr::robust::dsp {

/// The four algorithms differ in an error weight and in whether the step is
/// preconditioned.
struct algorithm {
    criterion cost;
    bool preconditioned;
};

constexpr algorithm mccc{ criterion::correntropy, true };
constexpr algorithm crls{ criterion::squared_error, true };
constexpr algorithm clms{ criterion::squared_error, false };
constexpr algorithm lad{ criterion::absolute_error, false };

/// Taps, and the rules by which they learn from a segment's regressors and desired
/// signal. What those stand for is the caller's business: an equalizer's regressors are
/// samples, and a channel estimate's are symbols.
class adaptive_filter
{
public:
    adaptive_filter(const filter_shape& shape, const algorithm& kind)
        : d_cost(kind.cost),
          d_filter(shape),
          d_gradient(shape.size()),
          d_block_update(shape.size(), kind.preconditioned),
          d_symbol_update(shape, kind.preconditioned)
    {
    }

    filter& coefficients() { return d_filter; }
    const filter& coefficients() const { return d_filter; }
    criterion cost() const { return d_cost; }
    /// The rows that the block rule averages over.
    float memory() const { return d_block_update.memory(); }
    bool is_settled() const { return d_block_update.is_settled(); }

    /// Forgets all but the taps.
    void restart()
    {
        d_block_update.restart(d_filter.shape.size());
        d_symbol_update.restart();
    }
    /// Goes on from a fit to so many rows, during which the channel may have drifted.
    void restart(const least_squares& fitted, index rows, bool drifting)
    {
        d_block_update.restart(fitted, rows, drifting);
    }

    /// The gradient of a weighed block, which step() then uses.
    const_planar find_gradient(const segment& block)
    {
        block.correlate(block.weighted_errors(), d_gradient);
        return d_gradient;
    }
    /// The block rule. `typical_error` is the usual median |e|^2.
    void step(const segment& block, float typical_error)
    {
        d_block_update.step(block, d_gradient, typical_error, d_filter.taps);
    }
    /// The textbook rule: see symbol_update::run().
    bool step_each(segment& block,
                   const desired_source& desired,
                   const error_weight& weight,
                   double rate)
    {
        return d_symbol_update.run(block, desired, weight, rate, d_filter.taps);
    }

private:
    criterion d_cost;
    filter d_filter;
    planar_buffer d_gradient;
    block_update d_block_update;
    symbol_update d_symbol_update;
};

} // namespace gr::robust::dsp
