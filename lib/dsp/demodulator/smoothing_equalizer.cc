// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/demodulator/smoothing_equalizer.h"

#include "dsp/estimation/error_weight.h"
#include "dsp/receiver/lock_detector.h"
#include "dsp/sync/symbol_clock.h"

#include <numeric>

namespace gr::robust::dsp {
namespace {

using domain = window_fit::domain;

/// Rounds of deciding and fitting, while each is clearly better than the last.
constexpr int most_rounds = 4;
/// Real symbols are locked below this share of their squared distance: about 2% errors.
constexpr float real_lock_share = 0.055f;
/// A carrier alone fits any constellation. HDLC flags have four times these transitions.
constexpr float fewest_transitions = 0.12f;
constexpr float least_error = 1e-5f;

domain domain_of(const slicer& points, bool has_carrier)
{
    return !has_carrier                       ? domain::real
           : is_real(points.alphabet().points) ? domain::real_output
                                               : domain::full;
}

} // namespace

smoothing_equalizer::smoothing_equalizer(clock_recovery& clock,
                                         carrier_recovery* carrier,
                                         const slicer& points,
                                         index num_taps)
    : d_clock(clock),
      d_carrier(carrier),
      d_input(carrier != nullptr ? static_cast<stage&>(*carrier) : clock),
      d_points(points),
      d_num_taps(num_taps),
      d_domain(domain_of(points, carrier != nullptr)),
      d_lock_error(d_domain == domain::full
                       ? lock_detector(points).lock_error() / median_to_mean
                       : real_lock_share * points.min_distance_squared()),
      d_fit(num_taps, d_domain, 2 * reach + 1),
      d_samples(2, 2 * block_symbols + num_taps),
      d_taps(num_taps),
      d_transparent(num_taps)
{
    d_taps.set(num_taps / 2, 1);
    d_transparent.set(num_taps / 2, 1);
    d_status.memory = (reach + 1) * block_symbols;
}

const_planar smoothing_equalizer::samples_of(position number) const
{
    return d_input.at(2 * number * block_symbols - d_num_taps / 2);
}

void smoothing_equalizer::load(position number)
{
    d_samples.load(samples_of(number), 2 * block_symbols + d_num_taps - 2);
    for (index t = 0; t < block_symbols; t += clock_recovery::block_symbols) {
        std::fill_n(&d_gains[t],
                    clock_recovery::block_symbols,
                    d_clock.around(number * block_symbols + t).gain());
    }
}

void smoothing_equalizer::decide(trial& result) const
{
    d_points.decide(result.symbols, block_symbols, result.decisions);
    for (index t = 0; t < block_symbols; ++t) {
        result.errors[t] = power_of(result.symbols[t] - result.decisions[t]);
    }
}

/// Filters the block that is loaded. The decisions then refine its gain and phase, and the
/// mean of levels, which move faster than the channel.
void smoothing_equalizer::judge(const_planar taps, trial& result)
{
    const planar y = result.symbols;
    d_samples.filter(taps, d_num_taps, block_symbols, y);
    for (index t = 0; t < block_symbols; ++t) {
        y.re[t] *= d_gains[t];
        y.im[t] *= d_domain == domain::full ? d_gains[t] : 0;
    }
    decide(result);
    const const_planar decided = result.decisions;
    const complex gain = inner(decided, y, block_symbols) /
                         (real_inner(decided, decided, block_symbols) + 1e-6f);
    result.mean = d_domain == domain::real
                      ? (std::reduce(y.re, y.re + block_symbols) -
                         gain.real() * std::reduce(decided.re, decided.re + block_symbols)) /
                            block_symbols
                      : 0;
    const complex inverse = std::conj(gain) / std::max(power_of(gain), 0.25f);
    for (index t = 0; t < block_symbols; ++t) {
        y.set(t, (y[t] - result.mean) * inverse);
    }
    decide(result);
    const float limit = d_points.min_distance_squared() / 2;
    result.error = least_error + std::transform_reduce(
                                     result.errors.data(),
                                     result.errors.data() + block_symbols,
                                     0.0f,
                                     std::plus(),
                                     [&](float error) { return std::min(error, limit); }) /
                                     block_symbols;
}

/// Decides a block with the taps so far, or with none if that is better: it may be a new
/// burst's.
void smoothing_equalizer::observe(position number)
{
    load(number);
    judge(d_taps, d_fitted);
    judge(d_transparent, d_plain);
    trial& best = d_fitted.error < d_plain.error ? d_fitted : d_plain;
    error_weight(criterion::correntropy, best.error)
        .apply(best.errors.data(), block_symbols, d_weights.data());
    const planar desired = best.decisions;
    std::for_each(desired.re, desired.re + block_symbols, [&](float& x) { x += best.mean; });
    d_fit.observe(number, { samples_of(number), d_gains.data(), desired, d_weights.data() });

    float level = 0;
    for (index t = 0; t < block_symbols; t += clock_recovery::block_symbols) {
        level = std::max(level, d_clock.around(number * block_symbols + t).level);
    }
    d_quality[number] = { level, best.error };
}

void smoothing_equalizer::fit(position number)
{
    d_fit.begin_window();
    for (position other = std::max<position>(number - reach, 0); other <= number + reach;
         ++other) {
        const block_quality& its = d_quality[other];
        d_fit.include(other, similarity(its.level, d_quality[number].level) / its.error);
    }
    d_fit.solve(d_taps);
    load(number);
    judge(d_taps, d_fitted);
}

bool smoothing_equalizer::step()
{
    const position number = end() / block_symbols;
    if (!d_input.extend_to(2 * (number + reach + 1) * block_symbols + d_num_taps / 2)) {
        return false;
    }
    for (; d_observed <= number + reach; ++d_observed) {
        observe(d_observed);
    }
    fit(number);
    for (int round = 1; round < most_rounds &&
                        d_fitted.error < thresholds::clearly_better * d_quality[number].error;
         ++round) {
        for (position other = number; other <= number + reach; ++other) {
            observe(other);
        }
        fit(number);
    }
    d_quality[number].error = d_fitted.error;
    report(number);
    scale(d_points.scale(), d_fitted.symbols, append(block_symbols), block_symbols);
    return true;
}

/// Samples between the symbols come close to a small constellation too. So unless the error
/// is beyond doubt, the clock has to show.
bool smoothing_equalizer::is_locked(position number) const
{
    float error = 0;
    float weights = 0;
    for (position other = number - 2; other <= number + 2; ++other) {
        const float weight = similarity(d_quality[other].level, d_quality[number].level);
        error += weight * d_quality[other].error;
        weights += weight;
    }
    error = std::max(error / weights, d_fitted.error / thresholds::usual);
    const bool has_clock = d_clock.around(number * block_symbols + block_symbols / 2).has_clock;
    return error < d_lock_error * (has_clock ? 1 : thresholds::marginal) &&
           transitions(d_fitted.decisions, block_symbols) > fewest_transitions;
}

void smoothing_equalizer::report(position number)
{
    const position first = number * block_symbols;
    const bool locked = is_locked(number);
    d_mean_error += (d_fitted.error - d_mean_error) * (locked && !d_status.locked ? 1 : 0.0625f);
    d_status.dropouts += d_status.locked && !locked ? 1 : 0;
    d_status.locked = locked;
    d_status.evm_db = 10 * std::log10(d_mean_error);
    d_status.carrier_offset = d_carrier != nullptr ? d_carrier->offset(first) : 0;
    d_status.clock_error_ppm = 1e6f * d_clock.around(first).rate;
    for (position symbol = first; symbol < first + block_symbols; ++symbol) {
        d_notes[symbol] = { d_clock.time_of(symbol), locked };
    }
}

} // namespace gr::robust::dsp
