// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/estimation/filter.h"

#include <array>

namespace gr::robust::dsp {

/// Sample p of symbol k, after the gain and the NCO, is the sum over l of tap(p, l)
/// s[k - l], for l from -precursors() to postcursors().
struct channel {
    static constexpr index max_sps = 2;
    /// Paths are sought this many symbols to either side of the strongest.
    static constexpr index reach = 16;
    /// Sixteen symbols of echoes, and the tails of a pulse.
    static constexpr index max_span = 24;

    explicit channel(index samples_per_symbol) : sps(samples_per_symbol) {}

    index span() const { return phases[0].shape.forward_taps; }
    index precursors() const { return phases[0].delay; }
    index postcursors() const { return span() - 1 - precursors(); }

    /// The response at a sample, counted from the first one that a symbol touches.
    complex response(index sample) const
    {
        return sample >= 0 && sample < span() * sps
                   ? phases[sample % sps].taps[tap_of(sample)]
                   : 0;
    }
    index tap_of(index sample) const { return span() - 1 - sample / sps; }

    index sps;
    /// Each sampling phase as a filter from symbols to samples.
    std::array<filter, max_sps> phases{ filter({ 2 * reach + 1, 0, 1 }),
                                        filter({ 2 * reach + 1, 0, 1 }) };
};

} // namespace gr::robust::dsp
