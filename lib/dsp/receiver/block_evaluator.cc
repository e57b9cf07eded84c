// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/receiver/block_evaluator.h"

#include "dsp/receiver/block_length.h"

#include <array>

namespace gr::robust::dsp {
namespace {

constexpr index history = longest_period;
/// A healthy link is checked for patterns once in so many symbols, in which a pattern
/// does the taps no harm.
constexpr index pattern_spacing = 512;
/// Fewer symbols than this show neither a pattern nor a gain.
constexpr index fewest_symbols = 16;

} // namespace

block_evaluator::block_evaluator(const slicer& points,
                                 index sps,
                                 const symbol_schedule& schedule,
                                 const link& known,
                                 symbol_estimator& estimator)
    : d_points(points),
      d_schedule(schedule),
      d_link(known),
      d_estimator(estimator),
      d_pass(block_length::longest, block_length::longest * sps + estimator.size().reach + 1),
      d_history(history),
      d_scratch(2 * history)
{
}

block_report block_evaluator::evaluate(block_request& block)
{
    const link_supervisor& supervisor = d_link.supervisor;
    const pll::tuning usual = d_link.carrier.tuning(block.run.count, supervisor.noise());
    block_report report = measure(block, usual);
    if (!d_estimator.is_supervised() || report.count < fewest_symbols || report.diverged) {
        return report;
    }
    const bool wider = d_link.options.track_carrier && d_link.carrier.is_automatic() &&
                       supervisor.suspects_carrier(report);
    const bool regain = report.count <= block_length::shortest && supervisor.suspects_gain(report);
    if ((!wider && !regain) || (wider && try_wider_loop(block, block, report)) ||
        (regain && try_new_gain(block, block, report))) {
        return report;
    }
    return measure(block, usual);
}

block_report block_evaluator::measure(block_request& block, const pll::tuning& tuning)
{
    d_pass.start(tuning);
    const bool in_groups = d_link.options.track_carrier && tuning.interval < block.run.count;
    block.loop = in_groups && !block.idle ? &d_pass : nullptr;
    block_report report = d_estimator.evaluate(block);
    if (block.loop != nullptr) {
        report.error *= d_pass.optimism();
        report.error_energy *= d_pass.optimism();
    } else if (d_link.options.track_carrier && !report.diverged) {
        d_pass.update(-report.gain_error.imag(), report.count);
    }
    report.training = block.run.known.has_value();
    report.fading = true;
    if (d_estimator.is_supervised() && !block.idle && !report.silent) {
        report.level_stepped = d_link.level.has_stepped(report.input_power);
        report.fading = d_link.coherent_symbols(d_estimator) < thresholds::fading_memory;
        report.symbols = classify_symbols(report);
    }
    return report;
}

pattern block_evaluator::classify_symbols(const block_report& block)
{
    if (d_schedule.in_plain_part()) {
        return pattern::periodic;
    }
    const bool due = d_since_classified >= pattern_spacing || d_last_pattern != pattern::random ||
                     !d_link.supervisor.locked() || block.level_stepped ||
                     d_link.supervisor.errors().has_jumped(block.error);
    if (!due || block.count < fewest_symbols) {
        return d_last_pattern;
    }
    d_since_classified = 0;
    copy(d_history, history, d_scratch + history);
    shift_in(d_estimator.soft_symbols(), block.count, d_scratch, 2 * history);
    if (const complex mean = d_points.alphabet().mean; power_of(mean) > 1e-3f) {
        for (index t = 0; t < 2 * history; ++t) {
            d_scratch.set(t, d_scratch[t] - mean);
        }
    }
    return classify(d_scratch + history, history);
}

/// A step in frequency may have begun in the last block, too late to show there. So the
/// wide loop starts on that block's symbols, and comes to this one with no slip.
bool block_evaluator::try_wider_loop(block_request block, block_request& chosen, block_report& report)
{
    const pll::tuning wide = d_link.carrier.wide_tuning(
        std::min(d_link.supervisor.noise(), d_link.supervisor.errors().lock_error()));
    d_pass.start(wide);
    if (d_link.supervisor.state() != link_state::coasting) {
        d_pass.track(d_points.alphabet(), d_history, history, { {}, 0 }, false, d_scratch);
    }
    const carrier& applied = d_link.carrier.as_applied();
    block.correction.carrier = { applied.phase + d_pass.phase(), applied.frequency + d_pass.frequency() };
    const block_report tried = measure(block, wide);
    if (!d_link.supervisor.accepts_wider_loop(report, tried)) {
        return false;
    }
    chosen = block;
    report = tried;
    return true;
}

/// Looks for a gain and phase at which the estimate works as before. The coasting phase
/// comes first, since any other may be a quarter turn off. Decisions pull in over a few
/// degrees only, so a long dropout tries other phases in turn.
bool block_evaluator::try_new_gain(block_request block, block_request& chosen, block_report& report)
{
    constexpr std::array<float, 7> degrees{ 22.5f, -22.5f, 45, 11, -11, 34, -34 };
    const link_supervisor& supervisor = d_link.supervisor;
    const index attempt = supervisor.attempt();
    const pll::tuning usual = d_link.carrier.tuning(block.run.count, supervisor.noise());
    const correction coasting = block.correction;
    for (index guess = 0; guess < (attempt > 0 ? 2 : 1); ++guess) {
        const float power = attempt % 2 == 0 ? d_link.level.recent_power() : d_link.level.nominal_power();
        complex factor = std::polar(std::sqrt(power) / std::sqrt(report.input_power),
                                    guess > 0 ? degrees[attempt % degrees.size()] * two_pi / 360 : 0);
        block.correction = coasting;
        block_report tried;
        for (int round = 0; round < 4 && is_usable_gain(factor); ++round) {
            block.correction.turn(d_link.options.track_carrier ? factor : std::abs(factor));
            block.signal_level = block.run.level;
            tried = measure(block, usual);
            factor = 1.0f + tried.gain_error;
        }
        if (tried.count > 0 && supervisor.accepts_new_gain(tried)) {
            chosen = block;
            report = tried;
            report.level_stepped = false;
            return true;
        }
    }
    return false;
}

void block_evaluator::remember(const block_report& block)
{
    shift_in(d_estimator.soft_symbols(), block.count, d_history, history);
    d_last_pattern = block.symbols;
    d_since_classified += block.count;
}

} // namespace gr::robust::dsp
