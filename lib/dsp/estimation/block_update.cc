// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/estimation/block_update.h"

#include "dsp/simd/kernels.h"

namespace gr::robust::dsp {

block_update::block_update(index size, bool preconditioned)
    : d_size(size),
      d_preconditioned(preconditioned),
      d_solver(preconditioned ? size : 1),
      d_loading(size),
      d_gradient(size),
      d_direction(size),
      d_past_gradient(size),
      d_past_direction(size)
{
    restart();
}

void block_update::restart_with_size(index size)
{
    d_size = size;
    restart();
}

void block_update::restart()
{
    const auto size = static_cast<float>(d_size);
    d_min_memory = std::max(48.0f, 2 * size) * (d_preconditioned ? 1.0f : 1.25f);
    d_max_memory = std::max(2048.0f, 64 * size);
    d_solver.reset(size);
    d_memory = 2 * d_min_memory;
    d_next_sample = 0;
    d_batches = 0;
    d_near_notch = true;
    d_past_gradient.clear();
    d_past_direction.clear();
}

void block_update::restart(const least_squares& fitted, index symbols, bool drifting)
{
    restart();
    d_memory = drifting ? d_min_memory : std::max(d_memory, static_cast<float>(symbols));
    if (d_preconditioned) {
        d_solver = fitted;
    }
}

void block_update::step(const segment& block,
                        const weighted_sums& sums,
                        float typical_error,
                        planar taps)
{
    const auto symbols = static_cast<float>(block.count());
    block.correlate(block.weighted_errors(), d_gradient);
    const_planar direction = d_gradient;
    if (d_preconditioned) {
        // A leak, well below the noise, stops the taps drifting where the input is empty.
        blend(-0.02f * typical_error * symbols, taps, 1, d_gradient, d_size);
        d_solver.solve(d_gradient, d_direction);
        direction = d_direction;
    }
    const float energy = real_inner(d_gradient, direction, d_size);
    if (energy > 1e-24f && energy < 1e30f) {
        // No step need be longer than the one that would explain all of the block's
        // error.
        blend(std::min(1 / d_memory, sums.error_energy / energy),
              direction,
              1,
              taps,
              d_size);
        adapt_memory(direction, energy, symbols);
    }
    if (d_preconditioned) {
        sample_covariance(block, typical_error);
    }
}

/// Gradients that keep pointing one way mean that the taps lag, so the memory shortens.
/// Gradients that undo their past mean that the taps chase noise, so it grows.
void block_update::adapt_memory(const_planar direction, float energy, float symbols)
{
    const float past_energy = real_inner(d_past_gradient, d_past_direction, d_size);
    if (past_energy > 1e-24f) {
        const float agreement = real_inner(d_past_gradient, direction, d_size) /
                                (std::sqrt(energy) * std::sqrt(past_energy));
        d_memory /=
            1 + 0.15f * std::clamp(agreement, -1.0f, 1.0f) * std::min(symbols / 32, 1.0f);
        d_memory = std::clamp(d_memory, d_min_memory, d_max_memory);
    }
    const float share = std::min(symbols / d_memory, 1.0f);
    blend(share, d_gradient, 1 - share, d_past_gradient, d_size);
    blend(share, direction, 1 - share, d_past_direction, d_size);
}

/// The shorter the memory, the faster the channel moves and the fresher the covariance
/// has to be. A stale one does harm only near a notch, and costs more with more taps.
index block_update::sample_spacing() const
{
    const float speed = d_min_memory / d_memory;
    if (speed <= 0.5f) {
        return speed > 0.125f ? 16 : 32;
    }
    if (!d_near_notch || d_size > 48) {
        return 8;
    }
    return d_size > 24 ? 4 : 2;
}

void block_update::sample_covariance(const segment& block, float typical_error)
{
    const index spacing = sample_spacing();
    const auto size = static_cast<float>(d_size);
    const float speed = d_min_memory / d_memory;
    const float samples =
        speed > 0.5f ? std::max(std::max(256.0f, 12 * size) / static_cast<float>(spacing),
                                std::max(64.0f, 2 * size))
                     : std::max(128.0f, 6 * size) * static_cast<float>(spacing) / 16;
    const index batches = (spacing == 4 || spacing == 8 ? 1 : 2) + d_size / 32;
    for (; d_next_sample < block.count(); d_next_sample += spacing) {
        if (block.add_to(d_solver, d_next_sample, 1 - least_squares::batch / samples) &&
            ++d_batches >= batches) {
            d_batches = 0;
            // A moving channel turns the weak directions faster than they can be
            // measured.
            invert(std::clamp(typical_error, 1e-4f, 3e-3f) + 0.1f * speed * speed);
        }
    }
    d_next_sample -= block.count();
}

void block_update::invert(float loading)
{
    std::fill_n(d_loading.data(), d_size, loading);
    d_solver.invert(d_loading.data());
    float noise_gain = 0;
    for (index i = 0; i < d_size; ++i) {
        noise_gain += d_solver.inverse_diagonal(i);
    }
    d_near_notch = noise_gain > 1.3f * static_cast<float>(d_size);
}

} // namespace gr::robust::dsp
