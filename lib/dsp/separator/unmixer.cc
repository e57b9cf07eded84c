// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/separator/unmixer.h"

#include "dsp/checks.h"

#include <Eigen/Eigenvalues>
#include <Eigen/LU>

namespace gr::robust::dsp {

unmixer::unmixer(index antennas, index capacity, const source_hints& hints)
    : d_antennas(antennas),
      d_rows(antennas + 1, capacity),
      d_solver(capacity),
      d_outliers(capacity),
      d_profiler(capacity),
      d_weight(capacity),
      d_hull(2 * capacity + 1)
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
        d_refiner.emplace(hints.constellations, capacity);
    }
    d_rows.become_inputs(1, 0);
}

bool unmixer::track(const row_set& inputs)
{
    const small_matrix last = basis();
    d_rows.assign(inputs, last);
    if (d_outliers.find_impulses(d_rows)) {
        d_rows.drop(d_outliers.kept());
    }
    if (d_rows.count() < static_cast<float>(fewest_samples(d_antennas)) / 2 ||
        !whiten_the_rest()) {
        return false;
    }
    set_weights(d_rows, 1, d_sources);
    const index dimensions = d_rows.rows() - 1;
    for (index i = 1; i <= dimensions; ++i) {
        if (i <= d_sources) {
            auto task = problem_for(i, d_span);
            task.blur = d_blur[i];
            if (d_solver.follow(d_rows, task, d_sharpness[i], d_usual_snr_db[i])
                    .distance > 0.5) {
                return false;
            }
        }
        if (!is_as_before(i)) {
            return false;
        }
    }
    finish();
    return true;
}

/// Profiles a row anew. False if it is no longer the source, or the noise, that it was.
bool unmixer::is_as_before(index row)
{
    const float last_power = d_profiles[row].power;
    const row_profile& now = d_profiles[row] = d_profiler.profile(d_rows, row);
    // The two thresholds differ, so that a weak source does not come and go.
    const float evidence = now.evidence(d_rows.rows() - 1);
    if (row > d_sources) {
        return evidence < 1;
    }
    const float offset =
        power_of(inner(d_rows.row(0), d_rows.row(row), d_rows.length()) / d_rows.count());
    const bool steady = now.power < 4 * last_power && now.power > last_power / 4 &&
                        offset < now.power / 2;
    const bool sharp = now.snr_db > std::min(d_usual_snr_db[row] - 10, 15.0f);
    d_usual_snr_db[row] += (now.snr_db - d_usual_snr_db[row]) / 4;
    return evidence > 0.5f && steady && sharp;
}

void unmixer::scale(index row, std::complex<double> factor)
{
    d_rows.scale(row, factor);
    d_profiles[row].power *= static_cast<float>(std::norm(factor));
    if (d_alignments[row]) {
        // Of the turns that leave the constellation as it is, the nearest is enough.
        auto& [gain, symmetry] = *d_alignments[row];
        gain /= complex(factor);
        gain = std::polar(
            std::abs(gain),
            std::remainder(std::arg(gain), two_pi / static_cast<float>(symmetry)));
    }
}

/// Returns false if the power in the remaining dimensions has jumped.
bool unmixer::whiten_the_rest()
{
    bool steady = true;
    for (index i = d_sources + 1; i < d_rows.rows(); ++i) {
        const double power = d_rows.orthonormalize(i);
        steady = steady && power > 0.2 && power < 3;
    }
    d_span = d_rows.rows();
    const index spare = d_rows.rows() - 1 - d_sources;
    if (spare < 3 || d_sources == 0) {
        return steady;
    }

    // If they hold the same noise in every direction, the best source rows are orthogonal
    // to them. Knowing that saves fitting a coefficient for each.
    const small_matrix rest = basis().bottomRightCorner(spare, d_antennas);
    const Eigen::SelfAdjointEigenSolver<small_matrix> gram(
        rest.lazyProduct(rest.adjoint()));
    const auto& levels = gram.eigenvalues();
    if (levels[0] > 0.3 * levels[spare - 1]) {
        d_span = d_sources + 1;
        for (index i = 1; i <= d_sources; ++i) {
            small_row overlap =
                basis().row(i).tail(d_antennas).lazyProduct(rest.adjoint());
            overlap = overlap.lazyProduct(gram.eigenvectors())
                          .cwiseQuotient(levels.transpose())
                          .eval();
            small_row coefficients = small_row::Unit(d_rows.rows(), i);
            coefficients.tail(spare) =
                -overlap.lazyProduct(gram.eigenvectors().adjoint());
            d_rows.replace(i, coefficients);
        }
    }
    return steady;
}

