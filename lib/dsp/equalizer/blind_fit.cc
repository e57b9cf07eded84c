// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/equalizer/blind_fit.h"

#include "dsp/receiver/offset_search.h"
#include "dsp/simd/kernels.h"

#include <array>

namespace gr::robust::dsp {

namespace {

constexpr index opening_symbols = 128;
/// Symbols over which the carrier's phase is taken to hold still.
constexpr index still_symbols = 64;
constexpr int most_modulus_steps = 40;
constexpr float modulus_damping = 0.05f;
constexpr float decision_ridge = 5e-4f;

} // namespace

index blind_fit::window(const filter_shape& shape, const slicer& points)
{
    const float taps =
        static_cast<float>(shape.forward_taps) / std::sqrt(static_cast<float>(shape.sps));
    return padded(static_cast<index>(
        std::clamp(24 * taps / points.min_distance_squared(), 512.0f, 4096.0f)));
}

blind_fit::blind_fit(const filter_shape& shape, const slicer& points, criterion cost)
    : d_cost(cost),
      d_segment(shape, window(shape, points)),
      d_line(points.alphabet(), window(shape, points)),
      d_filter(shape),
      d_fallback(shape),
      d_solver(shape.size()),
      d_ridge(shape.size()),
      d_errors(window(shape, points)),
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
}

float blind_fit::fit(const symbol_run& run,
                     const filter& running,
                     bool find_carrier,
                     const slicer& points)
{
    const float max_offset = find_carrier ? offset_search::max_offset : 0;
    start(run, running.delay, points);
    if (d_line.order() <= 2) { // Such a line shows through any echoes.
        find_frequency(run, points, max_offset);
    }
    d_segment.evaluate(run, d_filter, points);
    d_segment.weigh({ criterion::squared_error, 1 });
    d_segment.fill(d_solver);
    for (index i = 0; i < d_filter.shape.size(); ++i) {
        d_ridge[i] =
            i < d_filter.shape.forward_taps ? modulus_damping : 1e9f; // No feedback yet.
    }
    d_solver.invert(d_ridge.data());

    open_eye(run, points);
    for (int moves = 0; moves < 2 && recentre(); ++moves) {
        open_eye(run, points);
    }
    find_frequency(run, points, max_offset);
    choose_phase(run, running, points);

    // Decisions over the whole run mislead if the phase wanders.
    d_fallback = d_filter;
    const float rough_error = opening_error(run, d_filter, points);
    refine(run, points);
    const float error = opening_error(run, d_filter, points);
    if (!(error < 1.2f * rough_error)) {
        std::swap(d_filter, d_fallback);
        return rough_error;
    }
    return error;
}

void blind_fit::start(const symbol_run& run, index delay, const slicer& points)
{
    d_filter.delay = delay;
    d_filter.carrier = {};
    // From one start it can end in the same local minimum each time, so the starts take
    // turns.
    constexpr std::array<index, 4> eighths{ 4, 2, 4, 6 };
    d_filter.taps.clear();
    d_filter.taps.set(
        (d_filter.shape.forward_taps - 1) * eighths[d_fits++ % eighths.size()] / 8, 1);
    d_filter.gain = 1 / std::sqrt(run.level);
    d_segment.evaluate(run, d_filter, points);
    d_filter.gain /= std::sqrt(std::max(d_segment.input().power, 1e-12f));
}

/// Scales the taps for outputs of unit power, and returns the factor that they got.
float blind_fit::normalise(const symbol_run& run, const slicer& points)
{
    d_segment.evaluate(run, d_filter, points);
    const float energy =
        inner(d_segment.forward(), d_segment.forward(), run.count).real();
    const float gain = std::sqrt(static_cast<float>(run.count) / (energy + 1e-6f));
    scale(gain, d_filter.taps, d_filter.taps, d_filter.shape.size());
    return gain;
}

/// Newton steps on the kurtosis of the output, which is least for one symbol alone.
void blind_fit::open_eye(const symbol_run& run, const slicer& points)
{
    const index size = d_filter.shape.size();
    const float rate = 1 / (d_kurtosis * static_cast<float>(run.count));
    // Outside the signal's band, the taps would only fit the noise.
    const float leak = d_filter.shape.sps > 1 ? 0.01f : 0;
    for (int step = 0; step < most_modulus_steps; ++step) {
        modulus_errors(normalise(run, points), points.alphabet().peak_power + 0.7f);
        d_segment.correlate(d_errors, d_gradient);
        blend(-leak / rate, d_filter.taps, 1, d_gradient, size);
        d_solver.solve(d_gradient, d_step);
        blend(rate, d_step, 1, d_filter.taps, size);
        if (rate * rate * inner(d_gradient, d_step, size).real() < 2e-5f) {
            break;
        }
    }
    normalise(run, points);
}

