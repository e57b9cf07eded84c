// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/separator/unmixer.h"

#include "dsp/checks.h"
#include "dsp/separator/hull.h"

#include <Eigen/Eigenvalues>
#include <Eigen/LU>

#include <numeric>
#include <utility>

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

/// Sharpens the rows stage by stage. A row stays behind once its boundary is noise.
void unmixer::anneal(row_set& rows, index first, index last, index span, bool stop_rule)
{
    const int top = perimeter_solver::max_sharpness - (stop_rule ? 0 : 2);
    std::bitset<max_rows> stopped;
    for (index i = first; i <= last; ++i) {
        stopped[i] = !stop_rule && d_sharpness[i] > 7;
    }
    for (int stage = stop_rule ? 2 : 4; stage <= top; ++stage) {
        for (index i = first; i <= last; ++i) {
            d_sharpness[i] = stopped[i] ? d_sharpness[i] : stage;
        }
        // At a biased solution the fence would hide the very samples that can correct it.
        set_weights(rows, first, stop_rule || d_outliers.impulsive() ? last : 0);
        // In the soft stages noisy rows creep, and one row's step unsettles the others.
        const bool soft = stage <= 3;
        std::bitset<max_rows> settled = stopped;
        for (int sweep = 0; sweep < (soft ? 30 : stage == 4 ? 12 : 3); ++sweep) {
            bool moved = false;
            for (index i = first; i <= last; ++i) {
                if (settled[i]) {
                    continue;
                }
                auto task = problem_for(i, span);
                task.active_samples = stop_rule ? task.active_samples : 0;
                const auto result = d_solver.step(rows, task, stage);
                moved = moved || !result.settled;
                settled[i] = result.settled;
                stopped[i] = result.refused;
                d_sharpness[i] -= result.refused ? 1 : 0;
                rows.normalize(i);
            }
            settled = soft && moved ? stopped : settled;
        }
    }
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
    if (d_correlated || (gain > 0.02 && cleaner_db.maxCoeff() > 15)) {
        rebuild(inputs, sharpened);
    } else {
        d_sharpness = sharpness;
    }
}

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
