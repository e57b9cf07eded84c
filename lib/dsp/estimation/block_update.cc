// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/estimation/block_update.h"

#include "dsp/simd/kernels.h"

namespace gr::robust::dsp {
namespace {

/// The memory's limits, in rows, and in rows a tap where that is more. A plain gradient
/// needs more to stay stable.
constexpr float shortest_memory = 48;
constexpr float shortest_per_tap = 2;
constexpr float gradient_margin = 1.25f;
constexpr float longest_memory = 2048;
constexpr float longest_per_tap = 64;

/// The share by which the memory changes in 32 rows if the gradients agree fully.
constexpr float memory_step = 0.15f;
/// A leak of this share of the noise stops the taps drifting where the input is empty.
constexpr float leak = 0.02f;

/// Outside these, float32 cannot work with a gradient's energy.
constexpr float least_energy = 1e-24f;
constexpr float most_energy = 1e30f;

} // namespace

block_update::block_update(index size, bool preconditioned)
    : d_direction(size),
      d_past_gradient(size),
      d_past_direction(size)
{
    if (preconditioned) {
        d_preconditioner.emplace(size);
    }
    restart(size);
}

void block_update::restart(index size)
{
    d_size = size;
    const auto taps = static_cast<float>(size);
    d_min_memory = std::max(shortest_memory, shortest_per_tap * taps) *
                   (d_preconditioner ? 1 : gradient_margin);
    d_max_memory = std::max(longest_memory, longest_per_tap * taps);
    d_memory = 2 * d_min_memory;
    d_past_gradient.clear();
    d_past_direction.clear();
    if (d_preconditioner) {
        d_preconditioner->restart();
    }
}

void block_update::restart(const least_squares& fitted, index rows, bool drifting)
{
    restart(d_size);
    d_memory = drifting ? d_min_memory : std::max(d_memory, static_cast<float>(rows));
    if (d_preconditioner) {
        d_preconditioner->start_from(fitted, d_min_memory / d_memory);
    }
}

void block_update::step(const segment& block,
                        planar gradient,
                        float typical_error,
                        planar taps)
{
    const auto rows = static_cast<float>(block.count());
    const_planar direction = gradient;
    if (d_preconditioner) {
        blend(-leak * typical_error * rows, taps, 1, gradient, d_size);
        d_preconditioner->apply(gradient, d_direction);
        direction = d_direction;
    }
    const float energy = real_inner(gradient, direction, d_size);
    if (energy > least_energy && energy < most_energy) {
        // No step need be longer than the one that would explain all of the block's
        // error.
        const float length = std::min(1 / d_memory, block.sums().error_energy / energy);
        blend(length, direction, 1, taps, d_size);
        adapt_memory(gradient, direction, energy, rows);
    }
    if (d_preconditioner) {
        d_preconditioner->sample(block, d_min_memory / d_memory, typical_error);
    }
}

/// Gradients that keep pointing one way mean that the taps lag, so the memory shortens.
/// Gradients that undo their past mean that the taps chase noise, so it grows.
void block_update::adapt_memory(const_planar gradient,
                                const_planar direction,
                                float energy,
                                float rows)
{
    const float past_energy = real_inner(d_past_gradient, d_past_direction, d_size);
    if (past_energy > least_energy) {
        const float agreement = real_inner(d_past_gradient, direction, d_size) /
                                (std::sqrt(energy) * std::sqrt(past_energy));
        d_memory /= 1 + memory_step * std::clamp(agreement, -1.0f, 1.0f) *
                            std::min(rows / 32, 1.0f);
        d_memory = std::clamp(d_memory, d_min_memory, d_max_memory);
    }
    const float share = std::min(rows / d_memory, 1.0f);
    blend(share, gradient, 1 - share, d_past_gradient, d_size);
    blend(share, direction, 1 - share, d_past_direction, d_size);
}

} // namespace gr::robust::dsp
