// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/demodulator/clock_recovery.h"

#include "dsp/receiver/condition.h"
#include "dsp/simd/kernels.h"

#include <gnuradio/fft/window.h>

namespace gr::robust::dsp {
namespace {

/// In cycles a cell: clocks that are up to 0.6% off, in steps of 240 ppm.
constexpr frequency_grid rates{ -25.0f / 256, 1.0f / 256, 51 };
/// The rate is looked at once in this many blocks.
constexpr index rate_interval = 4;
/// Each look shares all but this much with the one before.
constexpr float news = 0.15f;
/// A clock keeps its rate, even from burst to burst.
constexpr line_tracker::costs moving{ 0.5f, 5 };
/// Noise reaches this in one window of 500.
constexpr float significant_nats = 9;

} // namespace

clock_recovery::clock_recovery(matched_filter& input, bool staggered)
    : stage(4096),
      d_input(input),
      d_line(input, staggered),
      d_tracker(rates.count, 0, moving),
      d_window(fft::window::hann(window + 2))
{
}

/// Fills d_weighted with the lines around a cell, and returns the variance of their sum.
float clock_recovery::weigh(position middle)
{
    // Just before a burst, and just after, it is the burst's clock that counts.
    const float level = std::max(
        { d_line[middle - 1].level, d_line[middle].level, d_line[middle + 1].level });
    float variance = 1e-6f;
    for (index i = 0; i < window; ++i) {
        const clock_line::cell& cell = d_line[middle - reach + i];
        const float weight = d_window[i + 1] * similarity(cell.level, level);
        d_weighted.set(i, weight * cell.line);
        variance += weight * weight;
    }
    return variance;
}

double clock_recovery::nearest_symbol(double time, bool with_rate)
{
    const auto middle = static_cast<position>(time / block_symbols);
    const float variance = weigh(middle);
    if (with_rate) {
        d_nats.clear();
        add_periodogram(d_weighted, window, rates, news / variance, d_nats.data());
        d_frequency = rates[d_tracker.update(d_nats.data())];
    }
    // Turned so that the sum is the line at `time`.
    const auto cells = static_cast<float>(
        time / block_symbols - static_cast<double>(middle - reach) - 0.5);
    condition(d_weighted, window, { no_limit, 1, -cells * d_frequency, d_frequency }, d_turned);
    complex line;
    for (index i = 0; i < window; ++i) {
        line += d_turned[i];
    }
    d_strength = power_of(line) / variance;
    return time - wrapped(time + std::arg(line) / two_pi);
}

bool clock_recovery::step()
{
    const double expected = d_time + block_symbols / (1.0 + d_frequency / block_symbols);
    if (!d_line.extend_to(static_cast<position>(expected / block_symbols) + reach + 1)) {
        return false;
    }
    const position number = end() / (2 * block_symbols);
    if (number == 0) {
        d_time = nearest_symbol(0, true);
    }
    const double next = nearest_symbol(expected, number % rate_interval == 0);
    const double period = (next - d_time) / block_symbols;
    const auto middle = static_cast<position>((d_time + next) / 2 * working_sps);
    d_blocks[number] = { d_time,
                         period,
                         -d_frequency / (block_symbols + d_frequency),
                         d_line[middle / clock_line::cell_samples].level,
                         d_input.centre(middle),
                         d_strength > significant_nats };

    const double first = std::floor(d_time * working_sps) - resampler::reach;
    d_resampler.run(d_input.at(static_cast<position>(first)),
                    { static_cast<float>(d_time * working_sps - first),
                      static_cast<float>(period - 1) },
                    clock_line::cell_samples,
                    d_resampled);
    const planar out = append(2 * block_symbols);
    for (index n = 0; n < 2 * block_symbols; ++n) {
        out.set(n, d_resampled[2 * n]);
    }
    d_time = next;
    return true;
}

} // namespace gr::robust::dsp
