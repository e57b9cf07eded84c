// SPDX-License-Identifier: GPL-3.0-or-later
// What the equalizer does to find a channel: at a training mark, or blind.
#include "dsp/equalizer/equalizer.h"

namespace gr::robust::dsp {
namespace {

/// Fewer symbols than this only take part in the ordinary updates.
constexpr index min_fit_symbols = 8;

/// With zero taps the error is 1. A filter that cannot halve that has not found the
/// sequence.
constexpr float unexplained = 0.5f;

} // namespace

/// A coded link works well below lock, so one doubtful mark may not disturb it either.
bool equalizer::has_nothing_to_lose() const
{
    return d_waiting || (!d_monitor.locked() && d_last_mark_was_false);
}

/// Starts the training, unless the mark is false. Returns false if that needs more input.
bool equalizer::answer_mark(position start)
{
    if (d_training_length == 0) {
        d_stream.take_mark(false);
        return true;
    }
    const index present =
        d_stream.available(start, d_fit_symbols + d_filter.shape.feedback_taps);
    if (present == 0) {
        return false;
    }
    const index symbols = std::min(present, d_training_length);
    const symbol_run opening =
        make_run(start, std::min(symbols, block_length::shortest), d_training);
    const float shift =
        static_cast<float>(start - d_stream.now()) / static_cast<float>(sps());
    d_filter.carrier.advance(shift);
    prepare(opening);

    bool genuine = true;
    if (d_options.textbook()) {
        restart_textbook(opening);
    } else if (symbols >= min_fit_symbols) {
        genuine = confirm_training(opening, make_run(start, present, d_training));
    }
    if (take_mark(genuine, has_nothing_to_lose())) {
        d_waiting = false;
    } else {
        d_filter.carrier.advance(-shift);
    }
    return true;
}

/// Takes the best of the running filter, that filter with a new gain and phase, and a
/// new fit. Returns false if none of them finds the training sequence.
bool equalizer::confirm_training(const symbol_run& opening, symbol_run whole)
{
    if (whole.level == 0) {
        return false;
    }
    if (!d_monitor.locked()) {
        d_filter.carrier.frequency = d_locked_frequency;
    }
    d_trial.block.evaluate(opening, d_filter, d_slicer);
    if (d_options.adapt_after_training &&
        !d_monitor.doubts(d_trial.block.median_error())) {
        return true;
    }
    constexpr float never = 1e30f;
    const float running_error =
        d_waiting ? never : training_fit::robust_error(d_trial.block);

    float regained_error = never;
    if (!d_waiting && !d_trial.block.is_silent()) {
        const float gain = d_guard.restoring_gain(d_trial.block.input().power);
        d_trial.refit_gain(opening, d_filter, gain, d_options.track_carrier, d_slicer);
        regained_error = training_fit::robust_error(d_trial.block);
    }
    const bool regained = regained_error < 0.7f * running_error;
    const float kept_error = regained ? regained_error : running_error;

    const index symbols_ahead = whole.count;
    whole.count = std::min(whole.count, d_training_length);
    // The first symbols only fill the feedback taps: what came before them is unknown.
    const index skipped = d_filter.shape.feedback_taps <= whole.count / 2
                              ? d_filter.shape.feedback_taps
                              : 0;
    if (skipped > 0) {
        whole.history = d_training;
        whole.known = d_training + skipped;
        whole.samples = whole.samples + skipped * sps();
    }
    whole.count = std::min(whole.count - skipped, d_fit_symbols);
    // On the same channel the running filter has seen far more symbols, so a fit must be
    // clearly better. On a new one it is the fit that will improve faster.
    const bool same_channel =
        kept_error * median_to_mean <
        3 * std::max(d_monitor.typical_error(), d_monitor.training_error());
    const float error_to_beat = (same_channel ? 0.6f : 1.5f) * kept_error;
    const bool free_delay = d_options.decision_delay < 0;
    const float fitted_error =
        d_fit.fit({ whole,
                    d_stream.due_hints(),
                    d_filter.carrier.frequency,
                    d_options.track_carrier,
                    free_delay ? d_filter.shape.default_delay() : d_filter.delay,
                    free_delay,
                    error_to_beat },
                  d_slicer);

    const bool genuine = std::min(kept_error, fitted_error) < unexplained;
    if (!genuine && !d_waiting && !(has_nothing_to_lose() && kept_error >= 2)) {
        return false;
    }
    if (fitted_error < error_to_beat) {
        adopt_fit(skipped, symbols_ahead, whole, fitted_error);
    } else if (regained) {
        std::swap(d_filter, d_trial.candidate);
        d_monitor.restart(regained_error * median_to_mean);
        d_length.restart();
    } else {
        d_monitor.confirm(running_error * median_to_mean);
    }
    return genuine;
}

void equalizer::adopt_fit(index skipped,
                          index symbols_ahead,
                          const symbol_run& fitted,
                          float error)
{
    const bool drifting = d_fit.shows_drift(fitted, d_slicer);
    // A short sequence leaves taps and frequency too rough for the block updates.
    const index symbols = std::min(symbols_ahead - skipped, d_fit_symbols);
    if (symbols > fitted.count) {
        error = d_fit.extend(fitted, symbols, d_options.track_carrier, d_slicer);
    }
    adopt(d_fit.result(),
          d_fit.solver(),
          d_fit.symbols(),
          drifting,
          error * median_to_mean);
    d_filter.carrier.advance(-static_cast<float>(skipped));
}

/// Fits the symbols ahead, if there is neither a training sequence nor lock. Returns
/// false if that needs more input.
bool equalizer::acquire_blindly()
{
    if (!d_blind || d_options.textbook() || d_monitor.locked() ||
        !d_blind_schedule.due()) {
        return true;
    }
    const position now = d_stream.now();
    const index present = d_stream.available(now, d_fit_symbols);
    if (present < 4 * num_taps() + block_length::shortest ||
        d_stream.level(now, 1) == 0) {
        return present > 0;
    }
    const symbol_run run = make_run(now, present, std::nullopt);
    const float error = d_blind->fit(run, d_filter, d_options.track_carrier, d_slicer);
    d_blind_schedule.wait(d_fit_symbols / 2);
    // A new fit can slip by a symbol or a quarter turn, so it has to be clearly better.
    if (error < 0.7f * d_monitor.recent_error() &&
        (d_waiting || error < 0.7f * d_blind->opening_error(run, d_filter, d_slicer))) {
        adopt(d_blind->result(), d_blind->solver(), present / 2, false, error);
        d_waiting = false;
    }
    return true;
}

void equalizer::adopt(const filter& fitted,
                      const least_squares& solver,
                      index symbols,
                      bool drifting,
                      float median_error)
{
    d_filter = fitted;
    d_block_update.restart(solver, symbols, drifting);
    d_monitor.restart(median_error);
    d_guard.restart();
    d_length.restart();
    d_gain_is_stale = false;
    ++d_counts.restarts;
}

/// The textbook recursions start from zero taps, and go back there if the channel is new.
void equalizer::restart_textbook(const symbol_run& opening)
{
    d_trial.block.evaluate(opening, d_filter, d_slicer);
    const float error = d_trial.block.median_error();
    if (d_waiting ||
        error > std::clamp(4 * d_monitor.training_error(), unexplained, 2.0f)) {
        d_filter.taps.clear();
        d_filter.carrier = { 0, d_locked_frequency };
        d_textbook_update.restart();
        ++d_counts.restarts;
    }
}

} // namespace gr::robust::dsp
