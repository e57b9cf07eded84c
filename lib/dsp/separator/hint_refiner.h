// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/separator/row_solver.h"
#include "dsp/separator/settings.h"
#include "dsp/separator/symbol_sampler.h"

namespace gr::robust::dsp {

/// Refines the bounded sources with what the user knows of them: their pulses, their
/// constellations, or both.
class hint_refiner
{
public:
    hint_refiner(const source_hints& hints, index capacity, row_solver& solver);

    void refine(solution& result);

private:
    std::optional<decision_refiner::alignment>
    refine_by_decisions(row_set& rows, index row, index span);
    void refine_at_symbols(solution& result, index row);

    row_solver& d_solver;
    row_profiler d_profiler;
    std::optional<symbol_sampler> d_sampler;
    std::optional<decision_refiner> d_decisions;
    float_buffer d_active;
};

} // namespace gr::robust::dsp
