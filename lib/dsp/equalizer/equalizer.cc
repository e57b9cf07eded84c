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

} // namespace

equalizer::equalizer(const equalizer_design& design, const equalizer_options& options)
    : d_algorithm(design.algorithm),
      d_slicer(design.points),
      d_filter(checked_shape(design)),
      d_trial_filter(d_filter),
      d_training_length(static_cast<index>(in_range(
          "training_sequence length", design.training_sequence.size(), 0, 1000000))),
      d_fit_symbols(std::clamp<index>(
          d_training_length, block_symbols, std::clamp<index>(4 * num_taps(), 128, 768))),
      d_training(d_training_length),
      d_history(design.num_feedback_taps),
      d_stream(design.sps, design.num_taps - 1, d_fit_symbols + design.num_feedback_taps),
      d_block(d_filter.shape, block_symbols),
      d_trial_block(d_block),
      d_fit(d_filter.shape, d_fit_symbols, d_algorithm.cost),
      d_block_update(num_taps(), d_algorithm.preconditioned),
      d_textbook_update(d_filter.shape, d_algorithm.preconditioned),
      d_monitor(d_slicer.min_distance_squared())
{
    for (index t = 0; t < d_training_length; ++t) {
        const complex symbol = design.training_sequence[t];
        require(std::abs(symbol) <= 100 * d_slicer.scale(),
                "training_sequence",
                "finite and at the constellation's scale",
                symbol);
        d_training.set(t, symbol / d_slicer.scale());
    }
    set_options(options);
    reset();
}

void equalizer::set_options(const equalizer_options& options)
{
    in_range(
        "decision_delay", options.decision_delay, -1, d_filter.shape.forward_taps - 1);
    in_range("kernel_width",
             options.kernel_width,
             0,
             d_algorithm.cost == criterion::correntropy ? 1e12 : 0);
    in_range("step_size", options.step_size, 0, d_algorithm.preconditioned ? 0 : 1e30);
    in_range("forgetting_factor",
             options.forgetting_factor,
             0,
             d_algorithm.preconditioned ? 1 : 0);

    if (options.textbook() != d_options.textbook()) {
        d_block_update.restart();
        d_textbook_update.restart();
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
    d_filter.set_transparent();
    d_block_update.restart();
    d_textbook_update.restart();
    d_monitor.restart(1);
    d_clipping = {};
    d_waiting = true;
    d_training_left = 0;
    d_locked_frequency = 0;
    d_trained_error = 1;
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
    const index count = next_count();
    if (count == 0) {
        return {};
    }
    std::optional<const_planar> known;
    if (d_training_left > 0) {
        known = d_training + (d_training_length - d_training_left);
    }
    const symbol_run run = make_run(d_stream.now(), count, known);

    prepare(run);
    d_block.evaluate(run, d_filter, d_slicer);
    if (!(d_block.error_energy() < 1e30f)) {
        start_over(run);
    } else if (!d_waiting) {
        adapt(run, screen(run));
    }

    interleave(d_slicer.scale(), d_block.outputs(), d_symbols.data(), count);
    copy(d_block.history(), d_filter.shape.feedback_taps, d_history);
    d_filter.carrier.advance(static_cast<float>(count));
    d_training_left = std::max<index>(d_training_left - count, 0);
    d_counts.symbols += count;
    return d_stream.advance(count);
}

/// Blocks stop at marks and at the end of a training sequence. The last two before such a
/// stop share what is left, because a very short block has poor statistics.
index equalizer::next_count()
{
    const index present = d_stream.available(d_stream.now(), block_symbols);
    index room = d_stream.before_mark(2 * block_symbols);
    if (d_training_left > 0) {
        room = std::min(room, d_training_left);
    }
    return std::min(present, room <= block_symbols ? room : (room + 1) / 2);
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
        d_trial_filter = d_filter;
        d_trial_filter.gain = unit_gain;
        d_trial_block.load(run, d_trial_filter);
        if (d_trial_block.input().power < 0.25f) {
            return; // The signal has not begun yet.
        }
        d_filter.move_gain(unit_gain / std::sqrt(d_trial_block.input().power));
        if (d_waiting) {
            d_filter.set_transparent();
        }
        d_waiting = awaits_training();
        d_gain_is_stale = false;
        d_usual_power = 1;
    }
    if (d_options.textbook()) {
        // A textbook step size refers to the input as it is.
        d_filter.move_gain(1 / d_slicer.scale());
    } else if (d_usual_power < 0.7f || d_usual_power > 1.4f) {
        d_filter.move_gain(d_filter.gain / std::sqrt(std::exchange(d_usual_power, 1.0f)));
    }
    if (d_filter.gain > 1e6f * unit_gain) {
        d_filter.move_gain(1e6f * unit_gain);
    }
}

