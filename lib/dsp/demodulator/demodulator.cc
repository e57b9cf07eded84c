// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/demodulator/demodulator.h"

#include "dsp/demodulator/adaptive_receiver.h"
#include "dsp/demodulator/down_converter.h"
#include "dsp/demodulator/eye_opener.h"
#include "dsp/demodulator/mixer.h"
#include "dsp/demodulator/smoothing_equalizer.h"
#include "dsp/demodulator/symbol_pairs.h"
#include "dsp/demodulator/sync_word.h"
#include "dsp/demodulator/waveform.h"

namespace gr::robust::dsp {
namespace {

/// Half a symbol apart.
constexpr int smoothing_taps = 13;
constexpr int adaptive_taps = 21;

demodulator_options with_defaults(demodulator_options options)
{
    options.receiver = options.receiver == "auto" ? "mccc" : options.receiver;
    options.num_taps = options.num_taps > 0 ? options.num_taps : adaptive_taps;
    return options;
}

} // namespace

demodulator::demodulator(const demodulator_design& design)
    : d_sps(design.sps),
      d_carrier(design.carrier),
      d_signal(waveform_of(design)),
      d_points(d_signal.points),
      // The demapper's noise is circular. On one axis the same power is twice as dense.
      d_soft_scale(is_real(design.points) ? 0.5f : 1)
{
    build_front_end(design);
    d_last = &build_receiver(design);
    if (d_signal.shape == waveform::pulse::offset_root_raised_cosine) {
        d_last = &add<symbol_pairs>(*d_last);
    } else if (!is_trained(design) && !design.training_sequence.empty()) {
        d_last = &add<sync_word>(*d_last, design.training_sequence, d_points);
    }
    constexpr double slowest_clock = 1.01;
    const double symbols = d_delay + static_cast<double>(d_last->latency());
    d_latency =
        d_mixer->latency() +
        std::lround(slowest_clock * (symbols * d_signal.sps + block_symbols * d_sps));

    if (bit_labels(design.labels).is_binary()) {
        d_demapper.emplace(design.points, design.labels);
        d_soft_bits.resize(block_symbols * bits());
    }
    d_status.sps = d_sps;
    d_status.carrier = d_carrier;
}

template <typename Stage, typename... Arguments>
Stage& demodulator::add(Arguments&&... arguments)
{
    d_stages.push_back(std::make_unique<Stage>(std::forward<Arguments>(arguments)...));
    return static_cast<Stage&>(*d_stages.back());
}

void demodulator::build_front_end(const demodulator_design& design)
{
    using kind = offset_corrector::input_kind;
    const kind real_kind = d_carrier != 0 ? kind::passband : kind::levels;
    const kind input = design.real_input ? real_kind : kind::iq;
    d_mixer = &add<mixer>(d_signal.sps, d_carrier, input);
    if (d_sps == 1) {
        return; // The samples are the symbols.
    }
    // A real signal has its mirror image behind 0 and behind half the sample rate.
    const double room = input == kind::passband
                            ? std::min(std::abs(d_carrier), 0.5 - std::abs(d_carrier))
                            : 0.5;
    auto& converter = add<down_converter>(*d_mixer, d_signal.sps, room);
    d_filter = &add<matched_filter>(converter, d_signal);
    d_delay = converter.latency() + d_filter->latency();
}

symbol_stage& demodulator::build_receiver(const demodulator_design& design)
{
    const demodulator_options& options = design.options;
    const bool trained = is_trained(design);
    const auto add_adaptive =
        [&](const adaptive_receiver::source& input) -> symbol_stage& {
        d_receiver = &add<adaptive_receiver>(input,
                                             d_signal,
                                             design.labels,
                                             trained ? design.training_sequence
                                                     : std::vector<complex>(),
                                             with_defaults(options));
        return *d_receiver;
    };
    if (d_filter == nullptr) {
        return add_adaptive({ *d_mixer, 1 }); // There is no clock to find.
    }
    auto& clock = add<clock_recovery>(*d_filter, d_signal, !trained);
    d_delay += static_cast<double>(clock.latency());
    // Dense constellations have too little margin for decisions through an unknown
    // channel.
    const bool smoothing = !trained && options.receiver == "auto" &&
                           options.num_feedback_taps == 0 &&
                           (d_signal.points.size() <= 4 || is_real(d_signal.points));
    carrier_recovery* carrier = nullptr;
    if (!trained && d_signal.shape != waveform::pulse::levels) {
        stage* samples = &clock;
        if (smoothing && !is_real(d_signal.points)) {
            samples = &add<eye_opener>(clock);
            d_delay += static_cast<double>(eye_opener::latency());
        }
        carrier = &add<carrier_recovery>(*samples, clock, d_signal, d_points, smoothing);
        d_delay += static_cast<double>(carrier_recovery::latency());
    }
    if (smoothing) {
        const int num_taps = options.num_taps > 0 ? options.num_taps : smoothing_taps;
        return add<smoothing_equalizer>(clock, carrier, d_points, num_taps);
    }
    stage& samples = carrier != nullptr ? static_cast<stage&>(*carrier) : clock;
    return add_adaptive({ samples, 2, &clock, carrier });
}

index demodulator::push(const complex* samples, index count)
{
    return d_mixer->input().push(samples, count);
}

index demodulator::push(const float* samples, index count)
{
    std::array<complex, 1024> widened;
    count = std::min<index>(count, widened.size());
    std::copy_n(samples, count, widened.begin());
    return push(widened.data(), count);
}

position demodulator::pushed() const { return d_mixer->input().pushed(); }

void demodulator::finish() { d_mixer->input().finish(); }

bool demodulator::is_past_end(index t) const
{
    return d_mixer->input().finished() &&
           (pushed() == 0 ||
            notes(t).time * d_signal.sps >= static_cast<double>(pushed()));
}

index demodulator::next()
{
    // One symbol more shows where the block's last one ends.
    if (d_is_last_block || !d_last->extend_to(d_first + d_count + block_symbols + 1)) {
        return 0;
    }
    d_first += d_count;
    d_count = 0;
    while (d_count < block_symbols && !is_past_end(d_count)) {
        ++d_count;
    }
    d_is_last_block = is_past_end(d_count);
    interleave(1, d_last->at(d_first), d_symbols.data(), d_count);
    update_status();
    return d_count;
}

position demodulator::end_of(index t) const
{
    const double midway = (notes(t).time + notes(t + 1).time) / 2 * d_signal.sps;
    return is_past_end(t + 1) ? pushed()
                              : std::max<position>(std::llround(std::ceil(midway)), 0);
}

const float* demodulator::soft_bits()
{
    if (d_receiver != nullptr && d_receiver->has_soft_bits()) {
        for (index t = 0; t < d_count; ++t) {
            std::copy_n(
                d_receiver->soft_bits(d_first + t), bits(), &d_soft_bits[t * bits()]);
        }
    } else {
        d_demapper->demap(d_symbols.data(), d_count, d_soft_bits.data());
        for (float& soft : d_soft_bits) {
            soft *= d_soft_scale;
        }
    }
    return d_soft_bits.data();
}

/// The signal's figures stay as they were in its last locked symbols.
void demodulator::update_status()
{
    const demodulator_status before = d_status;
    static_cast<receiver_status&>(d_status) = d_last->status();
    d_status.symbols = d_first + d_count;
    for (index t = 0; t < d_count; ++t) {
        d_status.locked_symbols += notes(t).locked ? 1 : 0;
    }
    if (d_status.locked || d_status.locked_symbols == 0) {
        d_status.carrier_offset *= static_cast<float>(d_sps / d_signal.sps);
    } else {
        d_status.evm_db = before.evm_db;
        d_status.carrier_offset = before.carrier_offset;
        d_status.clock_error_ppm = before.clock_error_ppm;
    }
    if (d_status.locked) {
        d_status.sps = d_sps * (1 + 1e-6 * d_status.clock_error_ppm);
        d_status.carrier = d_carrier + d_status.carrier_offset / d_status.sps;
    }
    d_status.locked = d_count > 0 ? notes(d_count - 1).locked : before.locked;
}

demodulator_status demodulator::status() const
{
    demodulator_status now = d_status;
    now.bad_samples = d_mixer->input().bad_samples();
    return now;
}

} // namespace gr::robust::dsp
