// SPDX-License-Identifier: GPL-3.0-or-later
// Solving a block from nothing.
#include "dsp/separator/unmixer.h"

#include "dsp/separator/hull.h"

#include <Eigen/LU>

#include <numeric>

namespace gr::robust::dsp {

void unmixer::acquire(const row_set& inputs, index sources)
{
    d_sources = d_evident = 0;
    d_correlated = false;
    d_dependence.restart();
    if (!whiten(inputs)) {
        d_shared = d_mixed = false;
        return;
    }
    find_flat_rows();
    choose_sources(inputs, sources);
    whiten_the_rest();
    anneal(d_rows, 1, d_sources, d_span, true);
    sharpen_dependent_sources(inputs);
    for (index i = 1; i <= d_sources; ++i) {
        const float softly = d_profiles[i].evidence(d_rows.rows() - 1);
        d_profiles[i] = d_profiler.profile(d_rows, i);
        d_evident +=
            std::max(softly, d_profiles[i].evidence(d_rows.rows() - 1)) > 1 ? 1 : 0;
        d_usual_snr_db[i] = d_profiles[i].snr_db;
    }
    finish();
}

void unmixer::rebuild(const row_set& inputs, const small_matrix& weights)
{
    d_rows.assign(inputs, weights);
    d_rows.drop(d_outliers.kept());
}

/// Whitens without the impulses, which stand out better the whiter the rows are.
bool unmixer::whiten(const row_set& inputs)
{
    small_matrix weights = inputs.weights();
    for (int round = 0; round < 3; ++round) {
        d_rows.assign(inputs, weights);
        d_outliers.find_impulses(d_rows);
        d_used.set();
        d_duplicated.reset();
        weights = inputs.weights();
        rebuild(inputs, weights);
        for (index i = 1, antenna = 0; antenna < d_antennas; ++antenna) {
            if (d_rows.count() > 1 && d_rows.orthonormalize(i) > 0) {
                ++i;
                continue;
            }
            // What made the row vanish names its twin. A constant needs no other antenna.
            const auto others = basis().row(i).segment(1, antenna).cwiseAbs();
            d_duplicated[antenna] = (others.array() > 1e-3 * others.sum()).count() == 1;
            d_used[antenna] = false;
            weights = basis();
            weights.middleRows(i, weights.rows() - i - 1) =
                basis().bottomRows(weights.rows() - i - 1);
            weights.conservativeResize(weights.rows() - 1, Eigen::NoChange);
            rebuild(inputs, weights);
        }
        weights = basis();
        if (weights.rows() == 1) {
            return false;
        }
    }
    return true;
}

/// The softest perimeter has the fewest false minima, so every row starts there.
void unmixer::find_flat_rows()
{
    bool settled = false;
    for (int sweep = 0; sweep < 30 && !settled; ++sweep) {
        settled = true;
        for (index i = 1; i < d_rows.rows(); ++i) {
            d_profiler.levelling_weights(d_rows, i, d_weight.data());
            settled &=
                d_solver.step(d_rows, { i, d_rows.rows(), d_weight.data(), 0, 0 }, 1)
                    .settled;
            d_rows.normalize(i);
        }
    }
}

/// Puts the flattest rows first.
void unmixer::choose_sources(const row_set& inputs, index sources)
{
    const index dimensions = d_rows.rows() - 1;
    std::array<float, max_rows> evidence{};
    std::array<index, max_rows> order{};
    std::iota(order.begin(), order.end(), 0);
    for (index i = 1; i <= dimensions; ++i) {
        evidence[i] = d_profiler.profile(d_rows, i).evidence(dimensions);
    }
    std::sort(order.begin() + 1, order.begin() + 1 + dimensions, [&](index a, index b) {
        return std::pair(evidence[a], b) > std::pair(evidence[b], a);
    });
    small_matrix sorted = basis();
    for (index i = 1; i <= dimensions; ++i) {
        sorted.row(i) = basis().row(order[i]);
    }
    rebuild(inputs, sorted);
    d_sources = sources > 0 ? std::min(sources, dimensions)
                            : std::count_if(evidence.begin(),
                                            evidence.end(),
                                            [](float e) { return e > 1; });
    for (index i = 1; i <= d_sources; ++i) {
        d_profiles[i] = d_profiler.profile(d_rows, i);
        d_sharpness[i] = 1;
    }
}

/// Sharpens the rows stage by stage. A row stays behind once its boundary is noise.
void unmixer::anneal(row_set& rows, index first, index last, index span, bool stop_rule)
{
    const int top = perimeter_solver::max_sharpness - (stop_rule ? 0 : 2);
    row_mask stopped;
    for (index i = first; i <= last; ++i) {
        stopped[i] = !stop_rule && d_sharpness[i] > 7;
    }
    for (int stage = stop_rule ? 2 : 4; stage <= top; ++stage) {
        row_mask chosen;
        for (index i = first; i <= last; ++i) {
            chosen[i] = !stopped[i];
            d_sharpness[i] = chosen[i] ? stage : d_sharpness[i];
        }
        // At a biased solution the fence would hide the very samples that can correct it.
        set_weights(rows, first, stop_rule || d_outliers.impulsive() ? last : 0);
        stopped |= solve_stage(rows, chosen, span, stage, stop_rule);
    }
}

/// Sweeps over some rows at one sharpness. Returns those that the stop rule refused.
unmixer::row_mask unmixer::solve_stage(
    row_set& rows, row_mask chosen, index span, int stage, bool stop_rule)
{
    // In the soft stages noisy rows creep, and one row's step unsettles the others.
    const bool soft = stage <= 3;
    constexpr std::array most_sweeps{ 30, 12, 3 };
    row_mask refused;
    row_mask moving = chosen;
    for (int sweep = 0; sweep < most_sweeps[std::clamp(stage - 3, 0, 2)] && moving.any();
         ++sweep) {
        moving = soft ? chosen & ~refused : moving;
        for (index i = 1; i < span; ++i) {
            if (!moving[i]) {
                continue;
            }
            auto task = problem_for(i, span);
            task.active_samples = stop_rule ? task.active_samples : 0;
            const auto result = d_solver.step(rows, task, stage);
            moving[i] = !result.settled;
            refused[i] = result.refused;
            d_sharpness[i] = result.refused ? stage - 1 : stage;
            rows.normalize(i);
        }
    }
    return refused;
}

/// The logarithm of the paper's contrast, up to a constant, on the samples with weight.
double unmixer::log_contrast()
{
    double total = -std::log(std::abs(used_basis().determinant()));
    for (index i = 1; i <= d_sources; ++i) {
        index count = 0;
        for (index t = 0; t < d_rows.length(); ++t) {
            d_hull[count] = d_rows.row(i)[t];
            count += d_weight[t] > 0 ? 1 : 0;
        }
        total += std::log(hull_perimeter(d_hull.data(), count, d_hull.data() + count));
    }
    return total;
}

/// Correlated sources bias the soft stages, and the stop rule takes the result for noise.
/// Going on without it is right if that lowers the exact contrast and cleans the rows.
void unmixer::sharpen_dependent_sources(const row_set& inputs)
{
    if (d_sources < 2 ||
        *std::min_element(&d_sharpness[1], &d_sharpness[1] + d_sources) > 6) {
        return;
    }
    const small_matrix stopped = basis();
    const auto sharpness = d_sharpness;
    anneal(d_rows, 1, d_sources, d_span, false);
    const small_matrix sharpened = basis();
    set_weights(d_rows, 1, d_sources);
    const double after = log_contrast();
    Eigen::Array<float, Eigen::Dynamic, 1, 0, max_rows> cleaner_db(d_sources);
    for (index i = 1; i <= d_sources; ++i) {
        cleaner_db[i - 1] = d_profiler.profile(d_rows, i).snr_db;
    }
    rebuild(inputs, stopped);
    for (index i = 1; i <= d_sources; ++i) {
        cleaner_db[i - 1] -= d_profiler.profile(d_rows, i).snr_db;
    }
    const double gain = log_contrast() - after;
    d_correlated = gain > 0.015 * static_cast<double>(d_sources) && cleaner_db.mean() > 4;
    // One row can also have stopped too soon by chance.
    if (d_correlated || (gain > 0 && cleaner_db.maxCoeff() > 15)) {
        rebuild(inputs, sharpened);
    } else {
        d_sharpness = sharpness;
    }
}

} // namespace gr::robust::dsp
