// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/equalizer/blind_fit.h"

#include "dsp/receiver/lock_detector.h"
#include "dsp/simd/kernels.h"

namespace gr::robust::dsp {
namespace {

/// A burst's edges are found to within this many symbols.
constexpr index chunk = 32;
/// Symbols over which the phase is taken to hold still.
constexpr index opening = 128;
/// Ratios of the chunks' powers: to the upper quartile, and within the burst.
constexpr float weak_share = 1.0f / 3;
constexpr float unsteady = 8;
/// Symbols a tap. With fewer than the second, taps can make noise alone look like a link at
/// the limit of lock, so they have to give a clean one.
constexpr index fewest_per_tap = 4;
constexpr index enough_per_tap = 12;
constexpr index wanted_per_tap = 16;
constexpr int decision_rounds = 6;
constexpr float decision_ridge = 5e-4f;
/// The share of the M-th power's range in which the carrier is sought, if that is more
/// than carrier::search_range.
constexpr float searched_share = 0.4f;

} // namespace

index blind_fit::window(const filter_shape& shape, const slicer& points)
{
    const float taps =
        static_cast<float>(shape.forward_taps) / std::sqrt(static_cast<float>(shape.sps));
    const auto symbols = static_cast<index>(
        std::clamp(24 * taps / points.min_distance_squared(), 512.0f, 4096.0f));
    return padded(std::max(symbols, wanted_per_tap * shape.size()));
}

blind_fit::blind_fit(const filter_shape& shape, const slicer& points, criterion cost)
    : d_points(points),
      d_cost(cost),
      d_block(shape, points, window(shape, points)),
      d_modulus(shape, points, window(shape, points), d_block),
      d_line(points.alphabet(), window(shape, points)),
      d_loop(window(shape, points), shape.samples_for(window(shape, points))),
      d_state(shape),
      d_transparent(shape),
      d_solver(shape.size()),
      d_ridge(shape.size()),
      d_powers(window(shape, points) / chunk + 1),
      d_reference(chunk),
      d_step(shape.size())
{
    std::fill_n(d_ridge.data(), shape.size(), decision_ridge);
}

blind_score
blind_fit::fit(const blind_request& wanted, const filter& running, bool may_move)
{
    d_request = wanted;
    d_has_taps = false;
    if (wanted.known > 0 && wanted.running.run.count < wanted.known + chunk) {
        return {};
    }
    // The known symbols repeat, and so would mislead the CMA.
    const bool steady = find_burst(wanted.running.run.after(wanted.known));
    const float running_error =
        error_of(d_run, running, wanted.running.correction.after(d_skipped));

    d_run.timing = first_timing();
    d_state.taps.delay = may_move ? running.shape.default_delay() : running.delay;
    d_state.taps.set_transparent();
    d_state.correction = { d_block.unit_gain(d_run), {} };
    find_carrier();
    d_error = error_of(d_run, d_state.taps, d_state.correction);

    d_has_taps = steady &&
                 d_run.count >= fewest_per_tap * running.shape.size() + longest_period &&
                 is_random();
    if (d_has_taps) {
        d_transparent = d_state;
        const float transparent_error = d_error;
        open_eye(may_move);
        refine();
        // A pattern under noise may show only now, and then the taps fit that pattern
        // alone.
        const bool is_evident = d_run.count >= enough_per_tap * running.shape.size() ||
                                lock_detector(d_points).is_clean(d_error);
        if (d_has_taps = is_evident && is_random(); !d_has_taps) {
            d_state = d_transparent;
            d_error = transparent_error;
            d_run.timing = first_timing();
        }
    }
    if (wanted.known > 0) {
        anchor_rotation();
    } else {
        keep_rotation(running);
    }
    return { d_error, running_error };
}

/// A clock error leaves the run's first symbol off the grid, perhaps by whole symbols.
acquisition blind_fit::at_request(const acquisition& found) const
{
    const timing start = d_run.after(-d_skipped).timing;
    const auto sps = static_cast<float>(d_run.sps);
    const float whole = std::round(start.offset / sps);
    return { found.correction.after(-d_skipped - static_cast<index>(whole)),
             { start.offset - whole * sps, start.rate },
             found.error };
}

block_request blind_fit::decided(index count)
{
    block_request block = d_request.running;
    block.run = d_run.first(count);
    block.correction = block.correction.after(d_skipped);
    error_of(block.run, d_state.taps, d_state.correction);
    block.run.known = d_block.rows().desired();
    return block;
}

timing blind_fit::first_timing() const
{
    return about_middle(d_run, d_request.running.run.timing.rate);
}

/// Leaves out the ends of the window if they are much weaker than the rest. Returns false
/// if the level still varies too much for fixed taps, as it does while an AGC settles.
bool blind_fit::find_burst(const symbol_run& window)
{
    const index chunks = (window.count + chunk - 1) / chunk;
    for (index i = 0; i < chunks; ++i) {
        const float gain = d_block.unit_gain(window.after(i * chunk).first(chunk));
        d_powers[i] = 1 / gain / gain;
    }
    const float weak =
        order_statistic(d_powers.data(), chunks, chunks * 3 / 4) * weak_share;
    index first = 0;
    index end = chunks;
    while (d_powers[first] < weak) {
        ++first;
    }
    while (d_powers[end - 1] < weak) {
        --end;
    }
    d_skipped = d_request.known + first * chunk;
    d_run = window.first(end * chunk).after(first * chunk);
    d_run.known.reset();
    const auto [lowest, highest] =
        std::minmax_element(d_powers.data() + first, d_powers.data() + end);
    return *highest < unsteady * *lowest;
}

float blind_fit::error_of(const symbol_run& run,
                          const filter& taps,
                          const correction& with)
{
    if (d_request.loop) {
        d_loop.start(*d_request.loop);
    }
    d_block.evaluate(run, taps, with, d_request.loop ? &d_loop : nullptr);
    return d_block.rows().median_error();
}

/// Of the last evaluation's outputs.
bool blind_fit::is_random() const
{
    return classify(d_block.rows().outputs() + longest_period,
                    d_run.count - longest_period) == pattern::random;
}

/// Tries the CMA, unless the samples are as good as symbols already.
void blind_fit::open_eye(bool may_move)
{
    if (d_error < thresholds::negligible * thresholds::lock_share *
                      d_points.min_distance_squared()) {
        return;
    }
    if (d_line.order() > 2) { // Only a lower line shows through any echoes.
        d_state.correction.carrier = {};
    }
    d_modulus.fit(d_run, d_state);
    if (may_move) {
        align();
    }
    find_carrier();
    const float error = error_of(d_run, d_state.taps, d_state.correction);
    if (error < d_error) {
        d_error = error;
    } else {
        d_state = d_transparent;
        d_run.timing = first_timing();
    }
}

/// Moves the delay by whole symbols, to where the output is most like the input.
void blind_fit::align()
{
    filter& taps = d_state.taps;
    d_block.evaluate(d_run, taps, d_state.correction);
    d_block.rows().correlate(d_block.rows().forward(), d_step);
    index strongest = 0;
    for (index i = 1; i < taps.shape.forward_taps; ++i) {
        strongest = power_of(d_step[i]) > power_of(d_step[strongest]) ? i : strongest;
    }
    const index sps = d_run.sps;
    const index first = taps.cursor() % sps;
    const index last = first + (taps.shape.forward_taps - 1 - first) / sps * sps;
    const index cursor =
        std::min(first + (strongest - first + sps / 2) / sps * sps, last);
    taps.delay = taps.shape.forward_taps - 1 - cursor;
}

/// Adds the carrier that is left on the outputs.
void blind_fit::find_carrier()
{
    filter& taps = d_state.taps;
    d_block.evaluate(d_run, taps, d_state.correction);
    const float range = std::max(carrier::search_range,
                                 searched_share / static_cast<float>(d_line.order()));
    const carrier found =
        d_line.find(d_block.rows().forward(), d_run.count, d_request.loop ? range : 0);
    // Turning the samples turns each tap by its own angle, which the taps must undo.
    const float step = two_pi * found.frequency / static_cast<float>(d_run.sps);
    for (index i = 0; i < taps.shape.forward_taps; ++i) {
        taps.taps.set(i,
                      taps.taps[i] *
                          std::polar(1.0f, step * static_cast<float>(i - taps.cursor())));
    }
    carrier& nco = d_state.correction.carrier;
    nco.frequency = std::clamp(
        nco.frequency + found.frequency, -carrier::max_frequency, carrier::max_frequency);
    // Of the rotations that the line cannot tell apart, not all fit the constellation.
    const float first = nco.phase + found.phase;
    float least = 1e30f;
    for (int turn = 0; turn < d_line.order(); ++turn) {
        correction turned = d_state.correction;
        turned.carrier.phase =
            first + static_cast<float>(turn) / static_cast<float>(d_line.order());
        d_block.evaluate(d_run.first(opening), taps, turned);
        if (d_block.rows().error_energy() < least) {
            least = d_block.rows().error_energy();
            nco.phase = turned.carrier.phase;
        }
    }
}

/// Weighted least squares on the decisions, feedback taps and all.
void blind_fit::refine()
{
    segment& rows = d_block.rows();
    filter& taps = d_state.taps;
    for (int round = 0; round < decision_rounds; ++round) {
        const float error = error_of(d_run, taps, d_state.correction);
        rows.weigh({ d_cost, error });
        if (round == 0) {
            rows.fill(d_solver);
        }
        rows.newton_step(d_solver, d_ridge.data(), taps.taps, d_step);
        // A drift within four of its standard deviations is none.
        const auto count = static_cast<float>(d_run.count);
        if (round < decision_rounds - 2) {
            d_modulus.step_clock(d_run, taps, rows.weighted_errors(), 1);
        } else if (std::abs(d_run.timing.rate - first_timing().rate) * count <
                   std::max(8 * std::sqrt(error / count), 0.01f)) {
            d_run.timing = first_timing();
        }
        blend(1, d_step, 1, taps.taps, taps.shape.size());
    }
    const float optimism =
        1 + static_cast<float>(taps.shape.size()) / static_cast<float>(d_run.count);
    d_error = error_of(d_run, taps, d_state.correction) * optimism * optimism;
}

/// By one of the rotations that look alike, for a run that begins `lead` symbols before
/// the fitted ones. The carrier's line gave the mean phase of many more symbols, so the
/// phase is then that of this run.
void blind_fit::turn_towards(const_planar reference, const symbol_run& run, index lead)
{
    segment& rows = d_block.rows();
    float& phase = d_state.correction.carrier.phase;
    d_block.evaluate(run, d_state.taps, d_state.correction.after(-lead));
    const float turns = std::arg(inner(reference, rows.outputs(), run.count)) / two_pi;
    const auto symmetry = static_cast<float>(d_points.symmetry());
    phase += std::round(turns * symmetry) / symmetry;
    if (d_request.loop) {
        d_block.evaluate(run, d_state.taps, d_state.correction.after(-lead));
        const weighted_sums& sums =
            rows.weigh({ criterion::correntropy, rows.median_error() });
        phase -= std::arg(1.0f + sums.gain_error()) / two_pi;
    }
}

void blind_fit::anchor_rotation()
{
    symbol_run preamble = d_run.after(-d_skipped).first(d_request.known);
    preamble.known = d_request.running.run.known;
    turn_towards(*preamble.known, preamble, d_skipped);
}

void blind_fit::keep_rotation(const filter& running)
{
    const symbol_run start = d_run.first(chunk);
    d_block.evaluate(d_request.running.run.after(d_skipped).first(start.count),
                     running,
                     d_request.running.correction.after(d_skipped));
    copy(d_block.rows().outputs(), start.count, d_reference);
    turn_towards(d_reference, start, 0);
}

} // namespace gr::robust::dsp
