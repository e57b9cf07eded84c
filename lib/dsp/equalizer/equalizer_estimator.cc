// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/equalizer/equalizer_estimator.h"

#include "dsp/receiver/block_length.h"
#include "dsp/receiver/link_thresholds.h"
#include "dsp/simd/kernels.h"

namespace gr::robust::dsp {
namespace {

/// The symbols that a block is judged by, from its end.
constexpr index judged_symbols = block_length::shortest;
/// The median of fewer is no scale for the weights.
constexpr index fewest_judged = 8;

/// Three for each tap, and at least 64. Known ones are used up to 128.
index fit_symbols(const filter_shape& shape, index training_length)
{
    if (training_length == 0) {
        return 0;
    }
    return std::clamp(training_length,
                      std::max<index>(3 * shape.size(), 64),
                      std::max<index>(3 * shape.size(), 128));
}

} // namespace

equalizer_estimator::equalizer_estimator(const algorithm& kind,
                                         const filter_shape& shape,
                                         const slicer& points,
                                         const symbol_schedule& schedule)
    : d_points(points),
      d_preconditioned(kind.preconditioned),
      d_filter(shape, kind),
      d_history(shape.feedback_taps),
      d_block(shape, points, block_length::longest),
      d_trial(shape, points, block_length::longest),
      d_fit_symbols(fit_symbols(shape, schedule.length())),
      d_fit(shape, points, d_fit_symbols, kind.cost)
{
    if (schedule.length() == 0 || schedule.is_plain()) {
        d_blind.emplace(shape, points, kind.cost);
    }
}

symbol_estimator::dimensions equalizer_estimator::size() const
{
    const filter_shape& shape = taps().shape;
    return { shape.forward_taps - 1,
             block_length::longest,
             d_fit_symbols + shape.feedback_taps,
             8,
             d_blind ? blind_fit::window(shape, d_points) : 0,
             0 };
}

void equalizer_estimator::set_options(const equalizer_options& options)
{
    if (options.textbook() != d_options.textbook()) {
        d_filter.restart();
    }
    d_options = options;
    if (!has_free_delay()) {
        taps().move_delay(options.decision_delay);
    }
}

index equalizer_estimator::first_delay() const
{
    return has_free_delay() ? taps().shape.default_delay() : d_options.decision_delay;
}

void equalizer_estimator::reset()
{
    taps().delay = first_delay();
    taps().set_transparent();
    d_filter.restart();
    d_clipping = {};
}

/// A textbook step size refers to the input as it is, so there the gain only undoes the
/// constellation's scale, as far as sums stay finite.
float equalizer_estimator::choose_gain(float gain, float preferred, float level)
{
    if (!is_supervised()) {
        preferred = level > 0
                        ? std::min(1 / d_points.scale(),
                                   conditioner::highest_amplitude / std::sqrt(level))
                        : gain;
    }
    if (preferred != gain) {
        taps().scale_forward_taps(gain / preferred);
    }
    return preferred;
}

symbol_run equalizer_estimator::clipped(symbol_run run, float level) const
{
    run.limit = d_options.clip_impulses ? d_clipping.limit(level) : run.limit;
    return run;
}

error_weight equalizer_estimator::weight_for(float median_error) const
{
    return { d_filter.cost(),
             median_error,
             static_cast<float>(d_options.kernel_width) / d_points.scale() };
}

block_report equalizer_estimator::evaluate(const block_request& block)
{
    segment& rows = d_block.rows();
    rows.set_history(d_history);
    d_block.evaluate(
        clipped(block.run, block.signal_level), taps(), block.correction, block.loop);

    block_report report;
    report.count = block.run.count;
    report.input_power = d_block.input().power;
    report.silent = report.input_power == 0;
    report.diverged = !(rows.error_energy() < 1e30f);
    if (report.diverged) {
        return report;
    }
    report.error = rows.recent_error(judged_symbols);
    const error_weight weight = weight_for(
        report.count < fewest_judged ? std::max(report.error, block.typical_error)
                                     : report.error);
    if (!is_supervised() && block.may_adapt && !report.silent) {
        report.diverged = !run_textbook(block.run, weight);
        report.error = rows.recent_error(judged_symbols);
    }
    report.turns_away = rows.turns_away(thresholds::turned_away * block.typical_error);
    report.error_energy = rows.error_energy();
    report.symbol_power = rows.desired_energy() / static_cast<float>(report.count);
    const weighted_sums& sums = rows.weigh(weight);
    report.gain_error = sums.gain_error();
    report.phase_variance = sums.phase_variance();
    // Feedback taps can learn to repeat their own decisions, with no error and no input.
    report.self_driven = taps().shape.feedback_taps > 0 && is_supervised() &&
                         !block.run.known && report.count >= judged_symbols &&
                         real_inner(rows.forward(), rows.forward(), report.count) <
                             0.02f * rows.desired_energy();
    return report;
}

bool equalizer_estimator::run_textbook(const symbol_run& run, const error_weight& weight)
{
    // A step size refers to the constellation's own scale, and the taps work at unit
    // power.
    const bool signs = d_filter.cost() == criterion::absolute_error;
    const double step = d_options.step_size * std::pow(d_points.scale(), signs ? 1 : 2);
    return d_filter.step_each(
        d_block.rows(),
        [&run, this](index t, complex output) {
            return run.known ? (*run.known)[t] : d_points.nearest(output);
        },
        signs ? error_weight::unit_sign() : weight,
        d_preconditioned ? d_options.forgetting_factor : step);
}

timing_error equalizer_estimator::learn(const block_request& block, bool adapt)
{
    const segment& rows = d_block.rows();
    if (d_options.clip_impulses && !block.may_be_noise &&
        d_clipping.trial_due(d_block.input().clipped)) {
        symbol_run looser = clipped(block.run, block.signal_level);
        looser.limit *= clip_control::trial_ratio;
        d_trial.rows().set_history(d_history);
        d_trial.repeat(looser, taps(), block.correction, block.loop);
        d_clipping.learn(rows.error_energy(), d_trial.rows().error_energy());
    }
    const index sps = block.run.sps;
    // The taps' noise depends on the step alone, so on a still channel every other block
    // is enough. The timing loop needs the gradient of each.
    d_rests = !d_rests && d_filter.is_settled();
    if (!is_supervised() || ((!adapt || d_rests) && sps == 1)) {
        return {};
    }
    const const_planar gradient = d_filter.find_gradient(rows);
    timing_error timing;
    if (sps > 1) {
        const tap_slope slope(taps().taps, gradient, taps().shape.forward_taps);
        timing = { slope.projection /
                       (slope_power(sps) * static_cast<float>(rows.count())),
                   block.typical_error / median_to_mean / (2 * slope_power(sps)),
                   slope.centroid - static_cast<float>(taps().cursor()),
                   transitions(rows.desired(), rows.count()) };
    }
    if (adapt) {
        d_filter.step(rows, block.typical_error);
    }
    return timing;
}

void equalizer_estimator::commit()
{
    copy(d_block.rows().next_history(), taps().shape.feedback_taps, d_history);
}

training_score equalizer_estimator::score(const block_request& training)
{
    segment& rows = d_trial.rows();
    rows.set_history(d_history);
    d_trial.evaluate(clipped(training.run.first(judged_symbols), training.run.level),
                     taps(),
                     training.correction);
    if (!(rows.error_energy() < 1e30f)) {
        return {};
    }
    const float error = rows.recent_error(judged_symbols);
    return { robust_mean(rows.error_powers(), rows.count()),
             error,
             d_trial.input().power,
             rows.weigh({ criterion::correntropy, error }).gain_error() };
}

float equalizer_estimator::fit(const fit_request& training)
{
    d_fitted = training;
    d_fitted.run = clipped(training.run, training.run.level);
    return is_supervised() ? d_fit.fit(d_fitted, first_delay(), has_free_delay()) : 1;
}

acquisition equalizer_estimator::adopt_fit()
{
    if (!is_supervised()) { // The recursions start from zero taps.
        taps().taps.clear();
        d_filter.restart();
        return { { 1 / std::sqrt(d_fitted.run.level), { 0, d_fitted.frequency } },
                 {},
                 1 };
    }
    if (d_fitted.plain) {
        d_filter.restart();
    } else {
        const bool drifting = d_fit.shows_drift();
        d_fit.extend();
        d_filter.restart(d_fit.solver(), d_fit.symbols(), drifting);
    }
    taps() = d_fit.taps();
    return d_fit.result();
}

blind_score equalizer_estimator::fit_blindly(const blind_request& window)
{
    blind_request request = window;
    request.running.run = clipped(window.running.run, window.running.run.level);
    return d_blind->fit(request, taps(), has_free_delay());
}

acquisition equalizer_estimator::adopt_blind_fit()
{
    taps() = d_blind->taps();
    if (const least_squares* solver = d_blind->solver()) {
        d_filter.restart(*solver, d_blind->symbols() / 2, false);
    } else {
        d_filter.restart();
    }
    return d_blind->result();
}

} // namespace gr::robust::dsp
