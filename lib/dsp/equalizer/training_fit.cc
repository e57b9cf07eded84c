// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/equalizer/training_fit.h"

#include "dsp/simd/kernels.h"

#include <utility>

namespace gr::robust::dsp {

training_fit::training_fit(const filter_shape& shape, index capacity, criterion cost)
    : d_cost(cost),
      d_segment(shape, capacity),
      d_search(shape.sps, shape.forward_taps - 1, capacity),
      d_trial(shape),
      d_best(shape),
      d_solver(shape.size()),
      d_best_solver(shape.size()),
      d_symbols(shape.feedback_taps + capacity),
      d_prior(shape.size()),
      d_ridge(shape.size()),
      d_gradient(shape.size()),
      d_step(shape.size()),
      d_slope(capacity),
      d_coupling(shape.size()),
      d_coupled_step(shape.size())
{
}

float training_fit::robust_error(const segment& evaluated)
{
    const float limit = 6 * evaluated.median_error();
    float total = 0;
    for (index t = 0; t < evaluated.count(); ++t) {
        total += std::min(evaluated.error_powers()[t], limit);
    }
    return total / static_cast<float>(evaluated.count());
}

float training_fit::fit(const request& wanted, const slicer& points)
{
    const symbol_run& run = wanted.run;
    start_trial(run, wanted.frequency, wanted.delay);
    keep_trial(iterate(run, points, 3, false, wanted.hints.noise_share));

    if (wanted.find_frequency) {
        const float limit = std::min(run.limit, 4 * std::sqrt(run.level));
        start_trial(
            run,
            d_search.find(
                run.samples, limit, *run.known, run.count, wanted.hints.frequency),
            wanted.delay);
        const score turned = iterate(run, points, 4, true, wanted.hints.noise_share);
        // One more real parameter lowers the error by 1 / (2 spare symbols) by chance.
        if (turned.error < d_best_score.error * (1 - 2 / turned.spare_symbols)) {
            keep_trial(turned);
        }
    }

    if (wanted.find_delay && d_best_score.error < 2 * wanted.error_to_beat) {
        float bar = d_best_score.error * (1 - 3 / std::sqrt(d_best_score.spare_symbols));
        index tried = -1;
        for (index quarter = 0; quarter <= 4 && bar > 0; ++quarter) {
            const index delay = (d_trial.shape.forward_taps - 1) * quarter / 4;
            if (delay == std::exchange(tried, delay) || delay == wanted.delay) {
                continue;
            }
            start_trial(run, d_best.carrier.frequency, delay);
            if (const score moved =
                    iterate(run, points, 2, false, wanted.hints.noise_share);
                moved.error < bar) {
                keep_trial(moved);
                bar = moved.error;
            }
        }
    }
    return d_best_score.error;
}

bool training_fit::shows_drift(symbol_run run, const slicer& points)
{
    const index size = d_best.shape.size();
    const float freedom = static_cast<float>(run.count) - d_best_score.spare_symbols;
    const float spare_share = d_best_score.spare_symbols / static_cast<float>(run.count);
    run.count /= 2;
    d_segment.evaluate(run, d_best, points);
    const float energy =
        d_segment.weigh({ d_cost, d_segment.median_error() }).error_energy;
    d_segment.correlate(d_segment.weighted_errors(), d_gradient);
    d_best_solver.solve(d_gradient, d_step);
    // On a still channel, c^H P c is about half the error energy for each degree of
    // freedom.
    return real_inner(d_gradient, d_step, size) * spare_share >
           1.3f * energy * freedom / 2;
}

float training_fit::extend(symbol_run run,
                           index symbols,
                           bool with_frequency,
                           const slicer& points)
{
    const filter_shape& shape = d_best.shape;
    copy(run.history, shape.feedback_taps, d_symbols);
    copy(*run.known, run.count, d_symbols + shape.feedback_taps);
    run.known = d_symbols + shape.feedback_taps;
    while (run.count < symbols) {
        // Half as many again: the frequency is not yet good enough to look further.
        const index more =
            std::min(std::max<index>(run.count / 2, 4), symbols - run.count);
        d_trial = d_best;
        d_trial.carrier.advance(static_cast<float>(run.count));
        d_segment.evaluate({ run.samples + run.count * shape.sps,
                             more,
                             run.level,
                             run.limit,
                             d_symbols + run.count,
                             std::nullopt },
                           d_trial,
                           points);
        if (const float power = d_segment.input().power; power < 0.2f || power > 5) {
            break; // The burst is over.
        }
        copy(d_segment.decided(), more, d_symbols + (shape.feedback_taps + run.count));
        run.count += more;
        d_trial.carrier = d_best.carrier;
        set_prior();
        const score extended =
            iterate(run, points, 2, with_frequency, d_best_score.error);
        if (extended.error >
            std::max(4 * d_best_score.error, 0.05f * points.min_distance_squared())) {
            break;
        }
        keep_trial(extended);
    }
    return d_best_score.error;
}

void training_fit::keep_trial(const score& achieved)
{
    std::swap(d_best, d_trial);
    std::swap(d_best_solver, d_solver);
    d_best_score = achieved;
    d_best_symbols = d_segment.count();
}

void training_fit::start_trial(const symbol_run& run, float frequency, index delay)
{
    d_trial.taps.clear();
    d_trial.carrier = { 0, frequency };
    d_trial.delay = delay;
    d_trial.gain = 1 / std::sqrt(run.level);
    d_segment.load(run, d_trial);
    d_trial.gain /= std::sqrt(std::max(d_segment.input().power, 1e-12f));

    set_prior();
}

/// A tap's likely power falls with its distance from the strongest path. Saying so lets a
/// sequence that is shorter than the filter train it.
void training_fit::set_prior()
{
    const filter_shape& shape = d_trial.shape;
    const auto sps = static_cast<float>(shape.sps);
    for (index i = 0; i < shape.size(); ++i) {
        const bool forward = i < shape.forward_taps;
        const float distance =
            forward ? static_cast<float>(
                          std::abs(shape.forward_taps - 1 - d_trial.delay - i)) /
                          sps
                    : static_cast<float>(shape.size() - i);
        d_prior[i] = (1 / (1 + distance * distance)) / (forward ? sps : 1);
    }
}

training_fit::score training_fit::iterate(const symbol_run& run,
                                          const slicer& points,
                                          int rounds,
                                          bool with_frequency,
                                          float error)
{
    const auto symbols = static_cast<float>(run.count);
    score now{ error, symbols };
    d_segment.evaluate(run, d_trial, points);
    for (int round = 0; round < rounds; ++round) {
        d_segment.weigh({ d_cost, d_segment.median_error() });
        now.spare_symbols = std::max(symbols - solve_step(now.error), 0.5f);
        if (with_frequency) {
            step_frequency(now.error);
        }
        blend(1, d_step, 1, d_trial.taps, d_trial.shape.size());
        d_segment.evaluate(run, d_trial, points);
        // Generalised cross-validation: the fit has seen these symbols, and not the next.
        const float optimism = symbols / now.spare_symbols;
        now.error = robust_error(d_segment) * optimism * optimism;
    }
    return now;
}

/// A Newton step on the weighted errors and the prior. Returns the degrees of freedom.
float training_fit::solve_step(float noise_power)
{
    const index size = d_trial.shape.size();
    const float total_weight = d_segment.fill(d_solver);
    for (index i = 0; i < size; ++i) {
        // The floor keeps the matrix within float32's reach.
        d_ridge[i] =
            std::max(std::min(noise_power, 1.0f) / total_weight / d_prior[i], 2e-5f);
    }
    d_segment.newton_step(d_solver, d_ridge.data(), d_trial.taps, d_step);

    auto freedom = static_cast<float>(size);
    for (index i = 0; i < size; ++i) {
        freedom -= d_ridge[i] * d_solver.inverse_diagonal(i);
    }
    return freedom;
}

/// Extends the Newton step to the frequency f, with u = dy/df as one more regressor.
void training_fit::step_frequency(float noise_power)
{
    const index size = d_trial.shape.size();
    const float per_weight = 1 / std::max(d_solver.total_weight(), 1e-6f);
    const float middle = static_cast<float>(d_segment.count() - 1) / 2;
    float pull = 0;
    // The step is damped as if f were already known to 0.002 cycles a symbol.
    float stiffness = std::min(noise_power, 1.0f) * per_weight / (2 * 0.002f * 0.002f);
    for (index t = 0; t < d_segment.count(); ++t) {
        const complex u = complex(0, two_pi * (middle - static_cast<float>(t))) *
                          d_segment.forward()[t];
        const float weight = d_segment.weights()[t] * per_weight;
        pull += weight * (std::conj(u) * d_segment.errors()[t]).real();
        stiffness += weight * power_of(u);
        d_slope.set(t, weight * u);
    }
    d_segment.correlate(d_slope, d_coupling);
    d_solver.solve(d_coupling, d_coupled_step);
    pull -= real_inner(d_coupling, d_step, size);
    stiffness -= real_inner(d_coupling, d_coupled_step, size);
    if (stiffness > 1e-6f) {
        const float reach = 0.1f / (middle + 1); // of the linear model
        const float change = std::clamp(pull / stiffness, -reach, reach);
        d_trial.carrier.frequency += change;
        d_trial.carrier.phase -= change * middle;
        blend(-change, d_coupled_step, 1, d_step, size);
    }
}

} // namespace gr::robust::dsp
