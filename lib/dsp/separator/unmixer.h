// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/separator/decision_refiner.h"
#include "dsp/separator/dependence.h"
#include "dsp/separator/outliers.h"
#include "dsp/separator/perimeter_solver.h"
#include "dsp/separator/symbol_sampler.h"

#include <bitset>

namespace gr::robust::dsp {

/// What is known of the sources. All of it is optional.
struct source_hints {
    std::vector<std::vector<complex>> constellations;
    double sps =
        0; ///< 0 if unknown, 1 for symbols, or 2 and up for root-raised-cosine pulses
    double rolloff = 0.35;
};

/// Separates one block of antenna signals, from nothing or from the last block's
/// solution.
///
/// The solution is a basis: row 0 is the constant, then come the sources, and then the
/// remaining dimensions, white and uncorrelated with the sources. Keeping those lets a
/// source cancel Gaussian interference, and shows when a new one appears.
class unmixer
{
public:
    using antenna_set = std::bitset<max_antennas>;

    unmixer(index antennas, index capacity, const source_hints& hints);

    /// The fewest samples that a block can be separated from.
    static index fewest_samples(index antennas)
    {
        return std::max<index>(64, 8 * antennas);
    }

    /// From nothing. `sources` is their number, or 0 to count them.
    void acquire(const row_set& inputs, index sources);

    /// From the last solution. False if that no longer describes the input.
    bool track(const row_set& inputs);

    /// Scales a source, as of the next block too.
    void scale(index row, std::complex<double> factor);

    /// Column 0 is the constant's, and the others are the antennas'.
    const small_matrix& basis() const { return d_rows.weights(); }
    index sources() const { return d_sources; }
    const row_profile& profile(index row) const { return d_profiles[row]; }
    const std::optional<decision_refiner::alignment>& alignment(index row) const
    {
        return d_alignments[row];
    }

    /// Column j is how the antennas receive row j + 1.
    small_matrix mixing() const;

    /// The sources that stand out from noise. The others were asked for.
    index evident_sources() const { return d_evident; }
    bool mixed() const { return d_mixed; }
    antenna_set dead() const;
    antenna_set duplicated() const { return d_duplicated; }

private:
    using row_mask = std::bitset<max_rows>;

    bool whiten(const row_set& inputs);
    void rebuild(const row_set& inputs, const small_matrix& weights);
    bool is_as_before(index row);
    void find_flat_rows();
    void choose_sources(const row_set& inputs, index sources);
    bool whiten_the_rest();
    void anneal(row_set& rows, index first, index last, index span, bool stop_rule);
    row_mask
    solve_stage(row_set& rows, row_mask chosen, index span, int stage, bool stop_rule);
    void sharpen_dependent_sources(const row_set& inputs);
    double log_contrast();
    void set_weights(const row_set& rows, index first, index last);
    perimeter_solver::problem problem_for(index row, index span) const;
    small_matrix used_basis() const;
    std::optional<decision_refiner::alignment>
    refine_by_decisions(row_set& rows, index row, index span);
    void refine_at_symbols(index row);
    void finish();

    index d_antennas;
    row_set d_rows;
    perimeter_solver d_solver;
    outlier_filter d_outliers;
    row_profiler d_profiler;
    dependence_test d_dependence;
    std::optional<symbol_sampler> d_sampler;
    std::optional<decision_refiner> d_refiner;
    float_buffer d_weight;
    std::vector<std::complex<double>> d_hull;

    index d_sources = 0;
    index d_evident = 0;
    index d_span = 1; // the rows that sources may draw on
    bool d_correlated = false;
    bool d_shared = false;
    bool d_mixed = false;
    antenna_set d_used;
    antenna_set d_duplicated;
    std::array<int, max_rows> d_sharpness{};
    std::array<float, max_rows> d_blur{};
    std::array<row_profile, max_rows> d_profiles;
    std::array<float, max_rows> d_usual_snr_db{};
    std::array<std::optional<decision_refiner::alignment>, max_rows> d_alignments;
};

} // namespace gr::robust::dsp
