// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/front_end/limiter_tuner.h"

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

namespace gr::robust::dsp {
namespace {

/// The samples that the histogram holds. From half of that, it takes one run in `stride`.
constexpr float memory = 8192;
constexpr int stride = 7;

/// A limiter must win by about so many standard errors, or chance would clip clean input.
constexpr float significance = 2;

constexpr int mantissa_bits = std::numeric_limits<float>::digits - 1;
constexpr int exponent_bias = std::numeric_limits<float>::max_exponent - 1;

/// For a limiter's exponents, far quicker than std::pow.
float raised(float ratio, float exponent)
{
    const float square = ratio * ratio;
    if (exponent > 1) {
        return exponent > 2 ? square * square : square;
    }
    return exponent < 1 ? std::sqrt(ratio) : ratio;
}

} // namespace

limiter limiter::of(blanker_mode mode, float threshold)
{
    if (mode == blanker_mode::blank) {
        return { threshold, std::numeric_limits<float>::infinity() };
    }
    return { threshold, mode == blanker_mode::clip ? 0.5f : 1.0f };
}

int limiter_tuner::bin_of(float power)
{
    std::int32_t bits = 0;
    std::memcpy(&bits, &power, sizeof bits);
    constexpr int first = (exponent_bias + lowest_octave) << bin_bits;
    return std::clamp((bits >> (mantissa_bits - bin_bits)) - first, 0, bins - 1);
}

float limiter_tuner::edge_of(int bin)
{
    constexpr int steps = 1 << bin_bits;
    constexpr float unit = 1.0f / (steps << -lowest_octave);
    return unit * static_cast<float>((steps + bin % steps) << (bin / steps));
}

void limiter_tuner::observe(const_planar samples, index count, float level)
{
    if (d_runs_to_skip-- > 0) {
        return;
    }
    const float scale = 1 / level;
    for (index t = 0; t < count; ++t) {
        ++d_counts[bin_of(scale * power_of(samples[t]))];
    }
    d_is_real =
        std::all_of(samples.im, samples.im + count, [](float x) { return x == 0; });
    d_total += static_cast<float>(count);
    d_samples_until_stale -= static_cast<float>(count);
    d_runs_to_skip = d_total > memory / 2 ? stride - 1 : 0;
    if (d_total > 1.25f * memory) {
        d_total *= 0.75f;
        for (float& n : d_counts) {
            n = n > 1e-3f ? 0.75f * n : 0;
        }
    }
}

limiter limiter_tuner::best(blanker_mode mode)
{
    if (d_samples_until_stale <= 0 || mode != d_mode) {
        d_best = solve(mode);
        d_mode = mode;
        d_samples_until_stale = 1 + d_total / 4;
    }
    return d_best;
}

limiter limiter_tuner::solve(blanker_mode mode) const
{
    if (mode == blanker_mode::clip) {
        return best_with(0.5f).choice;
    }
    candidate winner = best_with(4);
    if (mode == blanker_mode::blank) {
        // A step has no slope to average, so it goes where the steepest taper halves.
        return limiter::of(mode, winner.choice.threshold * std::exp2(0.25f));
    }
    for (const float exponent : { 2.0f, 1.0f }) {
        if (const candidate gentler = best_with(exponent);
            gentler.efficacy >= winner.efficacy) {
            winner = gentler;
        }
    }
    return winner.choice;
}

limiter_tuner::candidate limiter_tuner::best_with(float exponent) const
{
    const auto centre_of = [](int bin) { return (edge_of(bin) + edge_of(bin + 1)) / 2; };
    const int highest = bin_of(highest_threshold * (d_is_real ? 2.0f : 1.0f));
    // Above T, with w = (T / p)^exponent: g' averages (1 - fall) w, and |g|^2 = w^2 p.
    const float fall = exponent * (d_is_real ? 2.0f : 1.0f);

    std::array<float, bins> power_below{};
    for (int bin = 0; bin < highest; ++bin) {
        power_below[bin + 1] = power_below[bin] + d_counts[bin] * centre_of(bin);
    }
    candidate winner{ { edge_of(highest), exponent }, 0 };
    float count_below = d_total;
    float weights = 0;     // the sum of p^-exponent above T
    float power_above = 0; // and of p^(1 - 2 exponent)
    for (int bin = bins - 1; bin >= bin_of(lowest_threshold); --bin) {
        const float weight = raised(1 / centre_of(bin), exponent);
        count_below -= d_counts[bin];
        weights += d_counts[bin] * weight;
        power_above += d_counts[bin] * weight * weight * centre_of(bin);
        if (bin > highest) {
            continue;
        }
        const float scale = raised(edge_of(bin), exponent);
        const float slope = count_below + (1 - fall) * scale * weights;
        const float doubt = significance * fall * std::sqrt(scale * weights);
        const float sure_slope = std::max(slope - doubt, 0.0f);
        const float power = power_below[bin] + scale * scale * power_above;
        if (const float efficacy = sure_slope * sure_slope / (power + 1e-9f);
            efficacy > 1.0001f * winner.efficacy) {
            winner = { { edge_of(bin), exponent }, efficacy };
        }
    }
    return winner;
}

} // namespace gr::robust::dsp
