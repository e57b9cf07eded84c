// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/estimation/preconditioner.h"

namespace gr::robust::dsp {
namespace {

/// Speeds above which the channel counts as moving, and as fading.
constexpr float moving = 0.125f;
constexpr float fading = 0.5f;

/// The diagonal loading follows the noise between these. It grows with the square of the
/// speed, as a moving channel turns the weak directions faster than they can be measured.
constexpr float least_loading = 1e-4f;
constexpr float most_loading = 3e-3f;
constexpr float loading_at_full_speed = 0.1f;

/// A mean diagonal of the inverse above this shows a notch in the input's spectrum.
constexpr float notch_noise_gain = 1.3f;

} // namespace

preconditioner::preconditioner(index size) : d_size(size), d_solver(size), d_loading(size)
{
}

void preconditioner::restart()
{
    d_solver.reset(static_cast<float>(d_size));
    d_next_row = d_batches = 0;
    d_near_notch = true;
}

void preconditioner::start_from(const least_squares& fitted, float speed)
{
    d_solver = fitted;
    invert(speed, 0);
}

/// The faster the channel moves, the fresher the covariance has to be. A stale one does
/// harm only near a notch, and a fresh one costs more with more taps.
preconditioner::schedule preconditioner::schedule_for(float speed) const
{
    const auto taps = static_cast<float>(d_size);
    const index extra_batches = d_size / 32;
    if (speed <= fading) {
        const float memory = std::max(128.0f, 6 * taps);
        return speed > moving ? schedule{ 16, memory, 2 + extra_batches }
                              : schedule{ 32, 2 * memory, 2 + extra_batches };
    }
    const index dense = d_size > 24 ? 4 : 2;
    const index spacing = d_near_notch && d_size <= 48 ? dense : 8;
    const float rows = std::max(256.0f, 12 * taps);
    return { spacing,
             std::max({ rows / static_cast<float>(spacing), 64.0f, 2 * taps }),
             (spacing == 2 ? 2 : 1) + extra_batches };
}

void preconditioner::sample(const segment& block, float speed, float typical_error)
{
    const schedule plan = schedule_for(speed);
    for (; d_next_row < block.count(); d_next_row += plan.spacing) {
        if (block.add_to(d_solver, d_next_row, 1 - least_squares::batch / plan.memory) &&
            ++d_batches >= plan.batches) {
            d_batches = 0;
            invert(speed, typical_error);
        }
    }
    d_next_row -= block.count();
}

void preconditioner::invert(float speed, float typical_error)
{
    const float loading = std::clamp(typical_error, least_loading, most_loading) +
                          loading_at_full_speed * speed * speed;
    std::fill_n(d_loading.data(), d_size, loading);
    d_solver.invert(d_loading.data());
    float noise_gain = 0;
    for (index i = 0; i < d_size; ++i) {
        noise_gain += d_solver.inverse_diagonal(i);
    }
    d_near_notch = noise_gain > notch_noise_gain * static_cast<float>(d_size);
}

} // namespace gr::robust::dsp
