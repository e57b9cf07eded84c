// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/equalizer/modulus_fit.h"

#include "dsp/simd/kernels.h"
#include "dsp/sync/symbol_clock.h"

#include <array>

namespace gr::robust::dsp {
namespace {

/// Symbols over which the carrier's phase is taken to hold still.
constexpr index still_symbols = 32;
constexpr int most_steps = 40;
/// The taps first find the timing in the run's middle. From between two symbols, the
/// clock rate would as soon go the wrong way.
constexpr int steps_before_clock = 8;
constexpr float damping = 0.05f;
/// A step that would lower the cost by less than this is the last.
constexpr float tolerance = 2e-5f;

/// Moves the taps by whole symbols, if their tail is cut off at one end only.
bool recentre(filter& with)
{
    const filter_shape& shape = with.shape;
    const index edge = shape.forward_taps / 5 / shape.sps * shape.sps;
    const const_planar newest = with.taps + (shape.forward_taps - edge);
    const float late = real_inner(with.taps, with.taps, edge);
    const float early = real_inner(newest, newest, edge);
    if (std::max(late, early) < 3 * std::min(late, early) + 5e-3f) {
        return false;
    }
    const index delay = with.delay;
    with.move_delay(delay + (late > early ? -edge : edge));
    with.delay = delay;
    return true;
}

} // namespace

modulus_fit::modulus_fit(const filter_shape& shape,
                         const slicer& points,
                         index capacity,
                         equalizer_block& block)
    : d_block(block),
      d_cap(points.alphabet().peak_power + 0.7f),
      d_solver(shape.size()),
      d_ridge(shape.size()),
      d_errors(capacity),
      d_levered(capacity),
      d_gradient(shape.size()),
      d_step(shape.size())
{
    const auto share = 1 / static_cast<float>(points.alphabet().points.size());
    float fourth_moment = 0;
    complex mean_square;
    for (const complex point : points.alphabet().points) {
        fourth_moment += share * power_of(point) * power_of(point);
        mean_square += share * point * point;
    }
    d_kurtosis = std::max(2 + power_of(mean_square) - fourth_moment, 0.3f);
    d_is_real = power_of(mean_square) > 0.5f;
    for (index i = 0; i < shape.size(); ++i) {
        d_ridge[i] = i < shape.forward_taps ? damping : 1e9f; // No feedback yet.
    }
}

void modulus_fit::fit(symbol_run& run, equalizer_state& state)
{
    // From one start it can end in the same local minimum each time, so the starts take
    // turns.
    constexpr std::array<index, 4> eighths{ 4, 2, 4, 6 };
    state.taps.taps.clear();
    state.taps.taps.set(
        (state.taps.shape.forward_taps - 1) * eighths[d_fits++ % eighths.size()] / 8, 1);

    d_block.evaluate(run, state.taps, state.correction);
    d_block.rows().weigh({ criterion::squared_error, 1 });
    d_block.rows().fill(d_solver);
    d_solver.invert(d_ridge.data());
    // Every other fit begins on the middle half, over which a bad clock drifts less.
    if (run.sps > 1 && d_fits % 2 == 0) {
        symbol_run middle = run.after(run.count / 4).first(run.count / 2);
        open_eye(middle, state);
        run.timing = about_middle(run, middle.timing.rate);
    }
    open_eye(run, state);
    for (int moves = 0; moves < 2 && recentre(state.taps); ++moves) {
        open_eye(run, state);
    }
}

/// Scales the taps for outputs of unit power, and returns the factor that they got.
float modulus_fit::normalise(const symbol_run& run, equalizer_state& state)
{
    d_block.evaluate(run, state.taps, state.correction);
    const const_planar outputs = d_block.rows().forward();
    const float energy = real_inner(outputs, outputs, run.count);
    const float gain =
        energy > 1e-6f ? std::sqrt(static_cast<float>(run.count) / energy) : 1;
    scale(gain, state.taps.taps, state.taps.taps, state.taps.shape.size());
    return gain;
}

void modulus_fit::open_eye(symbol_run& run, equalizer_state& state)
{
    const index size = state.taps.shape.size();
    const float rate = 1 / (d_kurtosis * static_cast<float>(run.count));
    // Outside the signal's band, the taps would only fit the noise.
    const float leak = run.sps > 1 ? 0.01f : 0;
    for (int step = 0; step < most_steps; ++step) {
        find_errors(normalise(run, state));
        if (step >= steps_before_clock) {
            step_clock(run, state.taps, d_errors, d_kurtosis);
        }
        d_block.rows().correlate(d_errors, d_gradient);
        blend(-leak / rate, state.taps.taps, 1, d_gradient, size);
        d_solver.solve(d_gradient, d_step);
        blend(rate, d_step, 1, state.taps.taps, size);
        if (rate * rate * real_inner(d_gradient, d_step, size) < tolerance &&
            (run.sps == 1 || step > steps_before_clock)) {
            break;
        }
    }
    normalise(run, state);
}

/// The constant-modulus error, less its part along y. Beyond the cap it falls again, so
/// that impulses count for little.
void modulus_fit::find_errors(float gain)
{
    const const_planar outputs = d_block.rows().forward();
    const index count = d_block.rows().count();
    for (index t = 0; t < count; ++t) {
        const complex y = gain * outputs[t];
        const float power = power_of(y);
        d_errors.set(
            t, y * ((1.5f - std::min(power, d_cap)) * d_cap / std::max(power, d_cap)));
    }
    // Two BPSK symbols in quadrature have a constant modulus too. E y^2 tells them apart.
    for (index first = 0; d_is_real && first < count; first += still_symbols) {
        const index end = std::min(first + still_symbols, count);
        complex square;
        for (index t = first; t < end; ++t) {
            square += outputs[t] * outputs[t];
        }
        square /= real_inner(outputs + first, outputs + first, end - first) + 1e-20f;
        for (index t = first; t < end; ++t) {
            d_errors.set(t, d_errors[t] + gain * square * std::conj(outputs[t]));
        }
    }
    const float along =
        real_inner(outputs, d_errors, count) * gain / static_cast<float>(count);
    blend(-along * gain, outputs, 1, d_errors, count);
}

void modulus_fit::step_clock(symbol_run& run,
                             const filter& taps,
                             const_planar errors,
                             float curvature)
{
    if (run.sps == 1) {
        return;
    }
    const auto count = static_cast<float>(run.count);
    const auto sps = static_cast<float>(run.sps);
    for (index t = 0; t < run.count; ++t) {
        d_levered.set(t, errors[t] * (static_cast<float>(t) - count / 2));
    }
    d_block.rows().correlate(d_levered, d_gradient);
    const float hessian = curvature * slope_power(run.sps) * count * count * count / 12;
    const float late =
        tap_slope(taps.taps, d_gradient, taps.shape.forward_taps).projection / hessian;
    if (!std::isfinite(late)) { // The rate decides which samples are read.
        return;
    }
    const float rate =
        std::clamp(run.timing.rate - late / sps, -timing::max_rate, timing::max_rate);
    run.timing = about_middle(run, rate);
}

} // namespace gr::robust::dsp
