// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/separator/row_solver.h"

#include "dsp/separator/dependence.h"
#include "dsp/separator/hull.h"

namespace gr::robust::dsp {
namespace {

/// In the soft stages noisy rows creep, and one row's step unsettles the others.
constexpr int last_soft_stage = 3;
constexpr int soft_sweeps = 30;
constexpr std::array sweeps_from_last_soft_stage{ soft_sweeps, 12, 3 };

/// Two envelopes must depend on each other by so many standard deviations.
constexpr float saddle_sigmas = 3;

/// From few samples a fence is too rough to be worth it on a link with no impulses.
constexpr index fewest_for_a_fence = 448;

/// Correlated sources are suspected if a row stops below this stage. They are then
/// sharpened over these stages, and must lower the log contrast, and their noise, by
/// this.
constexpr int clean_stage = 7;
constexpr int first_forced_stage = 4;
constexpr int last_forced_stage = 9;
constexpr double contrast_gain_per_source = 0.015;
constexpr float mean_gain_db = 4;
/// One row can also have stopped too soon by chance.
constexpr float lone_gain_db = 15;
/// Its quantiles show that more surely than its peaks, which overfitting sharpens too.
constexpr float lone_noise_ratio = 5;

/// A sparse row minimises the sum of log(|y|^2 + this share of its power).
constexpr float sparse_floor = 0.02f;
/// A higher floor has fewer false minima, so it starts at 1 and sinks by this each sweep.
constexpr float floor_decay = 0.85f;
/// A step below this, 60 dB under the row, changes nothing.
constexpr double negligible_step = 1e-3;

/// A real source has no image apart from itself, and needs its perimeter.
constexpr float nearly_circular = 0.25f;

constexpr int closing_rounds = 3;

/// A known source needs less proof that it is bounded than noise does.
constexpr float least_flatness = 0.5f;
/// A row with less noise than this has an edge, whatever its kurtosis.
constexpr float sharp_noise_share = 0.03f;

/// A row that moves further than this in one block may be on its way to another source.
constexpr double longest_move = 0.5;
/// The power that a row of the rest can have, after 1 in the last block.
constexpr double least_rest_power = 0.2;
constexpr double most_rest_power = 3;

/// So many directions of about one level are noise, and not worth a coefficient each.
constexpr index fewest_even_rows = 3;
constexpr double even_spread = 3.3;

/// Replaces rows i and j < i by their sum and their difference, with row j turned by
/// `angle`.
void turn_pair(row_set& rows, index i, index j, double angle)
{
    small_row sum = small_row::Unit(i + 1, i);
    sum[j] = std::polar(1.0, angle);
    rows.replace(i, sum);
    sum[j] *= -2;
    rows.replace(j, sum);
    rows.normalize(i);
    rows.normalize(j);
}

/// The angle at which two rows' sum and difference are clearly sparser than they are.
std::optional<float> sparser_turn(const row_set& rows, index i, index j)
{
    constexpr int angles = 8;
    constexpr index most_samples = 2048;
    constexpr float near_zero = 0.05f;
    constexpr float clear_gain = 0.2f; // of the samples, in both rows together
    const index stride = rows.length() / most_samples + 1;
    // The share of samples in which a x + b y is near zero.
    const auto zeros = [&](complex a, complex b) {
        index count = 0;
        for (index t = 0; t < rows.length(); t += stride) {
            count +=
                power_of(a * rows.row(i)[t] + b * rows.row(j)[t]) < near_zero ? 1 : 0;
        }
        return static_cast<float>(count * stride) / rows.count();
    };
    float most = zeros(1, 0) + zeros(0, 1) + clear_gain;
    std::optional<float> best;
    for (int k = 0; k < angles; ++k) {
        const float angle = two_pi * static_cast<float>(k) / (2 * angles);
        const complex turn = std::polar(std::sqrt(0.5f), angle);
        const float share = zeros(std::abs(turn), turn) + zeros(std::abs(turn), -turn);
        if (share > most) {
            most = share;
            best = angle;
        }
    }
    return best;
}

} // namespace

row_solver::row_solver(index capacity)
    : d_perimeter(capacity),
      d_profiler(capacity),
      d_fence(capacity),
      d_weight(cells_in(capacity) * cell),
      d_row_weight(d_weight),
      d_silence(d_weight),
      d_hull(2 * capacity + 1)
{
}

void row_solver::flatten(row_set& rows, index first, index last)
{
    descend(rows, first, last);
    if (leave_saddles(rows, first, last)) {
        descend(rows, first, last);
    }
}

/// The sum and the difference of two like sources are a saddle, and the principal axes of
/// two equally strong ones lie on it. There the envelopes' cumulant equals each row's
/// kurtosis, and the twist shows the phase at which the rows add up to a source.
bool row_solver::leave_saddles(row_set& rows, index first, index last)
{
    std::array<row_profile, max_rows> profiles;
    row_mask turned;
    for (index i = first; i <= last; ++i) {
        const row_profile& x = profiles[i] = d_profiler.profile(rows, i);
        for (index j = first; j < i && !turned[i] && !x.bursty(); ++j) {
            const row_profile& y = profiles[j];
            if (turned[j] || y.bursty()) {
                continue;
            }
            const cross_cumulants common = cross_cumulants_of(rows, i, j);
            const float by_chance =
                saddle_sigmas /
                std::sqrt(std::min(x.independent_samples, y.independent_samples) + 1);
            if (common.envelope < std::min(-by_chance, (x.kurtosis + y.kurtosis) / 4)) {
                turn_pair(rows, i, j, std::arg(-common.twist) / 2);
                turned.set(i).set(j);
            }
        }
    }
    return turned.any();
}

void row_solver::descend(row_set& rows, index first, index last)
{
    bool settled = false;
    for (int sweep = 0; sweep < soft_sweeps && !settled; ++sweep) {
        settled = true;
        for (index i = first; i <= last; ++i) {
            d_profiler.levelling_weights(rows, i, d_row_weight.data());
            settled &=
                d_perimeter.step(rows, { i, last + 1, d_row_weight.data(), 0, 0 }, 1)
                    .settled;
            rows.normalize(i);
        }
    }
}

/// The likelihood of Gaussian signals whose levels change, by reweighted least squares.
void row_solver::part_in_time(row_set& rows)
{
    double longest = 1;
    for (int sweep = 0; sweep < soft_sweeps && longest > negligible_step; ++sweep) {
        longest = 0;
        for (index i = 1; i < rows.rows(); ++i) {
            d_profiler.inverse_levels(rows, i, d_row_weight.data());
            longest = std::max(
                longest,
                d_perimeter.least_squares(rows, i, rows.rows(), d_row_weight.data()));
            rows.normalize(i);
        }
    }
}

/// One round of iteratively reweighted least squares.
double row_solver::step_sparse(row_set& rows, index row, index span, float floor_share)
{
    const const_planar y = rows.row(row);
    const float floor =
        floor_share * real_inner(y, y, rows.length()) / rows.count() + 1e-20f;
    for (index t = 0; t < rows.padded_length(); ++t) {
        d_row_weight[t] = floor / (power_of(y[t]) + floor);
    }
    return d_perimeter.least_squares(rows, row, span, d_row_weight.data());
}

void row_solver::thin_out(row_set& rows, index first, index last)
{
    float floor = 1;
    for (int sweep = 0; sweep < soft_sweeps; ++sweep) {
        for (index i = first; i <= last; ++i) {
            step_sparse(rows, i, last + 1, floor);
            rows.normalize(i);
        }
        floor = std::max(floor * floor_decay, sparse_floor);
        // Keyed sources have no kurtosis to lead the steps off an even mixture of two.
        for (index i = first; sweep == soft_sweeps / 2 && i <= last; ++i) {
            for (index j = first; j < i; ++j) {
                if (const auto angle = sparser_turn(rows, i, j)) {
                    turn_pair(rows, i, j, *angle);
                }
            }
        }
    }
}

/// Renews the Gaussian sources and the rest, and chooses the rows that a source draws on.
bool row_solver::decorrelate(solution& result)
{
    const row_mask gaussian = result.rows_of(source_kind::gaussian);
    bool steady = true;
    for (index i = 1; i <= result.dimensions(); ++i) {
        if (gaussian[i]) {
            result.rows.decorrelate(i);
        } else if (i > result.sources) {
            const double power = result.rows.orthonormalize(i);
            steady = steady && power > least_rest_power && power < most_rest_power;
        }
    }
    const bool even = result.sources > 0 &&
                      result.dimensions() - result.sources >= fewest_even_rows &&
                      result.spread_of_the_rest() < even_spread;
    result.span = 1 + (even ? result.sources : result.dimensions());
    result.steer(even ? row_mask().set() : gaussian);
    return steady;
}

row_solver::batch row_solver::bounded_rows(solution& result)
{
    return { result.rows,  result.state.data(),  result.rows_of(source_kind::bounded),
             result.span,  result.impulse_share, result.correlated,
             result.images };
}

/// Leaves out the missing samples, and those beyond the fence of any steady row.
void row_solver::set_weights(const batch& job, bool fenced)
{
    d_blur.fill(0);
    const index length = job.rows.padded_length();
    std::copy_n(job.rows.present(), length, d_weight.data());
    fenced = is_impulsive(job.impulse_share) ||
             (fenced && job.rows.length() >= fewest_for_a_fence);
    for (index i = 1; fenced && i < job.span; ++i) {
        const row_state& row = job.state[i];
        // The fence samples the whole block, and would take a gap for the inside.
        if (job.chosen[i] &&
            2 * row.profile.active_samples > static_cast<float>(length) &&
            !row.profile.bursty()) {
            d_blur[i] = d_fence.apply(job.rows.row(i),
                                      length,
                                      row.sharpness,
                                      job.impulse_share,
                                      d_weight.data());
        }
    }
}

perimeter_solver::problem row_solver::problem_for(const batch& job, index row)
{
    const row_profile& profile = job.state[row].profile;
    // Few samples reach the boundary of correlated sources, however clean they are.
    const float samples = job.correlated ? 1 : std::max(profile.active_samples, 1.0f);
    perimeter_solver::problem task{ row, job.span, d_weight.data(), samples, 0 };
    task.circular = job.images && profile.noncircularity < nearly_circular;
    if (!profile.bursty()) {
        return task;
    }
    // Where a burst is off, all that its row holds is noise and the others' leakage. The
    // likelihood would divide that by the noise power. The geometric mean with the
    // burst's own keeps noise alone from pulling the row, where the others are off too.
    const row_profile now = d_profiler.profile(job.rows, row);
    if (now.bursty()) {
        const float level = std::sqrt(now.power * (now.quiet_power + 1e-8f * now.power));
        const float counted = std::max(now.independent_samples, now.quiet_samples / 2);
        d_profiler.mark_quiet(job.rows, 1 / (2 * counted * level), d_silence.data());
        task.silence = d_silence.data();
    }
    return task;
}

/// Sharpens the rows stage by stage. A row stays behind once its boundary is noise.
void row_solver::anneal(const batch& job, bool stop_rule)
{
    row_mask going = job.chosen;
    for (index i = 1; !stop_rule && i < job.span; ++i) {
        going[i] = going[i] && job.state[i].sharpness <= clean_stage;
    }
    const int top = stop_rule ? perimeter_solver::max_sharpness : last_forced_stage;
    for (int stage = stop_rule ? 2 : first_forced_stage; stage <= top && going.any();
         ++stage) {
        row_mask due;
        for (index i = 1; i < job.span; ++i) {
            due[i] = going[i] && (!stop_rule || job.state[i].sharpness < stage);
            job.state[i].sharpness = due[i] ? stage : job.state[i].sharpness;
        }
        if (due.any()) {
            // At a biased solution the fence would hide the samples that correct it.
            set_weights(job, stop_rule);
            going &= ~solve_stage(job, due, stage, stop_rule);
        }
    }
}

/// Sweeps over some rows at one sharpness. Returns those that the stop rule refused.
row_mask
row_solver::solve_stage(const batch& job, row_mask chosen, int stage, bool stop_rule)
{
    const int sweeps =
        sweeps_from_last_soft_stage[std::clamp(stage - last_soft_stage, 0, 2)];
    row_mask refused;
    row_mask moving = chosen;
    for (int sweep = 0; sweep < sweeps && moving.any(); ++sweep) {
        moving = stage <= last_soft_stage ? chosen & ~refused : moving;
        for (index i = 1; i < job.span; ++i) {
            if (!moving[i]) {
                continue;
            }
            auto task = problem_for(job, i);
            task.active_samples = stop_rule ? task.active_samples : 0;
            const auto outcome = d_perimeter.step(job.rows, task, stage);
            moving[i] = !outcome.settled;
            refused[i] = outcome.refused;
            job.state[i].sharpness = outcome.refused ? stage - 1 : stage;
            job.rows.normalize(i);
        }
    }
    return refused;
}

void row_solver::sharpen(row_set& rows,
                         index row,
                         const row_state& state,
                         float impulse_share)
{
    std::array<row_state, max_rows> states;
    states[row] = state;
    anneal({ rows,
             states.data(),
             row_mask().set(row),
             rows.rows(),
             impulse_share,
             false,
             false },
           true);
}

/// The logarithm of the paper's contrast, up to a constant, on the samples with weight.
double row_solver::log_contrast(const solution& result)
{
    double total = -result.log_determinant();
    for (index i = 1; i <= result.sources; ++i) {
        index count = 0;
        for (index t = 0; t < result.rows.length(); ++t) {
            d_hull[count] = result.rows.row(i)[t];
            count += d_weight[t] > 0 ? 1 : 0;
        }
        total += std::log(hull_perimeter(d_hull.data(), count, d_hull.data() + count));
    }
    return total;
}

/// Correlated sources bias the soft stages, and the stop rule takes the result for noise.
/// Going on without it is right if that lowers the exact contrast and cleans the rows.
void row_solver::sharpen_correlated_sources(const row_set& inputs, solution& result)
{
    const batch job = bounded_rows(result);
    const auto count = static_cast<index>(job.chosen.count());
    bool stopped_early = false;
    std::array<float, max_rows> stopped_db{};
    for (index i = 1; i <= result.sources; ++i) {
        stopped_early |= job.chosen[i] && result.state[i].sharpness < clean_stage;
        stopped_db[i] = d_profiler.profile(result.rows, i).edge_snr_db;
    }
    if (count < 2 || !stopped_early) {
        return;
    }
    std::array<float, max_rows> stopped_noise{};
    for (index i = 1; i <= result.sources; ++i) {
        stopped_noise[i] = d_profiler.shape(result.rows, i).edge_noise_share;
    }
    const small_matrix stopped = result.basis();
    const auto stopped_state = result.state;
    anneal(job, false);
    float total_db = 0;
    bool one_is_cleaner = false;
    for (index i = 1; i <= result.sources; ++i) {
        const float gain_db =
            d_profiler.profile(result.rows, i).edge_snr_db - stopped_db[i];
        total_db += gain_db;
        one_is_cleaner |=
            gain_db > lone_gain_db ||
            d_profiler.shape(result.rows, i).edge_noise_share * lone_noise_ratio <
                stopped_noise[i];
    }
    const bool cleaner = total_db > mean_gain_db * static_cast<float>(count);
    const small_matrix sharpened = result.basis();
    if (cleaner || one_is_cleaner) {
        set_weights(job, true);
        const double after = log_contrast(result);
        result.rows.reassign(inputs, stopped);
        const double gain = log_contrast(result) - after;
        result.correlated =
            cleaner && gain > contrast_gain_per_source * static_cast<double>(count);
        if (result.correlated || (gain > 0 && one_is_cleaner)) {
            result.rows.reassign(inputs, sharpened);
            anneal(job, true);
            return;
        }
    }
    result.rows.reassign(inputs, stopped);
    result.state = stopped_state;
}

/// Only a solved row shows its kind for certain.
void row_solver::settle_kinds(solution& result)
{
    std::array<float, max_rows> order{};
    for (index i = 1; i <= result.sources; ++i) {
        row_state& row = result.state[i];
        row.profile = d_profiler.profile(result.rows, i);
        const float flatness = row.profile.flatness(result.dimensions());
        row.evident = row.evident || flatness > 1;
        if (row.kind != source_kind::bounded || flatness < least_flatness) {
            const row_shape shape = d_profiler.shape(result.rows, i);
            const source_kind if_steady = shape.noise_share < sharp_noise_share
                                              ? source_kind::bounded
                                              : source_kind::gaussian;
            row.kind =
                shape.sparse || row.profile.bursty() ? source_kind::sparse : if_steady;
        }
        order[i] = row.kind == source_kind::gaussian ? 1 : 0;
    }
    result.sort_rows(result.sources, order);
}

void row_solver::solve(const row_set& inputs, solution& result)
{
    decorrelate(result);
    anneal(bounded_rows(result), true);
    sharpen_correlated_sources(inputs, result);
    // What is not bounded depends on the bounded rows, and they on it.
    for (int round = 0; round < closing_rounds; ++round) {
        settle_kinds(result);
        if (static_cast<index>(result.rows_of(source_kind::bounded).count()) ==
            result.span - 1) {
            break;
        }
        follow(result);
    }
    decorrelate(result);
    for (index i = 1; i <= result.dimensions(); ++i) {
        result.state[i].profile = d_profiler.profile(result.rows, i);
    }
}

bool row_solver::follow(solution& result)
{
    bool steady = decorrelate(result);
    const batch job = bounded_rows(result);
    set_weights(job, true);
    for (index i = 1; i <= result.sources; ++i) {
        row_state& row = result.state[i];
        double distance = 0;
        if (row.kind == source_kind::bounded) {
            auto task = problem_for(job, i);
            task.blur = d_blur[i];
            distance =
                d_perimeter
                    .follow(result.rows, task, row.sharpness, row.profile.edge_snr_db)
                    .distance;
        } else if (row.kind == source_kind::sparse) {
            distance = step_sparse(result.rows, i, result.span, sparse_floor);
            distance += step_sparse(result.rows, i, result.span, sparse_floor);
        }
        steady = steady && distance < longest_move;
    }
    return steady;
}

} // namespace gr::robust::dsp
