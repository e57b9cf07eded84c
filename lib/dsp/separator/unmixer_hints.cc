// SPDX-License-Identifier: GPL-3.0-or-later
// Refining a solution with what the user knows of the sources.
#include "dsp/separator/unmixer.h"

#include <utility>

namespace gr::robust::dsp {

std::optional<decision_refiner::alignment>
unmixer::refine_by_decisions(row_set& rows, index row, index span)
{
    const row_profile profile = d_profiler.profile(rows, row, d_weight.data());
    if (profile.active_samples == 0) {
        return std::nullopt;
    }
    return d_refiner->refine(rows, row, span, profile, d_weight.data());
}

void unmixer::refine_at_symbols(index row)
{
    if (!d_sampler->sample(d_rows, row, d_span)) {
        return;
    }
    row_set& symbols = d_sampler->symbols();
    const index span = symbols.rows();
    const int raw_sharpness = d_sharpness[row];
    const row_profile raw =
        std::exchange(d_profiles[row], d_profiler.profile(symbols, row));
    anneal(symbols, row, row, span, true);
    if (d_refiner) {
        refine_by_decisions(symbols, row, span);
    }
    const row_profile timed = d_profiler.profile(symbols, row);
    d_sharpness[row] = raw_sharpness;
    d_profiles[row] = raw;
    // A source with another symbol rate or pulse is no flatter at these instants.
    if (!(timed.kurtosis < raw.kurtosis)) {
        return;
    }
    d_profiles[row].snr_db = timed.snr_db;
    small_row coefficients = symbols.weights().row(row).head(d_span);
    coefficients[0] *= d_sampler->constant_gain();
    d_rows.replace(row, coefficients / coefficients[row]);
}

} // namespace gr::robust::dsp