/// Keeps the taps from learning silence, tones and gain steps.
equalizer::verdict equalizer::screen(const symbol_run& run)
{
    const float power = d_block.input().power;
    if (power < 1e-30f || d_options.textbook()) {
        return power < 1e-30f ? verdict::unusable : verdict::usable;
    }
    const float error = d_block.median_error();
    const bool level_stepped = power > 2 * d_usual_power || power < d_usual_power / 2;
    if (level_stepped || d_monitor.jumped(error)) {
        d_trial_filter = d_filter;
        d_trial_filter.gain *= std::sqrt(d_usual_power) / std::sqrt(power);
        if (run.count >= block_symbols / 2 && d_monitor.acceptable(regain(run))) {
            std::swap(d_filter, d_trial_filter);
            std::swap(d_block, d_trial_block);
        } else if (level_stepped) {
            // A level that stays becomes the usual one, at 1 dB in 400 symbols.
            d_usual_power *= power > d_usual_power ? 1.02f : 1 / 1.02f;
            return verdict::unusable;
        }
    }
    d_usual_power +=
        (std::min(d_block.input().power, 2 * d_usual_power) - d_usual_power) / 8;
    return !run.known && d_block.is_tone() ? verdict::tone : verdict::usable;
}

/// Fits the trial filter's gain and phase to a run, and returns its median error.
float equalizer::regain(const symbol_run& run)
{
    d_trial_block.evaluate(run, d_trial_filter, d_slicer);
    for (int round = 0; round < 3; ++round) {
        const complex factor =
            1.0f +
            d_trial_block.weigh({ criterion::correntropy, d_trial_block.median_error() })
                .gain_error();
        if (!(power_of(factor) > 1e-4f && power_of(factor) < 1e4f)) {
            break;
        }
        d_trial_filter.turn(d_options.track_carrier ? factor : std::abs(factor));
        d_trial_block.evaluate(run, d_trial_filter, d_slicer);
    }
    return d_trial_block.median_error();
}

void equalizer::try_looser_clipping(symbol_run run)
{
    run.limit *= clip_control::trial_ratio;
    d_trial_block.evaluate(run, d_filter, d_slicer);
    d_clipping.learn(d_block.error_energy(), d_trial_block.error_energy());
}

void equalizer::adapt(const symbol_run& run, verdict quality)
{
    const auto count = static_cast<float>(run.count);
    const bool usable = quality == verdict::usable;
    d_counts.dropouts += !usable && !d_in_dropout && d_monitor.locked() ? 1 : 0;
    d_in_dropout = !usable;
    // Constant data looks like a tone, and still shows where the carrier is.
    if (!usable &&
        !(quality == verdict::tone && d_monitor.acceptable(d_block.median_error()))) {
        d_monitor.miss(d_block.error_energy() / count);
        return;
    }
    if (usable && d_options.clip_impulses &&
        d_clipping.trial_due(d_block.input().clipped)) {
        try_looser_clipping(run);
    }

    const float error = d_block.median_error();
    const error_weight weight(
        d_algorithm.cost,
        run.count < 8 ? std::max(error, d_monitor.typical_error()) : error,
        static_cast<float>(d_options.kernel_width) / d_slicer.scale());
    const bool learning = usable && (run.known || d_options.adapt_after_training);
    if (learning && d_options.textbook()) {
        const bool signs = d_algorithm.cost == criterion::absolute_error;
        const double rate =
            d_algorithm.preconditioned
                ? d_options.forgetting_factor
                : d_options.step_size * std::pow(d_slicer.scale(), signs ? 1 : 2);
        if (!d_textbook_update.run(d_block,
                                   run,
                                   d_slicer,
                                   signs ? error_weight::unit_sign() : weight,
                                   rate,
                                   d_filter.taps)) {
            start_over(run);
            return;
        }
    }
    const weighted_sums sums = d_block.weigh(weight);
    if (!d_options.textbook()) {
        if (learning) {
            d_block_update.step(d_block, sums, d_monitor.typical_error(), d_filter.taps);
        } else if (usable) {
            // Frozen taps keep their shape, and follow the level.
            d_filter.gain *=
                1 + std::clamp(sums.gain_error().real(), -0.5f, 0.5f) * count / 512;
        }
    }
    if (d_options.track_carrier) {
        d_filter.carrier.track(-sums.gain_error().imag(), count);
    }

    if (!usable) {
        d_monitor.miss(d_block.error_energy() / count);
        return;
    }
    d_monitor.observe(d_block.median_error(), d_block.error_energy() / count);
    if (d_monitor.locked()) {
        d_locked_frequency = d_filter.carrier.frequency;
    }
    if (run.known) {
        d_trained_error = d_block.median_error();
    }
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
