// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/equalizer/equalizer.h"

#include "dsp/checks.h"
#include "dsp/simd/kernels.h"

#include <utility>

namespace gr::robust::dsp {
namespace {

filter_shape checked_shape(const equalizer_design& design)
{
    return { in_range("num_taps", design.num_taps, 1, equalizer_design::max_taps),
             in_range("num_feedback_taps",
                      design.num_feedback_taps,
                      0,
                      equalizer_design::max_feedback_taps),
             in_range("sps", design.sps, 1, equalizer_design::max_sps) };
}

void check_tuning(const char* name, double value, double most, bool applies)
{
    require(applies || value == 0, name, "0 for this algorithm", value);
    in_range(name, value, 0, most);
}

} // namespace

equalizer::equalizer(const equalizer_design& design, const equalizer_options& options)
    : receiver_engine(design.points, design.training_sequence, 0),
      d_algorithm(design.algorithm),
      d_filter(checked_shape(design)),
      d_fit_symbols(d_training_length == 0
                        ? blind_fit::window(d_filter.shape, d_slicer)
                        : std::clamp(d_training_length,
                                     std::max<index>(3 * num_taps(), 64),
                                     std::max<index>(3 * num_taps(), 128))),
      d_history(design.num_feedback_taps),
      d_stream(design.sps,
               design.num_taps - 1,
               std::max(d_fit_symbols + design.num_feedback_taps, block_length::longest)),
      d_block(d_filter.shape, block_length::longest),
      d_trial(d_filter.shape, block_length::longest),
      d_fit(d_filter.shape, d_training_length > 0 ? d_fit_symbols : 0, d_algorithm.cost),
      d_block_update(num_taps(), d_algorithm.preconditioned),
      d_textbook_update(d_filter.shape, d_algorithm.preconditioned),
      d_monitor(d_slicer.min_distance_squared())
{
    if (d_training_length == 0) {
        d_blind.emplace(d_filter.shape, d_slicer, d_algorithm.cost);
    }
    set_options(options);
    reset();
}

void equalizer::set_options(const equalizer_options& options)
{
    in_range(
        "decision_delay", options.decision_delay, -1, d_filter.shape.forward_taps - 1);
    check_tuning("kernel_width",
                 options.kernel_width,
                 1e12,
                 d_algorithm.cost == criterion::correntropy);
    check_tuning("step_size", options.step_size, 1e30, !d_algorithm.preconditioned);
    check_tuning(
        "forgetting_factor", options.forgetting_factor, 1, d_algorithm.preconditioned);

    if (options.textbook() != d_options.textbook()) {
        d_block_update.restart();
        d_textbook_update.restart();
        d_length.restart();
        d_gain_is_stale = true;
    }
    if (!options.track_carrier) {
        d_filter.carrier.frequency = d_locked_frequency = 0;
    }
    d_options = options;
    if (options.decision_delay >= 0 && options.decision_delay != d_filter.delay) {
        d_filter.move_delay(options.decision_delay);
    }
}

void equalizer::reset()
{
    d_filter.delay = d_options.decision_delay >= 0 ? d_options.decision_delay
                                                   : d_filter.shape.default_delay();
    d_filter.carrier = {};
    d_filter.gain = 1;
    d_filter.set_transparent();
    d_guard.restart();
    d_block_update.restart();
    d_textbook_update.restart();
    d_monitor.restart(1);
    d_clipping = {};
    d_blind_schedule = {};
    d_length.restart();
    d_waiting = true;
    d_training_left = 0;
    d_locked_frequency = 0;
}

void equalizer::get_taps(complex* taps) const
{
    d_filter.export_taps(d_slicer.scale(), taps);
}

void equalizer::set_taps(const std::vector<complex>& taps)
{
    require(static_cast<index>(taps.size()) == num_taps(),
            "the length of taps",
            "num_taps + num_feedback_taps = " + std::to_string(num_taps()),
            taps.size());
    for (const complex tap : taps) {
        require(std::abs(tap) <= 1e18f, "taps", "finite and at most 1e18", tap);
    }
    d_filter.gain = 1 / d_slicer.scale();
    d_filter.import_taps(d_slicer.scale(), taps.data());
    d_waiting = false;
    d_gain_is_stale = true;
    d_blind_schedule.wait(d_fit_symbols);
}

void equalizer::begin_stream()
{
    d_stream.restart();
    d_history.clear();
    d_training_left = 0;
}

receiver_status equalizer::status() const
{
    receiver_status now = d_counts;
    now.locked = d_monitor.locked();
    now.evm_db = 10 * std::log10(d_monitor.mean_square_error());
    now.carrier_offset = d_filter.carrier.frequency;
    now.memory = d_options.textbook() ? 0 : d_block_update.memory();
    now.dropouts = d_guard.dropouts();
    now.bad_samples = d_stream.bad_samples();
    return now;
}

const complex* equalizer::errors()
{
    interleave(d_slicer.scale(), d_block.errors(), d_errors.data(), d_block.count());
    return d_errors.data();
}

symbol_span equalizer::next()
{
    while (const auto start = d_stream.due_mark()) {
        if (!answer_mark(*start)) {
            return {};
        }
    }
    symbol_run run = acquire_blindly() ? next_run() : symbol_run{};
    if (run.count == 0) {
        return {};
    }
    prepare(run);
    d_block.evaluate(run, d_filter, d_slicer);
    const bool follows_silence = std::exchange(d_in_silence, d_block.is_silent());
    if (run.count > block_length::shortest && !d_in_silence &&
        (follows_silence || d_guard.suspects(d_block, d_monitor))) {
        d_length.restart();
        run = next_run();
        d_block.evaluate(run, d_filter, d_slicer);
    }
    if (!d_waiting && d_block.is_bounded()) {
        adapt(run, screen(run));
    }
    if (!d_block.is_bounded()) { // The guard may have put another block in its place.
        start_over(run);
    }

    const index count = run.count;
    interleave(d_slicer.scale(), d_block.outputs(), d_symbols.data(), count);
    copy(d_block.history(), d_filter.shape.feedback_taps, d_history);
    d_filter.carrier.advance(static_cast<float>(count));
    if (d_blind) {
        const float power = d_block.input().power / d_filter.gain / d_filter.gain;
        d_blind_schedule.observe(count, power, d_monitor.locked());
    }
    d_counts.symbols += count;
    return advance(count);
}

symbol_run equalizer::next_run()
{
    const index count =
        next_count(d_in_silence ? block_length::longest : d_length.symbols());
    return count > 0 ? make_run(d_stream.now(), count, known_symbols()) : symbol_run{};
}

symbol_run
equalizer::make_run(position start, index count, std::optional<const_planar> known) const
{
    const float level = d_stream.level(start, count);
    // Even unclipped, samples are held to 120 dB over the level, so that sums stay
    // finite.
    const float limit =
        d_options.clip_impulses ? d_clipping.limit(level) : 1e6f * std::sqrt(level);
    return { d_stream.samples(start), count, level, limit, d_history, known };
}

/// Sets the gain, so that the filter works on an input of about unit power.
void equalizer::prepare(const symbol_run& run)
{
    if (run.level == 0) {
        return;
    }
    const float unit_gain = 1 / std::sqrt(run.level);
    if (d_waiting || d_gain_is_stale) {
        d_trial.candidate = d_filter;
        d_trial.candidate.gain = unit_gain;
        d_trial.block.load(run, d_trial.candidate);
        if (d_trial.block.input().power < 0.25f) {
            return; // The signal has not begun yet.
        }
        d_filter.move_gain(unit_gain / std::sqrt(d_trial.block.input().power));
        if (d_waiting) {
            d_filter.set_transparent();
        }
        d_waiting = awaits_training();
        d_gain_is_stale = false;
        d_guard.restart();
    }
    if (d_options.textbook()) {
        // A textbook step size refers to the input as it is.
        d_filter.move_gain(1 / d_slicer.scale());
    } else {
        d_guard.keep_unit_power(d_filter);
    }
    if (d_filter.gain > 1e6f * unit_gain) {
        d_filter.move_gain(1e6f * unit_gain);
    }
}

/// For how long the channel holds still. Frozen taps assume that it always does.
float equalizer::coherent_symbols() const
{
    return d_options.adapt_after_training ? d_block_update.memory() : 1e9f;
}

equalizer::verdict equalizer::screen(const symbol_run& run)
{
    if (d_options.textbook()) {
        return d_block.is_silent() ? verdict::unusable : verdict::usable;
    }
    return d_guard.screen(run,
                          { d_filter,
                            d_block,
                            d_trial,
                            d_monitor,
                            d_slicer,
                            d_options.track_carrier,
                            coherent_symbols() < 256 });
}

void equalizer::try_looser_clipping(symbol_run run)
{
    run.limit *= clip_control::trial_ratio;
    d_trial.block.evaluate(run, d_filter, d_slicer);
    d_clipping.learn(d_block.error_energy(), d_trial.block.error_energy());
}

void equalizer::adapt(const symbol_run& run, verdict quality)
{
    const auto count = static_cast<float>(run.count);
    const float error = d_block.median_error();
    const bool usable = quality == verdict::usable;
    if (!usable) {
        d_monitor.miss(d_block.error_energy(), count);
    }
    if (quality == verdict::unusable) {
        return;
    }
    if (usable && d_options.clip_impulses &&
        d_clipping.trial_due(d_block.input().clipped)) {
        try_looser_clipping(run);
    }

    const error_weight weight(
        d_algorithm.cost,
        run.count < 8 ? std::max(error, d_monitor.typical_error()) : error,
        static_cast<float>(d_options.kernel_width) / d_slicer.scale());
    const bool learning = run.known || d_options.adapt_after_training;
    if (d_options.textbook() && learning && !run_textbook(run, weight)) {
        start_over(run);
        return;
    }
    const weighted_sums& sums = d_block.weigh(weight);
    const complex gain_error = sums.gain_error();
    if (d_options.track_carrier) {
        d_filter.carrier.track(-gain_error.imag(), count);
    }
    if (!usable) {
        return;
    }
    if (!d_options.textbook()) {
        if (!run.known && runs_on_feedback()) {
            drop_feedback();
            return;
        }
        if (learning && (run.known || d_monitor.trusts_decisions())) {
            d_block_update.step(d_block, sums, d_monitor.typical_error(), d_filter.taps);
        } else {
            // Frozen taps keep their shape, and follow the level.
            d_filter.gain *= 1 + std::clamp(gain_error.real(), -0.5f, 0.5f) * count / 512;
        }
        d_length.observe(run.count,
                         d_options.track_carrier ? gain_error.imag() : 0,
                         d_monitor.typical_error(),
                         coherent_symbols());
    }
    d_monitor.observe(
        d_block.median_error(), d_block.error_energy(), count, run.known.has_value());
    if (d_monitor.locked()) {
        d_locked_frequency = d_filter.carrier.frequency;
    }
}

/// Feedback taps can learn to repeat their own decisions, with no error and no input.
bool equalizer::runs_on_feedback() const
{
    constexpr index count = block_length::shortest;
    return d_filter.shape.feedback_taps > 0 && d_block.count() >= count &&
           d_monitor.locked() &&
           real_inner(d_block.forward(), d_block.forward(), count) < 0.1f * count;
}

void equalizer::drop_feedback()
{
    ++d_counts.divergences;
    d_filter.set_transparent();
    d_block_update.restart();
    d_monitor.restart(1);
}

bool equalizer::run_textbook(const symbol_run& run, const error_weight& weight)
{
    // A step size refers to the constellation's own scale, and the engine works at unit
    // power.
    const bool signs = d_algorithm.cost == criterion::absolute_error;
    const double step = d_options.step_size * std::pow(d_slicer.scale(), signs ? 1 : 2);
    return d_textbook_update.run(d_block,
                                 run,
                                 d_slicer,
                                 signs ? error_weight::unit_sign() : weight,
                                 d_algorithm.preconditioned ? d_options.forgetting_factor
                                                            : step,
                                 d_filter.taps);
}

/// The taps have run away: a textbook step was too long, or set_taps() was given
/// nonsense.
void equalizer::start_over(const symbol_run& run)
{
    ++d_counts.divergences;
    reset();
    prepare(run);
    d_block.evaluate(run, d_filter, d_slicer);
}

} // namespace gr::robust::dsp
