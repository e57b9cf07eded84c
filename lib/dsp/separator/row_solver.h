// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/separator/outliers.h"
#include "dsp/separator/perimeter_solver.h"
#include "dsp/separator/solution.h"

namespace gr::robust::dsp {

/// Solves each source's row by the criterion that suits its kind.
class row_solver
{
public:
    explicit row_solver(index capacity);

    /// Makes the rows from `first` to `last` as flat as they can be, by the softest
    /// perimeter, which has the fewest false minima. They draw on the rows up to `last`.
    void flatten(row_set& rows, index first, index last);

    /// Makes the level of each row as uneven in time as it can be, which parts the
    /// sources that are not on together. Flatness cannot: any sum of two that take turns
    /// is flat.
    void part_in_time(row_set& rows);

    /// Makes the rows from `first` to `last` as sparse as they can be.
    void thin_out(row_set& rows, index first, index last);

    /// Takes the sources from those rough rows to their best.
    void solve(const row_set& inputs, solution& result);

    /// For rows that are nearly right, with their profiles up to date. False if one had
    /// to move far, or the power in the rest has jumped.
    bool follow(solution& result);

    /// Sharpens one bounded row of another set, which draws on all of that set.
    void sharpen(row_set& rows, index row, const row_state& state, float impulse_share);

private:
    /// Bounded rows to be sharpened together.
    struct batch {
        row_set& rows;
        row_state* state;
        row_mask chosen;
        index span;
        float impulse_share;
        bool correlated;
        bool images;
    };

    static batch bounded_rows(solution& result);
    static bool decorrelate(solution& result);
    void descend(row_set& rows, index first, index last);
    bool leave_saddles(row_set& rows, index first, index last);
    double step_sparse(row_set& rows, index row, index span, float floor_share);
    void set_weights(const batch& job, bool fenced);
    perimeter_solver::problem problem_for(const batch& job, index row);
    void anneal(const batch& job, bool stop_rule);
    row_mask solve_stage(const batch& job, row_mask chosen, int stage, bool stop_rule);
    void sharpen_correlated_sources(const row_set& inputs, solution& result);
    double log_contrast(const solution& result);
    void settle_kinds(solution& result);

    perimeter_solver d_perimeter;
    row_profiler d_profiler;
    fence d_fence;
    float_buffer d_weight; // for all bounded rows
    float_buffer d_row_weight;
    float_buffer d_silence;
    std::array<float, max_rows> d_blur{};
    std::vector<std::complex<double>> d_hull;
};

} // namespace gr::robust::dsp
