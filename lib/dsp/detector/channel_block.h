// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/detector/channel.h"
#include "dsp/estimation/segment.h"

namespace gr::robust::dsp {

/// Samples beside what a channel would make of their symbols. Each sampling phase is a
/// segment whose regressors are the symbols, and whose desired signal is the samples.
class channel_block
{
public:
    channel_block(index sps, index capacity)
        : d_sps(sps),
          d_rows{ segment({ 2 * channel::reach + 1, 0, 1 }, capacity),
                  segment({ 2 * channel::reach + 1, 0, 1 }, capacity) }
    {
    }

    /// Both pointers are at the first symbol's own. The symbols around must be there too.
    void evaluate(const channel& model,
                  const_planar symbols,
                  const_planar samples,
                  index count)
    {
        for (index p = 0; p < d_sps; ++p) {
            d_rows[p].run_forward(model.phases[p], symbols + -model.postcursors(), count);
            for (index t = 0; t < count; ++t) {
                d_rows[p].desired().set(t, samples[t * d_sps + p]);
            }
            d_rows[p].measure();
        }
    }

    /// The mean over the phases of measure(segment).
    template <typename Measure>
    float mean(Measure measure) const
    {
        return d_sps == 1 ? measure(d_rows[0])
                          : (measure(d_rows[0]) + measure(d_rows[1])) / 2;
    }

    /// Weighs the errors. The samples times 1 + the result would fit the channel best.
    complex weigh(float median_error)
    {
        weighted_sums& all = d_sums = {};
        for (index p = 0; p < d_sps; ++p) {
            const weighted_sums& sums =
                d_rows[p].weigh({ criterion::correntropy, median_error });
            all.error_energy += sums.error_energy;
            all.projection += sums.projection;
            all.output_energy += sums.output_energy;
        }
        const complex excess = 1.0f + all.gain_error();
        return std::conj(excess) / (power_of(excess) + 1e-12f) - 1.0f;
    }

    float phase_variance() const
    {
        return d_sums.phase_variance() / static_cast<float>(d_sps);
    }

    segment& operator[](index phase) { return d_rows[phase]; }
    const segment& operator[](index phase) const { return d_rows[phase]; }

private:
    index d_sps;
    weighted_sums d_sums;
    std::array<segment, channel::max_sps> d_rows;
};

} // namespace gr::robust::dsp
