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
    const float energy = inner(d_gradient, direction, d_size).real();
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
    const float past_energy = inner(d_past_gradient, d_past_direction, d_size).real();
    if (past_energy > 1e-24f) {
        const float agreement = inner(d_past_gradient, direction, d_size).real() /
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
/// has to be.
void block_update::sample_covariance(const segment& block, float typical_error)
{
    const float speed = d_min_memory / d_memory;
    const bool fast = speed > 0.5f;
    const index spacing = fast ? 2 : (speed > 0.125f ? 8 : 32);
    const float samples =
        std::max(128.0f, 6 * static_cast<float>(d_size)) * (fast ? 1.0f : 2.0f);
    for (; d_next_sample < block.count(); d_next_sample += spacing) {
        if (block.add_to(d_solver, d_next_sample, 1 - least_squares::batch / samples) &&
            ++d_batches >= 2 + d_size / 32) {
            d_batches = 0;
            // A moving channel turns the weak directions faster than they can be
            // measured.
            const float loading =
                std::clamp(typical_error, 1e-4f, 3e-3f) + 0.1f * speed * speed;
            std::fill_n(d_loading.data(), d_size, loading);
            d_solver.invert(d_loading.data());
        }
    }
    d_next_sample -= block.count();
}

} // namespace gr::robust::dsp
