// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/demodulator/adaptive_receiver.h"

#include "dsp/detector/detector.h"
#include "dsp/equalizer/equalizer.h"
#include "dsp/estimation/algorithm_names.h"
#include "dsp/front_end/noise_share.h"

namespace gr::robust::dsp {
namespace {

constexpr double false_alarm_rate = 1e-10;
/// Behind the blanker, a wider search finds no better sequence.
constexpr int detector_effort = 8;
/// In cycles a symbol. A receiver takes up a smaller offset itself, and the NCO then stays
/// as it is, so that a preamble does not disturb a link that goes on.
constexpr float own_offset = 0.04f;

/// The search takes time as the square of its length, times that of the offset.
std::vector<complex> searched_part(std::vector<complex> sequence, float max_offset)
{
    sequence.resize(std::min<std::size_t>(sequence.size(), max_offset > 0.05f ? 128 : 512));
    return sequence;
}

} // namespace

adaptive_receiver::adaptive_receiver(const source& input,
                                     const waveform& signal,
                                     const std::vector<int>& labels,
                                     const std::vector<complex>& training_sequence,
                                     const demodulator_options& options)
    : d_input(input)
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
        d_search.emplace(searched_part(training_sequence, signal.max_offset),
                         sps,
                         false_alarm_rate,
                         signal.max_offset);
    }
}

receiver_status adaptive_receiver::status() const
{
    receiver_status now = d_receiver->status();
    now.carrier_offset += d_tuned;
    if (d_input.clock != nullptr) {
        now.clock_error_ppm += 1e6f * d_input.clock->around(end() - 1).rate;
    }
    return now;
}

index adaptive_receiver::latency() const
{
    return (block_samples + (d_search ? d_search->latency() : 0) + d_receiver->latency()) /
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
        pass_on(d_search->samples(), count);
        return true;
    }
    if (!d_input.samples.extend_to((d_fetched + block_samples) * d_input.stride)) {
        return false;
    }
    fetch();
    (d_search ? d_search->input() : d_receiver->input()).push(d_samples.data(), block_samples);
    return true;
}

void adaptive_receiver::fetch()
{
    const const_planar in = d_input.samples.at(d_fetched * d_input.stride);
    for (index n = 0; n < block_samples; ++n) {
        d_samples[n] = in[n * d_input.stride];
    }
    d_fetched += block_samples;
}

/// Takes the search's block through the NCO, and marks its preambles.
void adaptive_receiver::pass_on(const complex* samples, index count)
{
    sample_source& to = d_receiver->input();
    const position first = to.pushed();
    const auto turn_until = [&](position until) {
        const index begin = to.pushed() - first;
        const index size = std::max<index>(until - to.pushed(), 0);
        const double step = d_frequency / static_cast<double>(d_input.sps);
        const complex advance = phasor_of(-step);
        complex turn = phasor_of(-d_phase);
        for (index n = 0; n < size; ++n, turn *= advance) {
            d_samples[n] = samples[begin + n] * turn;
        }
        d_phase = wrapped(d_phase + step * static_cast<double>(size));
        to.push(d_samples.data(), size);
    };
    for (const preamble_search::detection& found : d_search->detections()) {
        if (std::abs(found.frequency - d_frequency) > own_offset) {
            turn_until(found.where - phase_correlator::paths * d_input.sps);
            d_frequency = found.frequency;
        }
        turn_until(found.where + 1);
        to.mark(found.where, { found.frequency - d_frequency, noise_share_at(found.snr_db) });
        d_found.push_back({ found, d_frequency });
    }
    turn_until(first + count);
}

void adaptive_receiver::take(const symbol_span& span)
{
    const position first = end();
    split_clean(d_receiver->symbols(), span.count, append(span.count));
    const bool locked = d_receiver->status().locked;
    const position own = span.first / d_input.sps;
    const double start =
        d_input.clock != nullptr
            ? d_input.clock->time_of(own)
            : static_cast<double>(span.first) / static_cast<double>(d_input.sps);
    const double period = span.period / static_cast<double>(d_input.sps) *
                          (d_input.clock != nullptr ? 1 + d_input.clock->around(own).rate : 1);
    for (index t = 0; t < span.count; ++t) {
        d_notes[first + t] = { start + period * static_cast<double>(t),
                               locked,
                               t == 0 && span.follows_slip };
    }
    for (; !d_found.empty() && d_found.front().found.where < span.end; d_found.pop_front()) {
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
            std::copy_n(soft + t * bits, bits, &d_soft_bits[(first + t) % kept_symbols * bits]);
        }
    }
}

} // namespace gr::robust::dsp
