// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/sync/carrier_loop.h"

namespace gr::robust::dsp {
namespace {

/// At the first the phase adds 0.1% to the noise. The second takes up the frequency
/// error that a short training sequence leaves.
constexpr float narrowest = 0.0008f;
constexpr float first_bandwidth = 0.004f;
/// For each block whose decisions show nothing, and so only shake the loop.
constexpr float narrowing = 0.98f;
/// Twice the stock loop's usual one.
constexpr float widest_automatic = 0.125f;

/// The bandwidth times the symbols in a group. More would make the loop ring.
constexpr float most_per_group = 0.15f;
/// From this size a group is a whole block.
constexpr index shortest_block = 32;
constexpr index longest_group = 128;
/// In turns: how far the rate may bend the phase from a group's straight line.
constexpr float most_curvature = 0.003f;

/// Standard deviations of the phase's jitter that fit into the phase margin.
constexpr float jitter_margin = 6;
/// Noise over the squared distance between points, from where a lost carrier does not
/// treble the error. It then shows only in short blocks.
constexpr float marginal_noise = 0.03f;
/// How much one group moves ln(bandwidth), for errors of the size that noise gives, and
/// the most times that for larger ones.
constexpr float bandwidth_step = 0.04f;
constexpr float most_steps = 10;

} // namespace

carrier_loop::carrier_loop(const slicer& points)
    : d_points(points),
      d_phase_margin(std::asin(std::min(
          std::sqrt(points.min_distance_squared() / points.alphabet().peak_power) / 2,
          1.0f)))
{
    restart({}, false);
}

void carrier_loop::restart(const carrier& found, bool same_link)
{
    set_nco(found);
    d_frequency_before = found.frequency;
    d_bandwidth = std::max(same_link ? d_bandwidth : 0, first_bandwidth);
    d_rate = d_past_errors = 0;
    d_symbol_power = 1;
}

void carrier_loop::stop()
{
    d_nco.frequency = d_frequency_before = d_trusted_frequency = d_rate = 0;
    d_applied = d_nco;
}

pll::tuning carrier_loop::tuning_at(float bandwidth, float noise) const
{
    index interval = longest_group;
    const auto too_long = [&](float symbols) {
        return bandwidth * symbols > most_per_group ||
               std::abs(d_rate) * symbols * symbols / 8 > most_curvature;
    };
    while (interval > 1 && too_long(static_cast<float>(interval))) {
        interval /= 2;
    }
    return { bandwidth,
             interval,
             std::max(d_points.min_distance_squared() / 8, 8 * noise),
             d_rate,
             d_symbol_power };
}

index carrier_loop::longest_block() const
{
    const index interval = tuning_at(bandwidth(), 0).interval;
    if (interval >= shortest_block) {
        return interval;
    }
    return d_is_marginal ? shortest_block : longest_group;
}

pll::tuning carrier_loop::tuning(index count, float noise) const
{
    pll::tuning chosen = tuning_at(bandwidth(), noise);
    chosen.interval = std::min(chosen.interval, count);
    return chosen;
}

/// The jitter's variance is 1.25 times the bandwidth times the noise, over the gain that
/// wrong decisions leave the phase detector.
float carrier_loop::widest_at(float noise) const
{
    const float jitter = d_phase_margin / jitter_margin;
    return std::clamp(jitter * jitter * d_points.decision_gain(noise) / (1.25f * noise),
                      first_bandwidth,
                      widest_automatic);
}

std::array<pll::tuning, 2> carrier_loop::wider_tunings(float noise) const
{
    const float most = widest_at(noise);
    const float some = std::clamp(4 * d_bandwidth, std::min(0.015f, most), most);
    return { tuning_at(some, noise), tuning_at(most, noise) };
}

pll::tuning carrier_loop::fitting_tuning(float noise) const
{
    pll::tuning chosen =
        tuning_at(is_automatic() ? widest_at(noise) / 2 : d_fixed_bandwidth, noise);
    chosen.rate = 0;
    chosen.symbol_power = 1;
    return chosen;
}

void carrier_loop::follow(const pll& pass, const conditions& block)
{
    const index count = block.count;
    d_frequency_before = d_nco.frequency;
    d_nco.advance(static_cast<float>(count));
    d_applied = d_nco;
    d_nco.phase += pass.phase();
    d_nco.frequency = std::clamp(d_nco.frequency + pass.frequency(),
                                 -carrier::max_frequency,
                                 carrier::max_frequency);
    if (pass.tuned().interval < count) {
        d_applied = d_nco;
    }
    d_symbol_power += (std::clamp(block.symbol_power, 0.2f, 2.0f) - d_symbol_power) / 2;
    if (block.signal) {
        d_rate = pass.rate();
        d_trusted_frequency = d_nco.frequency;
        adapt_bandwidth(pass, block);
    } else {
        d_rate = 0;
        d_bandwidth = std::clamp(d_bandwidth * narrowing, 2 * narrowest, first_bandwidth);
    }
}

/// The errors of the best loop are white. If they follow their past the loop lags, and if
/// they undo it the loop chases noise. Wrong decisions scale the errors, and so do not
/// change that.
void carrier_loop::adapt_bandwidth(const pll& pass, const conditions& block)
{
    const float gain = pass.phase_gain();
    const float unit = two_pi / std::sqrt(block.phase_variance + 1e-12f);
    const float past_unit = std::sqrt(gain * (2 - gain));
    float steps = 0;
    for (const pll::group& group : pass) {
        const float error =
            group.error * unit * std::sqrt(static_cast<float>(group.symbols));
        steps += std::clamp(error * d_past_errors * past_unit, -most_steps, most_steps);
        d_past_errors =
            (1 - gain) * d_past_errors + std::clamp(error, -most_steps, most_steps);
    }
    const float change = std::clamp(bandwidth_step * steps, -0.5f, 1.0f);
    d_is_marginal =
        block.decidable && block.noise > marginal_noise * d_points.min_distance_squared();
    const float least = d_is_marginal ? first_bandwidth : narrowest;
    d_bandwidth = std::clamp(pass.tuned().bandwidth * (1 + change + change * change / 2),
                             least,
                             widest_at(block.noise));
}

/// The last block may have held the start of the trouble, so its frequency is dropped.
void carrier_loop::coast(index count)
{
    d_nco = { d_applied.phase, d_frequency_before };
    d_nco.advance(static_cast<float>(count));
    d_applied = d_nco;
}

} // namespace gr::robust::dsp
