// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/demodulator/eye_opener.h"

namespace gr::robust::dsp {
namespace {

/// Below this dispersion the eye is open: an echo of 0.3, or noise at 13 dB.
constexpr float open_dispersion = 0.045f;
/// Noise alone gives 0.23.
constexpr float noise_dispersion = 0.17f;
/// Shares of the plain dispersion, at which the filter goes in and comes out.
constexpr float helpful = 0.7f;
constexpr float useless = 0.9f;
/// Rounds of fitting for each block, until it helps.
constexpr int first_rounds = 3;
/// In blocks. If an attempt fails, the dispersion is noise, and the next can wait.
constexpr index attempt_length = 16;
constexpr index attempt_spacing = 128;

} // namespace

eye_opener::eye_opener(clock_recovery& input)
    : stage(2048),
      d_input(input),
      d_fit(num_taps, window_fit::domain::full, window),
      d_samples(2, 2 * block_symbols + num_taps)
{
}

const_planar eye_opener::samples_of(position number) const
{
    return d_input.at(2 * number * block_symbols - num_taps / 2);
}

/// Leaves the symbols' directions in d_symbols, and their weights in d_weights.
float eye_opener::dispersion(const_planar symbols, index stride)
{
    float total = 0;
    for (index t = 0; t < block_symbols; ++t) {
        const complex y = d_gains[0] * symbols[t * stride];
        const float size = std::sqrt(power_of(y)) + 1e-9f;
        const float error = (size - 1) * (size - 1);
        d_symbols.set(t, y / size);
        d_weights[t] = error < 1 ? 1 : 0; // Beyond lie impulses.
        total += std::min(error, 1.0f);
    }
    return total / block_symbols;
}

float eye_opener::filter(position number, state& with)
{
    d_samples.load(samples_of(number), 2 * block_symbols + num_taps - 2);
    d_samples.filter(with.taps(), num_taps, block_symbols, d_symbols);
    return dispersion(d_symbols, 1);
}

void eye_opener::learn(position number)
{
    const auto& burst = d_input.strongest(number * block_symbols, block_symbols);
    state& now = d_states[number] = d_states[number - 1];
    std::fill_n(d_gains.data(), block_symbols, burst.gain());
    const float plain = dispersion(samples_of(number) + num_taps / 2, 2);
    if (number == 0 || similarity(burst.level, now.level) < 0.3f) {
        now = { burst.level, number, plain, plain };
        now.re[num_taps / 2] = 1;
    }
    now.level = burst.level;
    now.plain += (plain - now.plain) / 3;
    const bool is_promising =
        now.plain > open_dispersion && (now.plain < noise_dispersion || burst.has_clock);
    const bool is_due = (number - now.first) % attempt_spacing < attempt_length;
    if (!now.helps && !(is_promising && is_due)) {
        now.filtered = now.plain;
        return;
    }
    now.filtered += (filter(number, now) - now.filtered) / 3;
    now.helps = now.filtered < (now.helps ? useless : helpful) * now.plain;
    for (int round = now.helps ? 1 : first_rounds; round > 0; --round) {
        d_fit.begin_window();
        for (position other = std::max(now.first, number + 1 - window); other <= number;
             ++other) {
            const float error = filter(other, now);
            d_fit.observe(
                other,
                { samples_of(other), d_gains.data(), d_symbols, d_weights.data() });
            d_fit.include(other, 1 / (error + 1e-3f));
        }
        d_fit.solve(now.taps());
    }
}

bool eye_opener::step()
{
    const position number = end() / (2 * block_symbols);
    if (!d_input.extend_to(2 * (number + reach + 1) * block_symbols + num_taps / 2)) {
        return false;
    }
    for (; d_learnt <= number + reach; ++d_learnt) {
        learn(d_learnt);
    }
    // The newest taps of the same burst.
    position newest = number + reach;
    while (d_states[newest].first > number) {
        --newest;
    }
    const planar out = append(2 * block_symbols);
    if (state& best = d_states[newest]; best.helps) {
        combine({ { best.taps() }, { samples_of(number) }, num_taps, 2 * block_symbols },
                out);
    } else {
        copy(samples_of(number) + num_taps / 2, 2 * block_symbols, out);
    }
    return true;
}

} // namespace gr::robust::dsp
