// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/equalizer/training_fit.h"

#include "dsp/simd/kernels.h"
#include "dsp/sync/frequency_step.h"

#include <utility>

namespace gr::robust::dsp {

training_fit::training_fit(const filter_shape& shape,
                           const slicer& points,
                           index capacity,
                           criterion cost)
    : d_points(points),
      d_cost(cost),
      d_capacity(capacity),
      d_block(shape, points, capacity),
      d_search(shape.sps, shape.forward_taps - 1, capacity),
      d_symbols(shape.feedback_taps + capacity),
      d_trial(shape),
      d_best(shape),
      d_solver(shape.size()),
      d_best_solver(shape.size()),
      d_prior(shape.size()),
      d_ridge(shape.size()),
      d_gradient(shape.size()),
      d_step(shape.size()),
      d_slope(capacity),
      d_coupling(shape.size()),
      d_coupled_step(shape.size())
{
}

float training_fit::fit(const fit_request& wanted, index delay, bool may_move)
{
    d_request = wanted;
    const filter_shape& shape = d_trial.taps.shape;
    // What came before the first symbols is unknown, so they only fill the feedback taps.
    d_skipped = shape.feedback_taps <= wanted.known / 2 ? shape.feedback_taps : 0;
    d_run = wanted.run.first(wanted.known).after(d_skipped).first(d_capacity);
    d_symbols.clear();
    copy(*wanted.run.known,
         d_skipped + d_run.count,
         d_symbols + (shape.feedback_taps - d_skipped));
    d_run.known = d_symbols + shape.feedback_taps;
    rows().set_history(d_symbols);

    const float noise = wanted.hints.noise_share;
    start_trial(wanted.frequency, delay);
    keep_trial(iterate(3, false, noise));
    if (wanted.find_frequency) {
        symbol_run clipped = d_run;
        clipped.limit = std::min(d_run.limit, 4 * std::sqrt(d_run.level));
        start_trial(d_search.find(clipped, wanted.hints.frequency), delay);
        const score turned = iterate(4, true, noise);
        // One more real parameter lowers the error by 1 / (2 spare symbols) by chance.
        if (turned.error < d_best_score.error * (1 - 2 / turned.spare_symbols)) {
            keep_trial(turned);
        }
    }
    if (may_move && !wanted.plain && d_best_score.error < 2 * wanted.misfit_to_beat) {
        float bar = d_best_score.error * (1 - 3 / std::sqrt(d_best_score.spare_symbols));
        index tried = -1;
        for (index quarter = 0; quarter <= 4 && bar > 0; ++quarter) {
            const index other = (shape.forward_taps - 1) * quarter / 4;
            if (other == std::exchange(tried, other) || other == delay) {
                continue;
            }
            start_trial(d_best.correction.carrier.frequency, other);
            if (const score moved = iterate(2, false, noise); moved.error < bar) {
                keep_trial(moved);
                bar = moved.error;
            }
        }
    }
    return d_best_score.error;
}

acquisition training_fit::result() const
{
    return { d_best.correction.after(-d_skipped),
             d_request.run.timing,
             d_best_score.error * median_to_mean };
}

bool training_fit::shows_drift()
{
    const float freedom = static_cast<float>(d_run.count) - d_best_score.spare_symbols;
    const float spare_share =
        d_best_score.spare_symbols / static_cast<float>(d_run.count);
    d_block.evaluate(d_run.first((d_run.count + 1) / 2), d_best.taps, d_best.correction);
    const float energy = rows().weigh({ d_cost, rows().median_error() }).error_energy;
    rows().correlate(rows().weighted_errors(), d_gradient);
    d_best_solver.solve(d_gradient, d_step);
    // On a still channel, c^H P c is about half the error energy for each degree of
    // freedom.
    return real_inner(d_gradient, d_step, d_best.taps.shape.size()) * spare_share >
           1.3f * energy * freedom / 2;
}

void training_fit::extend()
{
    const symbol_run whole = d_request.run.after(d_skipped).first(d_capacity);
    while (d_run.count < whole.count) {
        // Half as many again: the frequency is not yet good enough to look further.
        symbol_run more =
            whole.after(d_run.count).first(std::max<index>(d_run.count / 2, 4));
        more.known.reset();
        rows().set_history(d_symbols + d_run.count);
        d_block.evaluate(more, d_best.taps, d_best.correction.after(d_run.count));
        const float gain = d_best.correction.gain;
        if (const float power = d_block.input().power * gain * gain;
            power < 0.2f || power > 5) {
            break; // The burst is over.
        }
        copy(rows().desired(),
             more.count,
             d_symbols + (d_best.taps.shape.feedback_taps + d_run.count));
        d_run.count += more.count;
        rows().set_history(d_symbols);
        d_trial = d_best;
        set_prior();
        const score extended = iterate(2, d_request.find_frequency, d_best_score.error);
        if (extended.error >
            std::max(4 * d_best_score.error, 0.05f * d_points.min_distance_squared())) {
            break;
        }
        keep_trial(extended);
    }
}

void training_fit::keep_trial(const score& achieved)
{
    std::swap(d_best, d_trial);
    std::swap(d_best_solver, d_solver);
    d_best_score = achieved;
    d_best_symbols = d_run.count;
}

void training_fit::start_trial(float frequency, index delay)
{
    d_trial.taps.taps.clear();
    d_trial.taps.delay = delay;
    d_trial.correction = { d_block.unit_gain(d_run), { 0, frequency } };
    set_prior();
}

/// A tap's likely power falls with its distance from the strongest path. Saying so lets a
/// sequence that is shorter than the filter train it. A plain sequence trains one tap.
void training_fit::set_prior()
{
    const filter_shape& shape = d_trial.taps.shape;
    const auto sps = static_cast<float>(shape.sps);
    const float falloff = d_request.plain ? 1e12f : 1;
    for (index i = 0; i < shape.size(); ++i) {
        const bool forward = i < shape.forward_taps;
        const float distance =
            forward ? static_cast<float>(std::abs(d_trial.taps.cursor() - i)) / sps
                    : static_cast<float>(shape.size() - i);
        d_prior[i] = (1 / (1 + falloff * distance * distance)) / (forward ? sps : 1);
    }
}

training_fit::score training_fit::iterate(int rounds, bool with_frequency, float error)
{
    const auto symbols = static_cast<float>(d_run.count);
    score now{ error, symbols };
    d_block.evaluate(d_run, d_trial.taps, d_trial.correction);
    for (int round = 0; round < rounds; ++round) {
        // Zero taps explain the zeros of on-off keying, which may be most of its symbols.
        rows().weigh({ d_cost, std::max(rows().median_error(), round == 0 ? error : 0) });
        now.spare_symbols = std::max(symbols - solve_step(now.error), 0.5f);
        if (with_frequency) {
            step_frequency(now.error);
        }
        blend(1, d_step, 1, d_trial.taps.taps, d_trial.taps.shape.size());
        d_block.evaluate(d_run, d_trial.taps, d_trial.correction);
        // Generalised cross-validation: the fit has seen these symbols, and not the next.
        const float optimism = symbols / now.spare_symbols;
        now.error = robust_mean(rows().error_powers(), d_run.count) * optimism * optimism;
    }
    return now;
}

/// A Newton step on the weighted errors and the prior. Returns the degrees of freedom.
float training_fit::solve_step(float noise_power)
{
    const index size = d_trial.taps.shape.size();
    const float total_weight = rows().fill(d_solver);
    for (index i = 0; i < size; ++i) {
        // The floors keep the matrix within float32's reach.
        d_ridge[i] = std::max(
            std::clamp(noise_power, 1e-6f, 1.0f) / total_weight / d_prior[i], 2e-5f);
    }
    rows().newton_step(d_solver, d_ridge.data(), d_trial.taps.taps, d_step);
    auto freedom = static_cast<float>(size);
    for (index i = 0; i < size; ++i) {
        freedom -= d_ridge[i] * d_solver.inverse_diagonal(i);
    }
    return freedom;
}

/// Extends the Newton step to the frequency, less the part that the taps explain.
void training_fit::step_frequency(float noise_power)
{
    const index size = d_trial.taps.shape.size();
    const float per_weight = 1 / std::max(d_solver.total_weight(), 1e-6f);
    // The step is damped as if the frequency were already known to 0.002 cycles a symbol.
    frequency_step step{ 0, std::min(noise_power, 1.0f) / (2 * 0.002f * 0.002f) };
    step.add(rows(), d_slope);
    rows().correlate(d_slope, d_coupling);
    d_solver.solve(d_coupling, d_coupled_step);
    step.gradient -= real_inner(d_coupling, d_step, size);
    step.hessian -= per_weight * real_inner(d_coupling, d_coupled_step, size);
    const float change = step.size(d_run.count);
    retune(d_trial.correction.carrier, -change, static_cast<float>(d_run.count - 1) / 2);
    blend(-change * per_weight, d_coupled_step, 1, d_step, size);
}

} // namespace gr::robust::dsp
