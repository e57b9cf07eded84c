// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/receiver/block_evaluator.h"

#include "dsp/receiver/block_length.h"

#include <array>

namespace gr::robust::dsp {
namespace {

/// A healthy link is checked for patterns once in so many symbols, in which a pattern
/// does the taps no harm.
constexpr index pattern_spacing = 512;
/// Fewer symbols than this show neither a pattern nor a gain.
constexpr index fewest_symbols = 16;
/// Times the noise: the most that one symbol adds to the scatter.
constexpr float scatter_limit = 8;
/// Rounds in which a gain and its decisions are fitted to each other.
constexpr int gain_rounds = 4;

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
      d_monitor(points, block_length::longest),
      d_pass(block_length::longest,
             block_length::longest * sps + estimator.size().reach + 1)
{
}

block_report block_evaluator::evaluate(block_request& block)
{
    const link_supervisor& supervisor = d_link.supervisor;
    const pll::tuning usual = d_link.carrier.tuning(block.run.count, supervisor.noise());
    block_report report = measure(block, usual);
    if (!d_estimator.is_supervised() || report.count < fewest_symbols ||
        report.diverged) {
        return report;
    }
    const bool widen = d_link.options.track_carrier && d_link.carrier.is_automatic() &&
                       supervisor.suspects_carrier(report);
    const bool regain =
        report.count <= block_length::shortest && supervisor.suspects_gain(report);
    if (!widen && !regain) {
        return report;
    }
    std::optional<evaluation> remedied =
        widen ? with_wider_loop({ block, report }) : std::nullopt;
    if (!remedied && regain) {
        remedied = with_new_gain({ block, report });
    }
    if (!remedied) {
        return measure(block, usual);
    }
    block = remedied->block;
    return remedied->report;
}

block_report block_evaluator::measure(block_request& block, const pll::tuning& tuning)
{
    d_pass.start(tuning);
    const bool in_groups =
        d_link.options.track_carrier && tuning.interval < block.run.count;
    block.loop = in_groups && !block.idle ? &d_pass : nullptr;
    block_report report = d_estimator.evaluate(block);
    report.training = block.run.known.has_value();
    if (block.idle || report.silent || report.diverged) {
        return report;
    }
    if (block.loop != nullptr) {
        report.error *= d_pass.optimism();
        report.error_energy *= d_pass.optimism();
    } else if (d_link.options.track_carrier) {
        d_pass.update(-report.gain_error.imag(), report.count);
    }
    if (d_link.supervisor.is_marginal(report.error)) {
        report.error = std::max(report.error, report.decision_error);
    }
    if (d_link.supervisor.needs_direction(report.error) &&
        report.count >= fewest_symbols) {
        const index judged = std::min(report.count, block_length::shortest);
        report.tangential_share =
            scatter_of(report.count - judged, judged).tangential_share();
    }
    report.fading = d_link.coherent_symbols(d_estimator) < thresholds::fading_memory;
    report.unsupervised = !d_estimator.is_supervised();
    if (d_estimator.is_supervised()) {
        report.level_stepped = d_link.level.has_stepped(report.input_power);
        report.symbols = pattern_of(report);
    }
    return report;
}

scatter block_evaluator::scatter_of(index first, index count)
{
    const float limit = scatter_limit * std::max(d_link.supervisor.noise(), 1e-6f);
    return d_monitor.scatter_of(d_estimator.soft_symbols() + first, count, limit);
}

pattern block_evaluator::pattern_of(const block_report& block)
{
    if (d_schedule.in_plain_part()) {
        return pattern::periodic;
    }
    const bool due = d_since_pattern >= pattern_spacing ||
                     d_last_pattern != pattern::random || !d_link.supervisor.locked() ||
                     block.level_stepped ||
                     d_link.supervisor.errors().has_jumped(block.error);
    if (!due || block.count < fewest_symbols) {
        return d_last_pattern;
    }
    d_since_pattern = 0;
    return d_monitor.pattern_of(d_estimator.soft_symbols(), block.count);
}

/// A step in frequency may have begun in the last block, too late to show there. So each
/// wider loop starts on that block's symbols, and comes to this one with no slip.
std::optional<block_evaluator::evaluation>
block_evaluator::with_wider_loop(const evaluation& plain)
{
    const link_supervisor& supervisor = d_link.supervisor;
    const float noise =
        std::min(supervisor.noise(), supervisor.errors().lock_error() / median_to_mean);
    const index count = plain.report.count;
    const scatter before = scatter_of(0, count);
    for (const pll::tuning& wider : d_link.carrier.wider_tunings(noise)) {
        d_pass.start(wider);
        if (supervisor.state() != link_state::coasting) {
            d_pass.track(d_points.alphabet(),
                         d_monitor.history(),
                         symbol_monitor::history_symbols,
                         { {}, 0 },
                         false,
                         d_decisions);
        }
        const carrier& applied = d_link.carrier.as_applied();
        evaluation tried = plain;
        tried.block.correction.carrier = { applied.phase + d_pass.phase(),
                                           applied.frequency + d_pass.frequency() };
        tried.report = measure(tried.block, wider);
        const scatter after = scatter_of(0, count);
        // The phase has taken up a part of the noise, all of it along the circle.
        const float saved = before.tangential -
                            after.tangential * d_pass.optimism() * d_pass.optimism() -
                            std::max(after.radial - before.radial, 0.0f);
        const float nats = saved / (2 * after.radial / static_cast<float>(count));
        const float widening = wider.bandwidth / d_link.carrier.bandwidth();
        if (supervisor.accepts_wider_loop(tried.report, nats, widening)) {
            return tried;
        }
    }
    return std::nullopt;
}

/// Looks for a gain and phase at which the estimate works as before. The coasting phase
/// comes first, since any other may be a quarter turn off. Decisions pull in over a few
/// degrees only, so a long dropout tries other phases in turn.
std::optional<block_evaluator::evaluation>
block_evaluator::with_new_gain(const evaluation& plain)
{
    constexpr std::array<float, 7> degrees{ 22.5f, -22.5f, 45, 11, -11, 34, -34 };
    const link_supervisor& supervisor = d_link.supervisor;
    const index attempt = supervisor.attempt();
    // While the level changes, an unbroken signal's phase is the PLL's to follow. Set
    // block by block, it would hide an error in frequency.
    const bool unbroken =
        supervisor.state() != link_state::coasting && d_link.carrier.is_automatic();
    const pll::tuning tuning =
        unbroken ? d_link.carrier.wider_tunings(supervisor.noise())[0]
                 : d_link.carrier.tuning(plain.report.count, supervisor.noise());
    const float power =
        attempt % 2 == 0 ? d_link.level.recent_power() : d_link.level.nominal_power();
    for (index guess = 0; guess < (attempt > 0 ? 2 : 1); ++guess) {
        complex factor =
            std::polar(std::sqrt(power) / std::sqrt(plain.report.input_power),
                       guess > 0 ? degrees[attempt % degrees.size()] * two_pi / 360 : 0);
        evaluation tried = plain;
        tried.block.signal_level = tried.block.run.level;
        for (int round = 0;
             round < gain_rounds && d_link.turn(tried.block.correction, factor);
             ++round) {
            tried.report = measure(tried.block, tuning);
            tried.report.level_stepped = false;
            tried.report.regained = true;
            factor = 1.0f + (unbroken ? tried.report.gain_error.real()
                                      : tried.report.gain_error);
        }
        if (supervisor.accepts_new_gain(tried.report)) {
            return tried;
        }
    }
    return std::nullopt;
}

void block_evaluator::remember(const block_report& block)
{
    d_monitor.remember(d_estimator.soft_symbols(), block.count);
    d_last_pattern = block.symbols;
    d_since_pattern += block.count;
}

} // namespace gr::robust::dsp
