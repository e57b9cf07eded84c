// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/separator/row_solver.h"

namespace gr::robust::dsp {

/// Decides which directions hold sources, and of what kind. A source is whatever differs
/// from the receivers' noise by its distribution, level, spectrum or timing, and is not
/// the IQ image of a stronger one.
class source_counter
{
public:
    source_counter(index capacity, row_solver& solver);

    /// From white rows to rough sources, at least `fewest` of them. `noise` is the noise
    /// power at an input, if that is known.
    void count(const row_set& inputs,
               solution& result,
               index fewest,
               std::optional<double> noise);

    /// Once the sources are solved, a sharp one shows how low the noise is. Adds what
    /// then stands out from it: white Gaussian sources with no direction left to compare.
    void add_sources_above_the_noise(solution& result);

private:
    bool remove_images(solution& result);
    bool changes_in_time(const row_set& rows);
    void take_flat_rows(solution& result);
    void
    take_distinct_rows(solution& result, index by_level, std::optional<double> noise);
    void choose_kinds(solution& result, index first);

    row_solver& d_solver;
    row_profiler d_profiler;
    planar_buffer d_mirrored;
    std::array<double, max_rows> d_levels{}; // of the rest at the inputs, without images
};

} // namespace gr::robust::dsp