/// Leaves out the missing samples, and those beyond the fences of some rows.
void unmixer::set_weights(const row_set& rows, index first, index last)
{
    d_blur.fill(0);
    std::copy_n(rows.present(), rows.padded_length(), d_weight.data());
    // From few samples a fence is too rough to be worth it on a link with no impulses.
    const bool fenced = rows.length() >= 448 || d_outliers.impulsive();
    for (index i = first; fenced && i <= last; ++i) {
        if (!d_profiles[i].bursty) {
            d_blur[i] = d_outliers.fence(
                rows.row(i), rows.padded_length(), d_sharpness[i], d_weight.data());
        }
    }
}

perimeter_solver::problem unmixer::problem_for(index row, index span) const
{
    // Few samples reach the boundary of correlated sources, however clean they are.
    const float samples =
        d_correlated ? 1 : std::max(d_profiles[row].active_samples, 1.0f);
    return { row, span, d_weight.data(), samples, 0 };
}

/// Uses what is known of the sources, then checks the result.
void unmixer::finish()
{
    for (index i = 1; i <= d_sources; ++i) {
        d_alignments[i].reset();
        if (d_sampler) {
            refine_at_symbols(i);
        } else if (d_refiner) {
            d_alignments[i] = refine_by_decisions(d_rows, i, d_span);
        }
    }
    // With no dimension to spare, an output that is hardly flatter than noise is a
    // mixture.
    const auto is_blurred = [](const row_profile& row) {
        return row.kurtosis > -0.35f && row.snr_db < 12;
    };
    const bool blurred =
        d_sources == d_rows.rows() - 1 &&
        std::any_of(&d_profiles[1], &d_profiles[1] + d_sources, is_blurred);
    d_shared =
        d_dependence.update(d_rows, d_sources, d_profiles.data()).value_or(d_shared);
    d_mixed = d_shared || blurred;
}

small_matrix unmixer::used_basis() const
{
    const index dimensions = d_rows.rows() - 1;
    small_matrix square(dimensions, dimensions);
    for (index antenna = 0, column = 0; column < dimensions; ++antenna) {
        if (d_used[antenna]) {
            square.col(column++) = basis().col(antenna + 1).tail(dimensions);
        }
    }
    return square;
}

small_matrix unmixer::mixing() const
{
    const index dimensions = d_rows.rows() - 1;
    small_matrix result = small_matrix::Zero(d_antennas, dimensions);
    const small_matrix inverse = dimensions > 0 ? used_basis().inverse() : small_matrix();
    for (index antenna = 0, row = 0; row < dimensions; ++antenna) {
        if (d_used[antenna]) {
            result.row(antenna) = inverse.row(row++);
        }
    }
    return result;
}

/// An antenna is dead if it is constant, or hears its own noise and none of the sources.
unmixer::antenna_set unmixer::dead() const
{
    const small_matrix paths = mixing();
    const double by_chance =
        12 * static_cast<double>(d_sources) / static_cast<double>(d_rows.length());
    antenna_set result;
    for (index antenna = 0; antenna < d_antennas; ++antenna) {
        const auto heard = paths.row(antenna);
        result[antenna] =
            !d_duplicated[antenna] &&
            (!d_used[antenna] || heard.head(d_sources).squaredNorm() <
                                     std::min(by_chance, 0.1) * heard.squaredNorm());
    }
    return result;
}

} // namespace gr::robust::dsp
