// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/separator/row_set.h"

#include <vector>

namespace gr::robust::dsp {

/// Views all rows as the receiver of one of them would: matched-filtered, at that row's
/// carrier and symbol instants. There its samples have the sharp boundary that the
/// criterion needs; between the instants they do not.
class symbol_sampler
{
public:
    /// The sampler looks at no more samples than this.
    static constexpr index window = 8192;
    /// Rows that follow the sampled ones. They are the row's own slope in time, and that
    /// times the time, so that the solver can mend the timing and the clock rate.
    static constexpr index timing_rows = 2;

    symbol_sampler(double sps, double rolloff, index capacity);

    /// Samples the first `span` rows for row i. False if there are too few symbols.
    bool sample(const row_set& rows, index i, index span);

    /// Turns a coefficient of the symbols' row 0 into one of the samples'.
    double constant_gain() const { return d_constant_gain; }

    row_set& symbols() { return d_symbols; }

private:
    static constexpr index phases = 64;

    struct clock {
        double first;
        double period;
    };

    clock find_clock(index length) const;
    complex filter_at(double time) const;
    void drop_hit_symbols(const float* present, const clock& instants);

    double d_sps;
    index d_reach; // of the pulse, in samples to each side
    double d_constant_gain = 0;
    planar_buffer d_pulses;
    planar_buffer d_derotated;
    float_buffer d_kept;
    row_set d_symbols;
};

} // namespace gr::robust::dsp
