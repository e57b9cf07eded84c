// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/simd/kernels.h"

namespace gr::robust::dsp {

/// Samples sorted by sampling phase, so that a decimating filter runs along time: it is
/// the sum of one symbol-spaced filter for each phase.
class polyphase
{
public:
    polyphase(index sps, index capacity)
        : d_sps(sps),
          d_stride(padded(capacity / sps + 1)),
          d_phases(sps > 1 ? sps * d_stride : 0)
    {
    }

    /// The samples must stay in place while they are filtered.
    void load(const_planar samples, index count)
    {
        d_samples = d_sps > 1 ? const_planar(d_phases) : samples;
        for (index phase = 0; d_sps > 1 && phase < d_sps; ++phase) {
            const planar out = d_phases + phase * d_stride;
            for (index from = phase, to = 0; from < count; from += d_sps, ++to) {
                out.set(to, samples[from]);
            }
        }
    }

    /// out[t] = the sum of taps[i] samples[first + t sps + i]
    void filter(
        const_planar taps, index num_taps, index count, planar out, index first = 0) const
    {
        for (index i = 0; i < std::min(d_sps, num_taps); ++i) {
            const index start = first + i;
            const const_planar phase =
                d_samples + (start % d_sps * d_stride + start / d_sps);
            combine({ { taps + i, d_sps },
                      { phase },
                      (num_taps - i + d_sps - 1) / d_sps,
                      count },
                    out,
                    i > 0 ? 1 : 0);
        }
    }

private:
    index d_sps;
    index d_stride;
    planar_buffer d_phases;
    const_planar d_samples{};
};

} // namespace gr::robust::dsp
