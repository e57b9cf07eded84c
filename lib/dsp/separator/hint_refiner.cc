// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/separator/hint_refiner.h"

#include "dsp/checks.h"

namespace gr::robust::dsp {

hint_refiner::hint_refiner(const source_hints& hints, index capacity, row_solver& solver)
    : d_solver(solver),
      d_profiler(capacity),
      d_active(cells_in(capacity) * cell)
{
    require(hints.sps == 0 || hints.sps == 1 || (hints.sps >= 2 && hints.sps <= 32),
            "sps",
            "1, or from 2 to 32",
            hints.sps);
    in_range("rolloff", hints.rolloff, 0.05, 1);
    in_range("the number of constellations", hints.constellations.size(), 0, 16);
    if (hints.sps > 1) {
        d_sampler.emplace(hints.sps, hints.rolloff, capacity);
    }
    if (!hints.constellations.empty()) {
        d_decisions.emplace(hints.constellations, capacity);
    }
}

void hint_refiner::refine(solution& result)
{
    for (index i = 1; i <= result.sources; ++i) {
        row_state& row = result.state[i];
        row.alignment.reset();
        row.symbol_noise_share.reset();
        // A noisy source passes for a Gaussian one, and still gains from the hints.
        if (row.kind == source_kind::sparse) {
            continue;
        }
        if (d_sampler) {
            refine_at_symbols(result, i);
        } else if (d_decisions) {
            row.alignment = refine_by_decisions(result.rows, i, result.span);
        }
    }
}

std::optional<decision_refiner::alignment>
hint_refiner::refine_by_decisions(row_set& rows, index row, index span)
{
    const row_profile profile = d_profiler.profile(rows, row);
    if (!(profile.kurtosis < 0)) {
        return std::nullopt;
    }
    d_profiler.mark_active(rows, d_active.data());
    return d_decisions->refine(rows, row, span, profile, d_active.data());
}

void hint_refiner::refine_at_symbols(solution& result, index row)
{
    if (!d_sampler->sample(result.rows, row, result.span)) {
        return;
    }
    row_set& symbols = d_sampler->symbols();
    row_state at_symbols;
    at_symbols.profile = d_profiler.profile(symbols, row);
    d_solver.sharpen(symbols, row, at_symbols, result.impulse_share);
    if (d_decisions) {
        refine_by_decisions(symbols, row, symbols.rows());
    }
    // A source with another symbol rate or pulse is no flatter at these instants.
    const row_profile timed = d_profiler.profile(symbols, row);
    if (!(timed.kurtosis < result.state[row].profile.kurtosis && timed.flatness(1) > 1)) {
        return;
    }
    result.state[row].symbol_noise_share = d_profiler.shape(symbols, row).noise_share;
    small_row coefficients = symbols.weights().row(row).head(result.span);
    coefficients[0] *= d_sampler->constant_gain();
    result.rows.replace(row, coefficients / coefficients[row]);
}

} // namespace gr::robust::dsp
