// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/demodulator/band_finder.h"

#include "dsp/receiver/condition.h"
#include "dsp/simd/kernels.h"

#include <numeric>

namespace gr::robust::dsp {
namespace {

/// Between candidates, in cycles a symbol.
constexpr float spacing = 1.0f / 64;
/// A filter that is this far off loses less than 0.1 dB.
constexpr float harmless_offset = 0.05f;
/// Bands below this share of the mean power are all alike: stop bands have no say.
constexpr float floor_share = 0.05f;
/// Four standard deviations of a band's log power.
constexpr float chance = 0.6f;

float response(const std::vector<float>& pulse, double frequency)
{
    complex total;
    for (std::size_t n = 0; n < pulse.size(); ++n) {
        total += pulse[n] * phasor_of(frequency * static_cast<double>(n));
    }
    return power_of(total);
}

} // namespace

band_finder::band_finder(const std::vector<float>& pulse, float max_offset)
{
    constexpr index steps_per_band = 4;
    static_assert(spacing * steps_per_band * num_bands == working_sps);
    std::array<float, steps_per_band * num_bands> shape{};
    for (std::size_t k = 0; k < shape.size(); ++k) {
        shape[k] = response(pulse, static_cast<double>(k) / shape.size());
    }
    const index steps =
        max_offset > harmless_offset ? std::lround(max_offset / spacing) : 0;
    for (index step = -steps; step <= steps; ++step) {
        candidate& each = d_candidates.emplace_back();
        each.centre = spacing * static_cast<float>(step);
        for (index band = 0; band < num_bands; ++band) {
            each.shape[band] =
                shape[(steps_per_band * (band + num_bands) - step) % shape.size()] /
                shape[0];
        }
    }
    d_steady = steps;
}

/// One impulse could outweigh a frame. So it is clipped well above the level of its
/// strongest quarter, which a short burst fills and an impulse does not.
void band_finder::transform(const_planar frame)
{
    constexpr index parts = 16;
    constexpr index size = spectrum::size / parts;
    std::array<float, parts + 2 * max_lanes> energies{};
    for (index i = 0; i < parts; ++i) {
        energies[i] = real_inner(frame + i * size, frame + i * size, size);
    }
    const float level = order_statistic(energies.data(), parts, parts * 3 / 4) / size;
    condition(
        frame, spectrum::size, { 3 * std::sqrt(level), 1.0f / hop, 0, 0 }, d_clipped);
    d_spectrum.transform(d_clipped);
}

bool band_finder::find(stage& input, position number)
{
    constexpr index bins = spectrum::size / num_bands;
    for (; d_measured <= number + reach; ++d_measured) {
        const position first = d_measured * hop - hop / 2;
        if (!input.extend_to(first + spectrum::size)) {
            return false;
        }
        transform(input.at(first));
        for (index band = 0; band < num_bands; ++band) {
            float power = 0;
            for (index bin = -bins / 2; bin < bins / 2; ++bin) {
                power += power_of(d_spectrum[band * bins + bin]);
            }
            d_powers[d_measured][band] = power;
        }
    }
    bands levels{};
    for (index away = -reach; away <= reach; ++away) {
        const auto weight = static_cast<float>(reach + 1 - std::abs(away));
        for (index band = 0; band < num_bands; ++band) {
            levels[band] += weight * d_powers[number + away][band];
        }
    }
    const float mean = std::reduce(levels.begin(), levels.end()) / num_bands;
    if (mean > least_power) {
        for (float& level : levels) {
            level = std::log(level / mean + floor_share);
        }
        choose(levels);
    }
    return true;
}

void band_finder::choose(const bands& levels)
{
    const auto score = [&](const candidate& each) {
        return std::transform_reduce(
            levels.begin(), levels.end(), each.shape.begin(), 0.0f);
    };
    const candidate& steady = d_candidates[d_steady];
    std::size_t best = d_steady;
    float highest = score(steady);
    for (std::size_t i = 0; i < d_candidates.size(); ++i) {
        if (const float its = score(d_candidates[i]); its > highest) {
            highest = its;
            best = i;
        }
    }
    float distance = 0;
    for (index band = 0; band < num_bands; ++band) {
        const float difference = d_candidates[best].shape[band] - steady.shape[band];
        distance += difference * difference;
    }
    if (highest - score(steady) > chance * std::sqrt(distance)) {
        d_steady = best;
    }
    d_found = { d_candidates[best].centre, d_candidates[d_steady].centre };
}

} // namespace gr::robust::dsp
