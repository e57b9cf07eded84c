// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/demodulator/adaptive_receiver.h"

#include "dsp/detector/detector.h"
#include "dsp/equalizer/equalizer.h"
#include "dsp/estimation/algorithm_names.h"
#include "dsp/front_end/noise_share.h"
#include "dsp/receiver/condition.h"
#include "dsp/receiver/periodicity.h"

namespace gr::robust::dsp {
namespace {

constexpr double false_alarm_rate = 1e-10;
/// Behind the blanker, a wider search finds no better sequence.
constexpr int detector_effort = 8;
/// Symbols for which a weak clock line may fade.
constexpr index clock_memory = 8192;
constexpr index judged_symbols = 128;

// The search takes time as the square of its length, times that of its range of offsets.
constexpr index longest_search = 512;
constexpr index shortest_search = 128;
/// In cycles a symbol: the range for the longest, the widest range, and the range about
/// the band's centre that stands for any wider one.
constexpr float narrow_range = 0.05f;
constexpr float widest_range = 0.2f;
constexpr float range_near_band = 0.12f;

std::vector<complex> searched_part(std::vector<complex> sequence, float range)
{
    sequence.resize(std::min<std::size_t>(
        sequence.size(), range > narrow_range ? shortest_search : longest_search));
    return sequence;
}

} // namespace

adaptive_receiver::adaptive_receiver(const source& input,
                                     const waveform& signal,
                                     const std::vector<int>& labels,
                                     const std::vector<complex>& training_sequence,
                                     const demodulator_options& options)
    : d_input(input),
      d_clean_db(10 * std::log10(thresholds::clean *
                                 lock_detector(slicer(signal.points)).lock_error())),
      d_searches_near_band(!training_sequence.empty() && input.clock != nullptr &&
                           signal.max_offset > widest_range)
{
    const auto sps = static_cast<int>(input.sps);
    if (options.receiver == "detector") {
        auto made = std::make_shared<detector>(
            detector_design{ sps, signal.points, labels, training_sequence },
            detector_options{ {}, detector_effort });
        d_detector = made.get();
        d_soft_bits.resize(kept_symbols * made->bits());
        d_receiver = std::move(made);
    } else {
        d_receiver = std::make_shared<equalizer>(
            equalizer_design{ algorithm_named(options.receiver),
                              options.num_taps,
                              options.num_feedback_taps,
                              sps,
                              signal.points,
                              training_sequence },
            equalizer_options{});
    }
    if (!training_sequence.empty()) {
        const float range = d_searches_near_band ? range_near_band : signal.max_offset;
        d_search.emplace(
            searched_part(training_sequence, range), sps, false_alarm_rate, range);
    }
}

receiver_status adaptive_receiver::status() const
{
    receiver_status now = d_receiver->status();
    now.locked = d_locked;
    now.carrier_offset += d_tuned;
    now.clock_error_ppm += 1e6f * d_rate;
    return now;
}

index adaptive_receiver::latency() const
{
    return (block_samples + (d_search ? d_search->latency() : 0) +
            d_receiver->latency()) /
           d_input.sps;
}

const float* adaptive_receiver::soft_bits(position symbol) const
{
    return d_soft_bits.data() + symbol % kept_symbols * d_detector->bits();
}

bool adaptive_receiver::step()
{
    symbol_span span = d_receiver->next();
    for (; span.count == 0; span = d_receiver->next()) {
        if (!feed()) {
            return false;
        }
    }
    take(span);
    return true;
}

/// Moves a block one step closer to the receiver. Returns false if that needs more input.
bool adaptive_receiver::feed()
{
    if (const index count = d_search ? d_search->next().count : 0; count > 0) {
        pass_on(count);
        return true;
    }
    sample_source& first = d_search ? d_search->input() : d_receiver->input();
    if (!d_input.samples.extend_to(first.pushed() + block_samples)) {
        return false;
    }
    d_search_nco.frequency = search_centre(first.pushed());
    hand_over(first, block_samples, d_search_nco);
    return true;
}

float adaptive_receiver::search_centre(position sample) const
{
    return d_searches_near_band
               ? d_input.clock->around(sample / d_input.sps).centre.steady
               : 0;
}

void adaptive_receiver::hand_over(sample_source& to, index count, nco& turning)
{
    const float step = turning.frequency / static_cast<float>(d_input.sps);
    condition(d_input.samples.at(to.pushed()),
              count,
              { no_limit, 1, static_cast<float>(turning.phase), step },
              d_turned);
    turning.phase = wrapped(turning.phase + step * static_cast<double>(count));
    interleave(1, d_turned, d_samples.data(), count);
    to.push(d_samples.data(), count);
}

/// Gives the receiver the block that the search is done with, and marks its preambles.
/// The NCO stays as it is if it can, so that a preamble does not disturb a link that goes
/// on.
void adaptive_receiver::pass_on(index count)
{
    sample_source& to = d_receiver->input();
    const position block_end = to.pushed() + count;
    const auto turn_until = [&](position until) {
        if (until > to.pushed()) {
            hand_over(to, until - to.pushed(), d_nco);
        }
    };
    for (preamble_search::detection found : d_search->detections()) {
        found.frequency += search_centre(found.where + shortest_search * d_input.sps / 2);
        if (std::abs(found.frequency - d_nco.frequency) > receiver_offset) {
            turn_until(found.where - phase_correlator::paths * d_input.sps);
            d_nco.frequency = found.frequency;
        }
        turn_until(found.where + 1);
        to.mark(found.where,
                { found.frequency - d_nco.frequency, noise_share_at(found.snr_db) });
        d_found.push_back({ found, d_nco.frequency });
    }
    turn_until(block_end);
}

void adaptive_receiver::take(const symbol_span& span)
{
    const position first = end();
    split_clean(d_receiver->symbols(), span.count, append(span.count));
    const position own = std::max<position>(span.first, 0) / d_input.sps;
    const auto sps = static_cast<double>(d_input.sps);
    double start = static_cast<double>(span.first) / sps;
    double period = span.period / sps;
    if (d_input.clock != nullptr) {
        start += d_input.clock->time_of(own) - static_cast<double>(own);
        d_rate = d_input.clock->around(own).rate;
        period *= 1 + d_rate;
        d_clock_lasts =
            d_input.clock->around(own).has_clock ? own + clock_memory : d_clock_lasts;
    }
    // With no training to speak for it, a lock needs a symbol clock, or clean random
    // data.
    const receiver_status now = d_receiver->status();
    d_locked = now.locked &&
               (d_search || d_input.clock == nullptr || own < d_clock_lasts ||
                (now.evm_db < d_clean_db && classify(at(end() - judged_symbols),
                                                     judged_symbols) == pattern::random));
    for (index t = 0; t < span.count; ++t) {
        d_notes[first + t] = { start + period * static_cast<double>(t),
                               d_locked,
                               t == 0 && span.follows_slip };
    }
    for (; !d_found.empty() && d_found.front().found.where < span.end;
         d_found.pop_front()) {
        const auto& [found, tuned] = d_found.front();
        symbol_notes& its = d_notes[first + span.symbol_of(found.where)];
        its.starts_training = true;
        its.score = found.score;
        its.frequency = found.frequency;
        its.snr_db = found.snr_db;
        d_tuned = tuned;
    }
    if (d_input.carrier != nullptr) {
        d_tuned = d_input.carrier->offset(own);
    }
    if (has_soft_bits()) {
        const float* soft = d_detector->soft_bits();
        const index bits = d_detector->bits();
        for (index t = 0; t < span.count; ++t) {
            std::copy_n(
                soft + t * bits, bits, &d_soft_bits[(first + t) % kept_symbols * bits]);
        }
    }
}

} // namespace gr::robust::dsp
