// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/demodulator/clock_recovery.h"

#include "dsp/receiver/condition.h"
#include "dsp/simd/kernels.h"

#include <gnuradio/fft/window.h>

namespace gr::robust::dsp {
namespace {

/// The rate is looked at once in this many blocks.
constexpr index rate_interval = 4;
/// Each look shares all but this much with the one before.
constexpr float news = 0.15f;
/// A clock keeps its rate, even from burst to burst.
constexpr line_tracker::costs moving{ 0.5f, 3 };
/// Noise reaches this in one window of 500.
constexpr float significant_nats = 9;
/// A trained receiver's rate is changed only for a line that noise never gives, and by
/// more than a short burst's estimate may be wrong.
constexpr float certain_nats = 16;
constexpr float tolerated_rate = 1e-3f;

/// In steps of 240 ppm, and a few beyond the largest error.
frequency_grid rates_within(float max_error)
{
    constexpr float spacing = 1.0f / 256;
    const index steps = std::lround(max_error * clock_line::cell_symbols / spacing) + 4;
    return { -spacing * static_cast<float>(steps), spacing, 2 * steps + 1 };
}

} // namespace

clock_recovery::clock_recovery(matched_filter& input, const waveform& signal, bool phase)
    : stage(4096),
      d_input(input),
      d_finds_phase(phase),
      d_searches(phase || signal.max_clock_error > tolerated_rate),
      d_rates(rates_within(signal.max_clock_error)),
      d_line(input, signal),
      d_tracker(d_rates.count, 0, moving),
      d_window(fft::window::hann(window + 2))
{
}

/// A burst may fill only a little of its first cell and its last.
float clock_recovery::level_at(position cell) const
{
    return std::max(
        { d_line[cell - 1].level, d_line[cell].level, d_line[cell + 1].level });
}

/// Fills d_weighted with the lines around a cell, and returns the variance of their sum.
float clock_recovery::weigh(position middle)
{
    const float level = level_at(middle);
    float variance = 1e-6f;
    for (index i = 0; i < window; ++i) {
        const clock_line::cell& cell = d_line[middle - reach + i];
        const float weight = d_window[i + 1] * similarity(cell.level, level);
        d_weighted.set(i, weight * cell.line);
        variance += weight * weight;
    }
    return variance;
}

/// At another level the window holds other cells, so all of it is news.
void clock_recovery::follow_rate(float level, float variance)
{
    const float share = std::max(news, 1 - similarity(level, d_level_then));
    if (++d_since_look < rate_interval && share < 0.5f) {
        return;
    }
    d_since_look = 0;
    d_level_then = level;
    d_nats.clear();
    add_periodogram(d_weighted, window, d_rates, share / variance, d_nats.data());
    d_frequency = d_rates[d_tracker.update(d_nats.data())];
}

double clock_recovery::nearest_symbol(double time)
{
    const auto middle = static_cast<position>(time / block_symbols);
    const float variance = weigh(middle);
    follow_rate(level_at(middle), variance);
    // Turned so that the sum is the line at `time`.
    const auto cells = static_cast<float>(time / block_symbols -
                                          static_cast<double>(middle - reach) - 0.5);
    condition(
        d_weighted, window, { no_limit, 1, -cells * d_frequency, d_frequency }, d_turned);
    complex line;
    for (index i = 0; i < window; ++i) {
        line += d_turned[i];
    }
    d_strength = power_of(line) / variance;
    return time - wrapped(time + std::arg(line) / two_pi);
}

/// Returns the time of the symbol after a block.
double clock_recovery::follow(double expected, block& made)
{
    if (end() == 0 && d_finds_phase) {
        d_time = nearest_symbol(0);
    }
    const double nearest = nearest_symbol(expected);
    const float rate = -d_frequency / (block_symbols + d_frequency);
    if (d_finds_phase ||
        (d_strength > certain_nats && std::abs(rate - d_rate) > tolerated_rate)) {
        d_rate = rate;
    }
    const auto cell = static_cast<position>((d_time + expected) / 2 / block_symbols);
    made.rate = d_rate;
    made.level = level_at(cell);
    made.presence = similarity(d_line[cell].level, made.level);
    made.has_clock = d_strength > significant_nats;
    return d_finds_phase ? nearest : expected;
}

bool clock_recovery::step()
{
    const double expected = d_time + block_symbols * (1.0 + d_rate);
    const auto cell = static_cast<position>(expected / block_symbols);
    if (!(d_searches ? d_line.extend_to(cell + reach + 1)
                     : d_input.extend_to((cell + 2) * clock_line::cell_samples))) {
        return false;
    }
    block& made = d_blocks[end() / (2 * block_symbols)];
    const double next = d_searches ? follow(expected, made) : expected;
    made.time = d_time;
    made.period = (next - d_time) / block_symbols;
    made.centre =
        d_input.centre(static_cast<position>((d_time + next) / 2 * working_sps));

    const double first = std::floor(d_time * working_sps) - resampler::reach;
    d_resampler.run(d_input.at(static_cast<position>(first)),
                    { static_cast<float>(d_time * working_sps - first),
                      static_cast<float>(made.period - 1) },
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
