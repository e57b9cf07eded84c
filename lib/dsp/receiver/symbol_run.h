// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/sync/timing.h"

#include <optional>

namespace gr::robust::dsp {

/// Consecutive symbols, as they lie in the input.
struct symbol_run {
    const_planar samples; ///< points at the first symbol's own sample
    index count = 0;
    index sps = 1;
    dsp::timing timing;
    float level = 0;                   ///< the input's upper-quartile power
    float limit = 0;                   ///< the amplitude at which the input is clipped
    std::optional<const_planar> known; ///< the symbols, during training

    /// The first `symbols` of them, at most.
    symbol_run first(index symbols) const
    {
        symbol_run part = *this;
        part.count = std::min(count, symbols);
        return part;
    }

    /// All but the first `symbols`.
    symbol_run after(index symbols) const
    {
        symbol_run rest = *this;
        rest.samples = samples + symbols * sps;
        rest.count -= symbols;
        rest.timing.offset += timing.rate * static_cast<float>(symbols * sps);
        rest.known = known ? std::optional(*known + symbols) : std::nullopt;
        return rest;
    }
};

/// A timing of this rate that leaves the run's middle symbol where it is.
inline timing about_middle(const symbol_run& run, float rate)
{
    return { -rate * static_cast<float>(run.sps * run.count) / 2, rate };
}

} // namespace gr::robust::dsp
