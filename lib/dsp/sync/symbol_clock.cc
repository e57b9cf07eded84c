// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sync/symbol_clock.h"

#include "dsp/simd/kernels.h"

#include <cmath>

namespace gr::robust::dsp {
namespace {

/// The loop starts as if it had run for this many symbols, and narrows as a running mean
/// of the rate would, until it is this old.
constexpr float youngest = 256;
constexpr float oldest = 8192;

/// Symbols over which the error is averaged, to see whether the clock drifts.
constexpr float watched_symbols = 256;
/// Standard deviations that show it. A large clock error shows at once, and cannot wait.
/// Later, chance must get there only once in a billion symbols.
constexpr float first_symbols = 1024;
constexpr float significant_at_first = 3.3f;
constexpr float significant = 5.5f;
/// In symbols: an error that costs -43 dB, and a walk of the taps that noise cannot
/// cause.
constexpr float negligible_error = 0.004f;
constexpr float longest_walk = 0.06f;
/// The taps' centroid is noisy and moves as they converge, so it counts only beyond this
/// many symbols. But unlike a sum of steps it cannot go astray on a fading channel.
constexpr float centroid_play = 0.75f;

constexpr float fewest_transitions = 0.05f;

/// The taps are steered back by this share of their walk, as a false timing error, and
/// by no more than adds 2% to the noise.
constexpr float centring_share = 0.1f;
constexpr float centring_deviations = 0.2f;

} // namespace

tap_slope::tap_slope(const_planar taps, const_planar gradient, index count)
{
    const auto at = [&](index i) { return i >= 0 && i < count ? taps[i] : 0; };
    float total = 1e-30f;
    for (index i = 0; i < count; ++i) {
        const complex slope =
            (at(i + 1) - at(i - 1)) * (2.0f / 3) - (at(i + 2) - at(i - 2)) / 12.0f;
        projection += (std::conj(slope) * gradient[i]).real();
        energy += power_of(slope);
        total += power_of(taps[i]);
        centroid += power_of(taps[i]) * static_cast<float>(i);
    }
    centroid /= total;
}

float transitions(const_planar symbols, index count)
{
    const index pairs = count - 1;
    const float energy =
        real_inner(symbols, symbols, pairs) + real_inner(symbols + 1, symbols + 1, pairs);
    return (energy / 2 - real_inner(symbols, symbols + 1, pairs)) /
           static_cast<float>(std::max<index>(pairs, 1));
}

void symbol_clock::restart()
{
    d_first_centroid.reset();
    d_mean_late = d_taken_up = d_age = d_skipped = 0;
}

float symbol_clock::time_constant() const { return (youngest + d_age) / 4; }

index symbol_clock::longest_block(const timing& now) const
{
    return static_cast<index>(now.is_nominal() ? oldest : time_constant() / 2);
}

bool symbol_clock::shows_drift(const timing_error& error, float walk, float symbols)
{
    d_mean_late += (error.late - d_mean_late) * symbols / watched_symbols;
    const float deviation = std::sqrt(error.variance / (2 * watched_symbols));
    return std::abs(d_mean_late) >
               std::max((d_age < first_symbols ? significant_at_first : significant) *
                            deviation,
                        negligible_error * d_sps) ||
           std::abs(walk) > longest_walk * d_sps;
}

timing symbol_clock::update(timing now, timing_error error, index count, float memory)
{
    // Only transitions show the timing, so a block counts for as many symbols as it has.
    if (error.transitions < fewest_transitions) {
        skip(count);
        return now;
    }
    const float symbols = static_cast<float>(count) * std::min(error.transitions, 1.0f);
    d_skipped += static_cast<float>(count) - symbols;
    error.late /= error.transitions;
    d_skipped *= 1 - symbols / (youngest + d_age);
    d_first_centroid = d_first_centroid.value_or(error.centroid);
    d_taken_up += error.late * symbols / memory;
    const float shift = error.centroid - *d_first_centroid;
    const float walk = shift -
                       std::clamp(shift, -centroid_play * d_sps, centroid_play * d_sps) -
                       d_taken_up;
    if (now.is_nominal() && !shows_drift(error, walk, symbols)) {
        d_age = std::min(d_age + symbols, first_symbols);
        return now;
    }
    const float most = centring_deviations * std::sqrt(error.variance);
    const float centring = std::clamp(centring_share * walk, -most, most);
    // The loop and the taps each remove a share of the error, so a lasting error shows
    // how fast the symbols still move. They also move while neither is at work.
    const float late = error.late - centring;
    const float share = 1 / (time_constant() * error.decision_gain);
    const float duty = (youngest + d_age) / (youngest + d_age + d_skipped);
    const float speed = late * (share + 1 / memory) * duty / d_sps;
    const float reach = timing::max_rate * symbols * d_sps;
    now.offset -= std::clamp(late * symbols * share, -reach, reach);
    now.rate = std::clamp(now.rate - 3 * speed * symbols / (youngest + d_age),
                          -timing::max_rate,
                          timing::max_rate);
    d_age = std::min(d_age + symbols, oldest);
    return now;
}

} // namespace gr::robust::dsp
