// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/receiver/blind_schedule.h"

#include "dsp/receiver/block_length.h"

namespace gr::robust::dsp {
namespace {

constexpr int most_doublings = 5;
/// A power this many times the lowest since the last burst is a new one.
constexpr float burst_rise = 5;

/// Behind an AGC a burst shows only in E|x|^4 / (E|x|^2)^2, which is 2 for noise and 1.4
/// for PSK at 5 dB. Over this many symbols, noise gives 2 to within 0.12.
constexpr float kurtosis_symbols = 128;
constexpr float signal_kurtosis = 1.6f;
constexpr float noise_kurtosis = 1.8f;

} // namespace

void blind_schedule::observe(const symbol_run& ahead)
{
    d_wait = std::max<index>(d_wait - ahead.count, 0);
    const index size = ahead.count * ahead.sps;
    const float unit = ahead.level > 0 ? 1 / ahead.level : 0;
    float second = 0;
    float fourth = 0;
    for (index n = 0; n < size; ++n) {
        const float power = std::min(power_of(ahead.samples[n]) * unit, 4.0f);
        second += power;
        fourth += power * power;
    }
    if (ahead.count < block_length::shortest / 2) {
        return;
    }
    const float power = second / static_cast<float>(size) * ahead.level;
    const float kurtosis =
        second > 1e-6f
            ? std::min(static_cast<float>(size) * fourth / second / second, 3.0f)
            : 2;
    d_kurtosis += (kurtosis - d_kurtosis) *
                  std::min(static_cast<float>(ahead.count) / kurtosis_symbols, 1.0f);
    if (power > burst_rise * d_lowest_power) {
        d_lowest_power = power;
        expect_burst(look_ahead - 2 * ahead.count);
    } else if (d_was_gaussian && d_kurtosis < signal_kurtosis) {
        expect_burst(0);
    }
    d_was_gaussian = d_was_gaussian || d_kurtosis > noise_kurtosis;
    d_lowest_power = std::min(d_lowest_power, power);
}

void blind_schedule::expect_burst(index symbols)
{
    d_wait = std::max<index>(symbols, 0);
    d_failures = 0;
    d_was_gaussian = false;
    d_kurtosis = std::min(d_kurtosis, signal_kurtosis);
}

void blind_schedule::wait(index symbols)
{
    d_wait = symbols << d_failures;
    d_failures = std::min(d_failures + 1, most_doublings);
}

} // namespace gr::robust::dsp
