// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/detector/detector.h"

#include <utility>

namespace gr::robust::dsp {
namespace {

constexpr index fewest_training = 32;

/// Symbols that a step reads beyond its own: the look-ahead, after the steps that close a
/// path.
constexpr index reach_symbols = search_model::max_span + search_model::max_ahead + 2;

/// A residual of half the input's power has not found the training sequence.
constexpr float unexplained = 0.4f;

} // namespace

detector::detector(const detector_design& design, const detector_options& options)
    : receiver_engine(design.points, design.training_sequence, fewest_training),
      d_sps(in_range("sps", design.sps, 1, channel::max_sps)),
      d_labels(design.labels),
      d_fit_symbols(std::min<index>(d_training_length, 128)),
      d_stream(d_sps, reach_symbols * d_sps, d_fit_symbols),
      d_fit(d_sps, d_fit_symbols),
      d_tracker(d_sps, d_slicer.min_distance_squared(), block_symbols),
      d_search(d_slicer.alphabet().points),
      d_path(d_sps, static_cast<index>(design.points.size()), sequence_search::depth),
      d_pending(sequence_search::depth),
      d_samples((block_symbols + reach_symbols) * d_sps),
      d_clipped(d_samples),
      d_sample_phases(d_sps, (block_symbols + reach_symbols) * d_sps),
      d_clipped_phases(d_sample_phases),
      d_soft_bits(block_symbols * d_labels.bits())
{
    set_options(options);
}

void detector::set_options(const detector_options& options)
{
    in_range("effort", options.effort, 1, sequence_search::max_effort);
    d_options = options;
    if (!options.track_carrier) {
        d_tracker.estimate().carrier.frequency = 0;
    }
}

void detector::begin_stream()
{
    d_stream.restart();
    d_pending.clear();
    d_training_left = d_released = 0;
    d_verdict = {};
    d_closed = true;
}

receiver_status detector::status() const
{
    receiver_status now = d_counts;
    now.locked = d_tracker.monitor().locked();
    now.evm_db = 10 * std::log10(d_tracker.monitor().mean_square_error());
    now.carrier_offset = d_tracker.estimate().carrier.frequency;
    now.memory = d_tracker.memory();
    now.bad_samples = d_stream.bad_samples();
    now.dropouts = d_tracker.dropouts();
    return now;
}

std::vector<complex> detector::impulse_response() const
{
    const channel& estimate = d_tracker.estimate();
    std::vector<complex> taps(d_waiting ? 0 : estimate.span() * d_sps);
    for (index n = 0; n < static_cast<index>(taps.size()); ++n) {
        taps[n] = estimate.response(n) * std::polar(1 / estimate.gain / d_slicer.scale(),
                                                    two_pi * estimate.carrier.phase);
    }
    return taps;
}

noise_model detector::noise() const
{
    noise_model model = d_tracker.noise();
    model.law.scale =
        model.law.scale / d_tracker.estimate().gain / d_tracker.estimate().gain;
    return model;
}

/// Does the next piece of work. Returns false if that needs more input.
bool detector::work()
{
    if (std::exchange(d_closed, false)) {
        d_search.restart();
        d_path.restart();
    }
    if (d_reset_due && d_pending.empty()) {
        d_tracker.reset();
        d_waiting = true;
        d_reset_due = false;
        d_training_left = 0;
        d_verdict = {};
    }
    if (const auto start = d_stream.due_mark(); start && !d_reset_due) {
        return answer_mark(*start);
    }
    const index present = d_stream.available(d_stream.now(), block_symbols);
    if (present > 0 && !d_reset_due) {
        detect_block(next_count(block_symbols));
        return true;
    }
    const bool closing = !d_pending.empty() && (present > 0 || d_stream.finished());
    if (closing) {
        close_path();
    }
    return closing;
}

symbol_span detector::next()
{
    d_path.discard(std::exchange(d_released, 0));
    while (!has_decided()) {
        if (!work()) {
            return {};
        }
    }
    const symbol_span span = d_pending.front();
    d_pending.pop_front();
    d_counts.symbols += d_released = span.count;
    interleave(d_slicer.scale(), d_path.symbols(), d_symbols.data(), span.count);
    return span;
}

bool detector::has_decided() const
{
    return !d_pending.empty() &&
           (d_closed || d_path.size() >= d_pending.front().count + decision_depth);
}

const float* detector::soft_bits()
{
    if (d_waiting) {
        std::fill(d_soft_bits.begin(), d_soft_bits.end(), 0.0f);
    } else {
        d_path.soft_bits(d_model, d_slicer, d_labels, d_released, d_soft_bits.data());
    }
    return d_soft_bits.data();
}

/// Starts the training, unless the mark is false. A new channel or symbol grid needs a
/// new path, so the old one is closed and comes out first. Returns false if more input is
/// needed.
bool detector::answer_mark(position start)
{
    const index count = d_stream.available(start, d_fit_symbols);
    if (count == 0) {
        return false;
    }
    const channel_fit::training given{ d_stream.samples(start),
                                       d_training,
                                       count,
                                       d_stream.level(start, count),
                                       d_stream.due_hints() };
    channel& estimate = d_tracker.estimate();
    lock_monitor& monitor = d_tracker.monitor();
    const bool testable = count >= fewest_training && given.level > 0;
    if (d_verdict.mark != start) {
        d_verdict = { start, false, std::nullopt };
        float running_error = 1e30f;
        if (testable && !d_waiting && start == d_stream.now()) {
            running_error = d_fit.error_of(estimate, given, d_slicer);
            d_verdict.genuine =
                d_options.adapt_after_training &&
                running_error < std::min(2 * d_fitted_error, unexplained) &&
                monitor.locked() == d_was_locked;
            d_fitted_error *=
                monitor.locked() ? 1 : 0.9f; // A poor fit is not kept for ever.
        }
        if (testable && !d_verdict.genuine) {
            const float error = d_fit.fit(given, d_options.track_carrier, d_slicer);
            d_verdict.genuine = std::min(error, running_error) < unexplained;
            if (error < 0.7f * running_error && (d_verdict.genuine || d_waiting)) {
                d_verdict.new_channel = error;
            } else if (d_verdict.genuine) {
                d_fitted_error = running_error;
                d_was_locked = monitor.locked();
            }
        }
    }
    if (d_verdict.new_channel) {
        if (!d_pending.empty()) {
            close_path();
            return true;
        }
        adopt_fit(*d_verdict.new_channel);
    }
    // The search cannot use a training sequence that it has no channel for.
    take_mark(d_verdict.genuine, d_verdict.new_channel.has_value());
    d_verdict = {};
    return true;
}

void detector::adopt_fit(float error)
{
    d_tracker.restart(d_fit.result(), error, d_model);
    d_fitted_error = error;
    d_was_locked = d_tracker.monitor().locked();
    d_since_build = 0;
    d_search.restart();
    d_path.restart();
    d_waiting = false;
    ++d_counts.restarts;
}

/// Lets the last symbols' echoes speak, whatever follows them.
void detector::close_path()
{
    if (!d_waiting) {
        search(d_model.span, std::nullopt, true);
    }
    d_closed = true;
}

void detector::detect_block(index count)
{
    if (d_waiting) {
        fill_zeros(d_path.symbols() + d_path.size(), count);
        d_path.extend(count);
    } else {
        const auto known = known_symbols();
        const float power = search(count, known, false);
        d_tracker.update({ d_samples + noise_model::order,
                           d_path.symbols() + (d_path.size() - count),
                           count,
                           power,
                           known.has_value(),
                           d_options.adapt_after_training,
                           d_options.track_carrier,
                           d_model.resolution },
                         d_slicer);
        d_tracker.estimate().carrier.advance(static_cast<float>(count));
        const bool learning =
            (known || d_options.adapt_after_training) && !d_tracker.holding();
        if (learning && static_cast<float>(d_since_build += count) >=
                            std::min(d_tracker.memory() / 2, 512.0f)) {
            const float old_unit = d_model.whitener[noise_model::order].real();
            d_model.build(d_tracker.estimate(), d_tracker.noise());
            d_path.rescale(d_model.whitener[noise_model::order].real() / old_unit);
            d_since_build = 0;
        }
    }
    d_pending.push_back(advance(count));
}

/// Runs the search over the next symbols. Returns the power of their samples.
float detector::search(index count, std::optional<const_planar> known, bool closing)
{
    constexpr index order = noise_model::order;
    channel& estimate = d_tracker.estimate();
    const float amplitude = std::sqrt(d_stream.level(d_stream.now(), count));
    if (estimate.gain * amplitude > 1e4f) {
        estimate.gain = 1e4f / amplitude; // keeps every sum finite
    }
    const index first = -estimate.precursors() * d_sps - order;
    const index length = (count + std::max<index>(d_model.ahead, 8)) * d_sps + order;
    const float step = estimate.carrier.frequency / static_cast<float>(d_sps);
    const auto load = [&](float limit, index samples, planar out) {
        condition(d_stream.samples(d_stream.now()) + first,
                  samples,
                  { limit,
                    estimate.gain,
                    estimate.carrier.phase + step * static_cast<float>(first),
                    step },
                  out);
    };
    const index own = count * d_sps + order;
    load(1e4f * amplitude, own, d_samples);
    load(1.7f * amplitude, length, d_clipped);
    const float power = real_inner(d_clipped, d_clipped, own) / static_cast<float>(own);
    d_sample_phases.load(d_samples, own);
    d_clipped_phases.load(d_clipped, length);

    d_observed.clear();
    for (index i = 0; i < d_model.observations(); ++i) {
        const planar row = i < d_sps ? d_path.whitened_end(i) : planar(d_ahead);
        if (i < d_sps) {
            d_sample_phases.filter(d_model.whitener, order + 1, count, row, i);
        } else {
            d_clipped_phases.filter(d_model.ahead_filter(i - d_sps),
                                    d_model.ahead_samples(),
                                    count,
                                    row,
                                    d_sps);
        }
        for (index t = 0; t < count; ++t) {
            d_observed.set(t * search_model::width + i, row[t]);
        }
    }

    // Where the input falls away, a burst may have ended.
    const const_planar last = d_clipped + (length - 6 * d_sps);
    const bool fades =
        real_inner(last, last, 6 * d_sps) < 0.25f * static_cast<float>(6 * d_sps);
    const index effort =
        d_tracker.holding() ? std::min(d_options.effort, 4) : d_options.effort;
    for (index t = 0; t < count; ++t) {
        const auto symbol = known ? std::optional((*known)[t]) : std::nullopt;
        d_search.step(d_model,
                      d_observed + t * search_model::width,
                      symbol,
                      closing || fades || power < 0.25f,
                      effort);
    }
    d_path.extend(count);
    d_search.trace(d_path.size(), d_path.symbols() + d_path.size());
    return power;
}

} // namespace gr::robust::dsp
