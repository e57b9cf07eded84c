// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/receiver/condition.h"
#include "dsp/receiver/symbol_run.h"
#include "dsp/sync/carrier.h"
#include "dsp/sync/resampler.h"

namespace gr::robust::dsp {

/// Prepares a run's samples for a filter: clips them, applies the gain and the NCO, and
/// resamples them to the symbol clock. Clipping comes first, as resampling spreads an
/// impulse.
class conditioner
{
public:
    /// The level after the gain stays in this range, so that every sum is finite and
    /// normal.
    static constexpr float lowest_amplitude = 1e-9f;
    static constexpr float highest_amplitude = 1e5f;

    /// For up to `capacity` samples at a time.
    explicit conditioner(index capacity);

    /// The samples from `first`, counted from the first symbol's own. The power that it
    /// returns is the clipped input's, before the gain.
    conditioned_input load(const symbol_run& run,
                           const correction& with,
                           index first,
                           index count,
                           planar out);

    /// That power, of the run's own samples.
    float power_of(const symbol_run& run);

private:
    resampler d_resampler;
    planar_buffer d_turned;
};

} // namespace gr::robust::dsp
