// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/demodulator/waveform.h"

#include "dsp/checks.h"
#include "dsp/demodulator/sync_word.h"

namespace gr::robust::dsp {
namespace {

constexpr std::size_t shortest_preamble = 48;

void check_rates(const demodulator_design& design)
{
    require(design.sps == 1 || (design.sps >= 1.2 && design.sps <= 1000),
            "sps",
            "1, or from 1.2 to 1000",
            design.sps);
    in_range("carrier", design.carrier, -0.5, 0.5);
    in_range("max_offset", design.options.max_offset, 0, 0.5);
    in_range("max_clock_error", design.options.max_clock_error, 0, 0.005);
    const double rolloff = design.options.rolloff;
    require(rolloff == 0 || (rolloff >= 0.1 && rolloff <= 1),
            "rolloff",
            "0, or from 0.1 to 1",
            rolloff);
    if (design.real_input && design.carrier != 0) {
        const double margin = 0.4 / design.sps;
        require(std::abs(design.carrier) >= margin &&
                    std::abs(design.carrier) <= 0.5 - margin,
                "the carrier of real samples",
                "0, or at least 0.4 symbol rates from 0 and from half the sample rate",
                design.carrier);
    }
}

void check_receiver(const demodulator_design& design)
{
    const demodulator_options& options = design.options;
    const std::initializer_list<std::string_view> names{ "auto", "detector", "mccc",
                                                         "crls", "clms",     "lad" };
    require(std::find(names.begin(), names.end(), options.receiver) != names.end(),
            "receiver",
            "auto, detector, mccc, crls, clms or lad",
            options.receiver);
    in_range("num_taps", options.num_taps, 0, 256);
    in_range("num_feedback_taps", options.num_feedback_taps, 0, 64);
    const std::size_t length = design.training_sequence.size();
    require(length == 0 || length >= sync_word::shortest,
            "training_sequence length",
            "0, or at least 24",
            length);
    double energy = 0;
    for (std::size_t t = 0; t < std::min(length, shortest_preamble); ++t) {
        energy += power_of(design.training_sequence[t]);
    }
    require(length == 0 || (energy > 1e-12 && energy < 1e16),
            "the energy of training_sequence's first 48 symbols",
            "from 1e-12 to 1e16",
            energy);
    require(options.receiver != "detector" || is_trained(design),
            "training_sequence length",
            "at least 48 for the detector, with the modulation linear",
            length);
}

/// Levels, MSK and OQPSK are detected on the real axis, about 0.
void require_real(const std::vector<complex>& points, const char* rule)
{
    complex sum;
    float size = 0;
    for (const complex point : points) {
        sum += point;
        size += std::abs(point);
    }
    require(is_real(points) && std::abs(sum) <= 1e-3f * size,
            "constellation",
            rule,
            "this one");
}

waveform staggered(const demodulator_design& design, waveform signal)
{
    const demodulator_options& options = design.options;
    require(options.receiver == "auto" && options.num_feedback_taps == 0,
            "receiver",
            "auto, with no feedback taps, for OQPSK and MSK",
            options.receiver);
    require(design.sps >= 2, "sps", "at least 2 for OQPSK and MSK", design.sps);
    signal.twist = 0.25f;
    if (options.modulation == "msk") {
        require(design.points.size() == 2,
                "constellation size",
                "2 for MSK",
                design.points.size());
        require_real(design.points, "BPSK for MSK");
        signal.shape = waveform::pulse::msk;
        return signal;
    }
    const float side = design.points.empty() ? 0 : std::abs(design.points[0].real());
    const auto is_corner = [&](complex point) {
        return std::abs(complex(std::abs(point.real()) - side,
                                std::abs(point.imag()) - side)) < 1e-3f * side;
    };
    require(design.points.size() == 4 &&
                std::all_of(design.points.begin(), design.points.end(), is_corner),
            "constellation",
            "QPSK on the diagonals for OQPSK",
            "this one");
    require(design.training_sequence.empty(),
            "training_sequence length",
            "0 for OQPSK",
            design.training_sequence.size());
    signal.shape = waveform::pulse::offset_root_raised_cosine;
    signal.sps /= 2;
    signal.max_offset /= 2;
    signal.points = { -side, side };
    return signal;
}

} // namespace

bool is_trained(const demodulator_design& design)
{
    return design.training_sequence.size() >= shortest_preamble &&
           design.options.modulation == "linear";
}

waveform waveform_of(const demodulator_design& design)
{
    check_rates(design);
    check_receiver(design);
    const demodulator_options& options = design.options;
    waveform signal{ design.sps,
                     waveform::pulse::root_raised_cosine,
                     options.rolloff,
                     static_cast<float>(options.max_offset),
                     static_cast<float>(options.max_clock_error),
                     0,
                     design.points };
    const bool is_levels = design.real_input && design.carrier == 0;
    if (options.modulation == "linear") {
        if (is_levels) {
            require_real(
                design.points,
                "real and centred on 0 for real samples with carrier 0, which are "
                "baseband levels");
            signal.shape = waveform::pulse::levels;
            signal.max_offset = 0;
        }
        return signal;
    }
    require(options.modulation == "pi/4" || options.modulation == "oqpsk" ||
                options.modulation == "msk",
            "modulation",
            "linear, pi/4, oqpsk or msk",
            options.modulation);
    require(!is_levels && design.sps > 1,
            "modulation",
            "linear for baseband levels and for 1 sample a symbol",
            options.modulation);
    if (options.modulation == "pi/4") {
        signal.twist = 0.125f;
        return signal;
    }
    return staggered(design, signal);
}

} // namespace gr::robust::dsp
