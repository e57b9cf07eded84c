// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/receiver/receiver.h"

#include "dsp/checks.h"
#include "dsp/simd/kernels.h"

#include <utility>

namespace gr::robust::dsp {
namespace {

/// A shorter block than this has poor statistics, so the one before it leaves as many.
constexpr index fewest_in_block = 16;
/// The time constant with which the gain follows the level while the taps do not.
constexpr float agc_symbols = 512;

} // namespace

receiver::receiver(index sps,
                   const std::vector<complex>& points,
                   const std::vector<complex>& training_sequence,
                   index fewest_training,
                   const estimator_factory& make_estimator)
    : d_points(points),
      d_schedule(training_sequence, d_points, fewest_training),
      d_estimator(make_estimator(d_points, d_schedule)),
      d_size(d_estimator->size()),
      d_source(
          sps,
          d_size.reach,
          std::max({ d_size.longest_block, d_size.fit_window, d_size.blind_window })),
      d_link(d_points),
      d_clock(sps),
      d_evaluator(d_points, sps, d_schedule, d_link, *d_estimator),
      d_meter(block_length::longest * sps),
      d_pending(d_size.decision_depth + d_size.longest_block + 1)
{
    reset();
}

void receiver::set_options(const receiver_options& options)
{
    in_range("carrier_bandwidth", options.carrier_bandwidth, 0, carrier_loop::widest);
    d_link.options = options;
    d_link.carrier.set_bandwidth(static_cast<float>(options.carrier_bandwidth));
    if (!options.track_carrier) {
        d_link.carrier.stop();
    }
    d_candidate.reset();
}

void receiver::reset()
{
    d_reset_due = !d_pending.empty();
    if (d_reset_due) {
        return;
    }
    d_estimator->reset();
    d_schedule.cancel();
    d_link.supervisor.reset();
    d_link.carrier.restart({}, false);
    d_link.carrier.stop();
    d_link.level.restart(0);
    d_link.gain = 1;
    d_source.move_grid(d_source.now(), {});
    d_clock.restart();
    d_length.restart();
    d_blind_schedule = {};
    d_candidate.reset();
}

void receiver::start_from_given_taps(float gain)
{
    d_link.supervisor.begin();
    d_link.carrier.restart({ 0, d_link.carrier.nco().frequency }, true);
    d_link.level.restart(0);
    d_link.gain = gain;
    d_clock.restart();
    d_length.restart();
    d_blind_schedule = {};
    d_blind_schedule.wait(d_size.blind_window);
}

void receiver::begin_stream()
{
    d_source.restart();
    d_estimator->begin_stream();
    d_schedule.cancel();
    d_evaluator.forget();
    d_clock.restart();
    d_pending.clear();
    d_pending_symbols = 0;
    d_candidate.reset();
}

receiver_status receiver::status() const
{
    const link_supervisor& supervisor = d_link.supervisor;
    receiver_status now = d_counts;
    now.locked = supervisor.locked();
    now.evm_db = 10 * std::log10(supervisor.errors().mean_square_error());
    now.carrier_offset = d_link.carrier.nco().frequency;
    now.carrier_bandwidth = d_link.options.track_carrier ? d_link.carrier.bandwidth() : 0;
    now.clock_error_ppm = 1e6f * d_source.timing().rate;
    now.memory = d_estimator->memory();
    now.bad_samples = d_source.bad_samples();
    now.dropouts = supervisor.dropouts();
    now.slips = supervisor.slips();
    return now;
}

index receiver::latency() const
{
    const index held =
        d_size.decision_depth > 0 ? d_size.decision_depth + 2 * d_size.longest_block : 0;
    return d_source.latency() + held * d_source.sps();
}

symbol_span receiver::next()
{
    while (!has_final_block()) {
        if (!work()) {
            return {};
        }
    }
    const symbol_span span = d_pending.front();
    d_pending.pop_front();
    d_pending_symbols -= span.count;
    d_counts.symbols += span.count;
    interleave(
        d_points.scale(), d_estimator->release(span.count), d_symbols.data(), span.count);
    return span;
}

bool receiver::has_final_block() const
{
    return !d_pending.empty() &&
           (d_flushed ||
            d_pending_symbols >= d_pending.front().count + d_size.decision_depth);
}

/// Does the next piece of work. Returns false if that needs more input.
bool receiver::work()
{
    d_flushed = false;
    if (d_reset_due) {
        reset();
    }
    if (const auto mark = d_source.due_mark(); mark && !d_reset_due) {
        return answer_mark(*mark);
    }
    const std::optional<index> window = blind_window();
    const bool fit_due = window > 0 && is_blind_fit_due(*window);
    // The symbols so far belong to the old channel, so they come out first.
    const bool must_flush = d_reset_due || (fit_due && !d_pending.empty());
    if (fit_due && !must_flush) {
        acquire_blindly(*window);
    }
    const index count = window == 0 ? 0 : next_count();
    if (count > 0 && !must_flush) {
        receive_block(count);
    } else if (!d_pending.empty() && (count > 0 || d_source.finished())) {
        flush();
    } else {
        return false;
    }
    return true;
}

void receiver::flush()
{
    d_source.available(d_source.now(), d_size.longest_block);
    d_estimator->flush(
        d_link.request(d_source.run(d_source.now(), d_size.longest_block)));
    d_flushed = true;
}

/// Starts the training, unless the mark is false. Returns false if that needs more input.
bool receiver::answer_mark(position mark)
{
    if (!d_candidate && d_schedule.length() > 0) {
        const index present = d_source.available(mark, d_size.fit_window);
        if (present == 0) {
            return false;
        }
        d_candidate =
            acquirer(d_source, d_schedule, d_link, *d_estimator).examine(mark, present);
    }
    if (d_candidate && d_candidate->is_fit && !d_pending.empty()) {
        flush(); // The symbols so far belong to the old channel.
        return true;
    }
    candidate chosen = std::exchange(d_candidate, std::nullopt).value_or(candidate{});
    const bool accepted = chosen.outcome != tag_outcome::rejected;
    if (chosen.is_fit) {
        const acquisition found = d_estimator->adopt_fit();
        adopt(found, mark);
        chosen.error = found.error;
    } else if (accepted) {
        d_source.move_grid(chosen.start, d_source.timing());
        d_link.correct(chosen.correction);
    } else if (d_source.finished() && d_source.now() >= d_source.pushed()) {
        d_source.move_grid(mark, {}); // Its tag still needs a symbol.
    }
    d_link.supervisor.on_tag(chosen.outcome, chosen.error);
    d_source.take_mark(accepted);
    if (accepted) {
        d_schedule.start();
        d_blind_schedule = {};
    }
    if (d_schedule.length() > 0) {
        ++(accepted && chosen.outcome != tag_outcome::forced ? d_counts.trainings
                                                             : d_counts.false_tags);
    }
    return true;
}

/// The symbols that a blind fit would have, or 0 if they need more input. None if there
/// can be no fit here: with a training sequence, one is made only at the end of a plain
/// one.
std::optional<index> receiver::blind_window()
{
    const bool at_end_of_preamble =
        d_schedule.left() > 0 &&
        d_schedule.left() <= block_length::longest + fewest_in_block;
    if (d_size.blind_window == 0 || (d_schedule.length() > 0 && !at_end_of_preamble)) {
        return std::nullopt;
    }
    return d_source.available(d_source.now(), d_size.blind_window);
}

bool receiver::is_blind_fit_due(index present)
{
    return d_blind_schedule.due() && d_estimator->is_supervised() &&
           (d_schedule.left() > 0 || !d_link.supervisor.locked()) &&
           d_source.run(d_source.now(), present).level > 0;
}

void receiver::acquire_blindly(index present)
{
    symbol_run window = d_source.run(d_source.now(), present);
    set_gain(d_source.run(d_source.now(), std::min(present, block_length::shortest)));
    window.known = d_schedule.known();
    window.timing = d_link.supervisor.has_link() ? window.timing : timing{};
    blind_request request{ d_link.request(window), d_schedule.left(), std::nullopt };
    if (d_link.options.track_carrier) {
        request.loop =
            d_link.carrier.fitting_tuning(d_link.supervisor.errors().lock_error());
    }
    const blind_score score = d_estimator->fit_blindly(request);
    d_blind_schedule.wait(d_size.blind_window / 2);
    if (d_link.supervisor.accepts_blind_fit(score.error, score.running_error)) {
        adopt(d_estimator->adopt_blind_fit(), d_source.now());
        d_link.carrier.widen(request.loop.value_or(pll::tuning{}).bandwidth);
        d_link.supervisor.on_blind_fit(score.error, request.known > 0);
    }
}

/// Call before the source moves on from a block.
void receiver::watch_for_burst(index count)
{
    if (d_link.supervisor.locked()) {
        d_blind_schedule = {};
        return;
    }
    d_blind_schedule.observe(d_source.run(
        d_source.now() + blind_schedule::look_ahead * d_source.sps(), count));
}

void receiver::adopt(const acquisition& found, position start)
{
    d_source.move_grid(start, found.timing);
    d_link.carrier.restart(found.correction.carrier, d_link.supervisor.has_link());
    d_link.gain = found.correction.gain;
    d_link.level.restart(1 / d_link.gain / d_link.gain);
    d_clock.restart();
    d_length.restart();
    d_evaluator.forget();
    ++d_counts.restarts;
}

/// The next block's symbols, cut at a mark and at the end of a training sequence. 0 if
/// the input does not hold them yet.
index receiver::next_count()
{
    index length = std::min(d_length.symbols(), d_size.longest_block);
    if (d_link.supervisor.state() != link_state::coasting) {
        const index for_loops = std::min(
            d_link.options.track_carrier ? d_link.carrier.longest_block() : length,
            d_clock.longest_block(d_source.timing()));
        length = std::clamp(for_loops, block_length::shortest, length);
    }
    const index present = d_source.available(d_source.now(), length);
    index room = d_source.before_mark(length + fewest_in_block);
    if (d_schedule.left() > 0) {
        room = std::min(room, d_schedule.left());
    }
    return std::min(present,
                    room <= length ? std::max<index>(room, 1) : room - fewest_in_block);
}

/// Sets the gain, so that the estimator works on an input of about unit power.
void receiver::set_gain(const symbol_run& run)
{
    link_supervisor& supervisor = d_link.supervisor;
    if (run.level > 0 && (supervisor.is_idle() || d_link.level.nominal_power() == 0)) {
        symbol_run clipped = run;
        clipped.limit = 2 * std::sqrt(run.level);
        const float power = d_meter.power_of(clipped);
        if (power < run.level / 4) {
            return; // The signal has not begun yet.
        }
        d_link.level.restart(power);
        if (supervisor.is_idle()) {
            d_link.gain = d_link.level.preferred_gain(0);
        }
        if (supervisor.is_idle() && d_schedule.length() == 0) {
            supervisor.begin();
        }
    }
    if (!supervisor.is_idle() && d_link.level.nominal_power() > 0) {
        d_link.gain = d_estimator->choose_gain(
            d_link.gain, d_link.level.preferred_gain(d_link.gain), run.level);
    }
}

void receiver::receive_block(index count)
{
    symbol_run run = d_source.run(d_source.now(), count);
    run.known = d_schedule.known();
    set_gain(run);
    block_request block = d_link.request(run);
    block_report report = d_evaluator.evaluate(block);
    if (count > block_length::shortest && d_estimator->is_supervised() &&
        d_link.supervisor.is_troubled(report)) {
        d_length.restart();
        return;
    }
    const std::uint64_t slips = d_link.supervisor.slips();
    link_action action = d_link.supervisor.judge(report);
    if (action == link_action::start_over) {
        ++d_counts.divergences;
        reset();
        set_gain(run);
        block = d_link.request(run);
        block.may_adapt = false;
        report = d_evaluator.evaluate(block);
        action = link_action::hold;
    }
    const timing corrected = act(action, block, report);
    d_estimator->commit();
    d_evaluator.remember(report);
    d_schedule.advance(count);
    if (d_size.blind_window > 0 && d_schedule.length() == 0) {
        watch_for_burst(count);
    }
    d_pending.push_back(d_source.advance(count, corrected));
    d_pending.back().follows_slip = d_link.supervisor.slips() != slips;
    d_pending_symbols += count;
}

/// Returns the timing for the next block.
timing
receiver::act(link_action action, const block_request& block, const block_report& report)
{
    const link_supervisor& supervisor = d_link.supervisor;
    if (action == link_action::take_level) {
        d_link.gain *=
            std::sqrt(d_link.level.nominal_power()) / std::sqrt(report.input_power);
        d_link.level.restart(report.input_power);
    }
    if (action == link_action::hold || action == link_action::take_level) {
        d_link.carrier.coast(report.count);
        if (report.silent || supervisor.is_idle()) {
            d_length.hurry();
        }
        return d_source.timing();
    }

    d_link.correct(block.correction);
    const bool random = report.symbols == pattern::random;
    const bool signal = supervisor.sees_signal() || report.training ||
                        report.error < supervisor.errors().lock_error();
    const float symbol_power = supervisor.locked() ? report.symbol_power : 1;
    d_link.level.observe(report.input_power, random ? symbol_power : 0);
    if (d_link.options.track_carrier) {
        d_link.carrier.follow(d_evaluator.pass(),
                              { report.count,
                                supervisor.noise(),
                                report.phase_variance,
                                report.symbol_power,
                                signal,
                                supervisor.sees_signal() });
    }
    // With no signal in sight, a blind fit does better than decisions, which spoil its
    // taps.
    const bool awaits_fit = d_schedule.length() == 0 && !supervisor.sees_signal();
    const bool adapt = action == link_action::learn && block.may_adapt && !awaits_fit;
    timing_error late = d_estimator->learn(block, adapt);
    if (!adapt && d_estimator->is_supervised()) {
        d_link.gain *= 1 + std::clamp(report.gain_error.real(), -0.5f, 0.5f) *
                               static_cast<float>(report.count) / agc_symbols;
    }
    late.decision_gain =
        report.training ? 1 : std::max(d_points.decision_gain(supervisor.noise()), 0.4f);
    // In a pattern of few spectral lines, a delay looks like a phase.
    const bool shows_timing = random || report.symbols == pattern::biased;
    const float memory = d_link.coherent_symbols(*d_estimator);
    d_length.observe(memory);
    if (d_source.sps() == 1 || !shows_timing || !signal ||
        !d_estimator->is_supervised()) {
        d_clock.skip(report.count);
        return d_source.timing();
    }
    return d_clock.update(d_source.timing(), late, report.count, adapt ? memory : 1e9f);
}

} // namespace gr::robust::dsp