/// The constant-modulus error, less its part along y. Beyond the power `cap` it falls
/// again, so that impulses count for little.
void blind_fit::modulus_errors(float gain, float cap)
{
    const const_planar outputs = d_segment.forward();
    const index count = d_segment.count();
    for (index t = 0; t < count; ++t) {
        const complex y = gain * outputs[t];
        const float power = power_of(y);
        d_errors.set(t, y * ((1.5f - std::min(power, cap)) * cap / std::max(power, cap)));
    }
    // Two BPSK symbols in quadrature have a constant modulus too. E y^2 tells them apart.
    for (index first = 0; d_line.order() <= 2 && first < count; first += still_symbols) {
        const index end = std::min(first + still_symbols, count);
        complex square;
        for (index t = first; t < end; ++t) {
            square += outputs[t] * outputs[t];
        }
        square /= inner(outputs + first, outputs + first, end - first).real() + 1e-20f;
        for (index t = first; t < end; ++t) {
            d_errors.set(t, d_errors[t] + gain * square * std::conj(outputs[t]));
        }
    }
    const float along =
        inner(outputs, d_errors, count).real() * gain / static_cast<float>(count);
    blend(-along * gain, outputs, 1, d_errors, count);
}

/// Moves the taps by whole symbols, if their tail is cut off at one end only.
bool blind_fit::recentre()
{
    const filter_shape& shape = d_filter.shape;
    const index edge = shape.forward_taps / 5 / shape.sps * shape.sps;
    const const_planar newest = d_filter.taps + (shape.forward_taps - edge);
    const float late = inner(d_filter.taps, d_filter.taps, edge).real();
    const float early = inner(newest, newest, edge).real();
    if (std::max(late, early) < 3 * std::min(late, early) + 5e-3f) {
        return false;
    }
    const index delay = d_filter.delay;
    d_filter.move_delay(delay + (late > early ? -edge : edge));
    d_filter.delay = delay;
    return true;
}

void blind_fit::find_frequency(const symbol_run& run,
                               const slicer& points,
                               float max_offset)
{
    d_segment.evaluate(run, d_filter, points);
    const carrier found = d_line.find(d_segment.forward(), run.count, max_offset);
    d_filter.carrier.phase += found.phase;
    // Turning the samples turns each tap by its own angle, which the taps must undo.
    const float step = two_pi * found.frequency / static_cast<float>(d_filter.shape.sps);
    const index own = d_filter.shape.forward_taps - 1 - d_filter.delay;
    for (index i = 0; i < d_filter.shape.forward_taps; ++i) {
        d_filter.taps.set(
            i, d_filter.taps[i] * std::polar(1.0f, step * static_cast<float>(i - own)));
    }
    d_filter.carrier.frequency += found.frequency;
}

void blind_fit::choose_phase(symbol_run run, const filter& running, const slicer& points)
{
    run.count = std::min(run.count, opening_symbols);
    d_segment.evaluate(run, running, points);
    copy(d_segment.forward(), run.count, d_errors);
    const float first = d_filter.carrier.phase;
    float best_phase = first;
    float least = 1e30f;
    for (int turn = 0; turn < d_line.order(); ++turn) {
        d_filter.carrier.phase =
            first + static_cast<float>(turn) / static_cast<float>(d_line.order());
        d_segment.evaluate(run, d_filter, points);
        const complex likeness = inner(d_errors, d_segment.forward(), run.count);
        const float cost =
            d_segment.error_energy() * (1 - 0.01f * std::cos(std::arg(likeness)));
        if (cost < least) {
            least = cost;
            best_phase = d_filter.carrier.phase;
        }
    }
    d_filter.carrier.phase = best_phase;
}

float blind_fit::opening_error(symbol_run run, const filter& with, const slicer& points)
{
    run.count = std::min(run.count, opening_symbols);
    d_segment.evaluate(run, with, points);
    return order_statistic(d_segment.error_powers(), run.count, run.count / 2);
}

/// Weighted least squares on the decisions, feedback taps and all.
void blind_fit::refine(const symbol_run& run, const slicer& points)
{
    std::fill_n(d_ridge.data(), d_filter.shape.size(), decision_ridge);
    for (int round = 0; round < 6; ++round) {
        d_segment.evaluate(run, d_filter, points);
        d_segment.weigh({ d_cost, d_segment.median_error() });
        if (round == 0) {
            d_segment.fill(d_solver);
        }
        d_segment.newton_step(d_solver, d_ridge.data(), d_filter.taps, d_step);
        blend(1, d_step, 1, d_filter.taps, d_filter.shape.size());
    }
}

} // namespace gr::robust::dsp
