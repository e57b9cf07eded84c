// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/demodulator/smoothing_equalizer.h"

#include "dsp/estimation/error_weight.h"
#include "dsp/receiver/lock_detector.h"
#include "dsp/receiver/periodicity.h"

#include <utility>

namespace gr::robust::dsp {
namespace {

using domain = window_fit::domain;

/// Rounds of deciding and fitting, while each is clearly better than the last.
constexpr int most_rounds = 4;
/// Real symbols are locked below this share of their squared distance: about 2% errors.
constexpr float real_lock_share = 0.055f;
/// An error of this share of the squared distance between points counts a quarter.
constexpr float outlier_share = 0.2f;
/// In cycles a symbol. Across a larger step of the carrier, its phase is uncertain.
constexpr float harmless_step = 0.015f;
/// Times the lock error. Samples at the wrong rate leave more.
constexpr float beyond_doubt = 0.33f;
constexpr float least_error = 1e-5f;

domain domain_of(const slicer& points, bool has_carrier)
{
    if (!has_carrier) {
        return domain::real;
    }
    return is_real(points.alphabet().points) ? domain::real_output : domain::full;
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
    constexpr index part = clock_recovery::block_symbols;
    d_level = d_clock.strongest(number * block_symbols, block_symbols).level;
    for (index t = 0; t < block_symbols; t += part) {
        const clock_recovery::block& its = d_clock.around(number * block_symbols + t);
        std::fill_n(&d_gains[t], part, its.gain());
        std::fill_n(&d_presence[t], part, its.presence * similarity(its.level, d_level));
    }
}

void smoothing_equalizer::decide(trial& result) const
{
    d_points.decide(result.symbols, block_symbols, result.decisions);
    for (index t = 0; t < block_symbols; ++t) {
        result.errors[t] = power_of(result.symbols[t] - result.decisions[t]);
    }
}

/// The gain, the phase and the mean of levels move faster than the channel, so each
/// block's decisions correct its own.
void smoothing_equalizer::refine(trial& result) const
{
    const planar y = result.symbols;
    const float width = outlier_share * d_points.min_distance_squared();
    // One symbol that is right keeps an empty block as it is.
    complex projection = 1;
    float energy = 1;
    float offset = 0;
    float weights = 1;
    for (index t = 0; t < block_symbols; ++t) {
        const complex decision = result.decisions[t];
        const float closeness = width / (width + result.errors[t]);
        const float weight = d_presence[t] * closeness * closeness;
        projection += weight * y[t] * std::conj(decision);
        energy += weight * power_of(decision);
        offset += weight * (y.re[t] - decision.real());
        weights += weight;
    }
    result.mean = d_domain == domain::real ? offset / weights : 0;
    const complex inverse = energy / projection;
    for (index t = 0; t < block_symbols; ++t) {
        y.set(t, (y[t] - result.mean) * inverse);
    }
}

/// Filters the block that is loaded.
void smoothing_equalizer::judge(const_planar taps, trial& result)
{
    const planar y = result.symbols;
    d_samples.filter(taps, d_num_taps, block_symbols, y);
    for (index t = 0; t < block_symbols; ++t) {
        y.re[t] *= d_gains[t];
        y.im[t] *= d_domain == domain::full ? d_gains[t] : 0;
    }
    decide(result);
    refine(result);
    decide(result);
    const float limit = d_points.min_distance_squared() / 2;
    float total = 1e-3f * limit;
    float weights = 1e-3f;
    for (index t = 0; t < block_symbols; ++t) {
        total += d_presence[t] * std::min(result.errors[t], limit);
        weights += d_presence[t];
    }
    result.error = least_error + total / weights;
}

/// Decides a block with the taps so far, or with none if that is better: it may be a new
/// burst's.
void smoothing_equalizer::observe(position number)
{
    load(number);
    judge(d_taps, d_fitted);
    const bool in_doubt = d_fitted.error > beyond_doubt * d_lock_error;
    if (in_doubt) {
        judge(d_transparent, d_plain);
    }
    trial& best = in_doubt && d_plain.error < d_fitted.error ? d_plain : d_fitted;
    error_weight(criterion::correntropy, best.error)
        .apply(best.errors.data(), block_symbols, d_weights.data());
    const planar desired = best.decisions;
    for (index t = 0; t < block_symbols; ++t) {
        desired.re[t] += best.mean;
        d_weights[t] *= d_presence[t];
    }
    d_fit.observe(number,
                  { samples_of(number), d_gains.data(), desired, d_weights.data() });
    d_quality[number] = { d_level, best.error };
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
    // Clean taps are worth a new fit only half of the time.
    const bool may_rest = number % 2 == 1 && d_status.locked;
    if (may_rest) {
        load(number);
        judge(d_taps, d_fitted);
    }
    if (!may_rest || d_fitted.error > beyond_doubt * d_lock_error) {
        fit(number);
    }
    for (int round = 1;
         round < most_rounds &&
         d_fitted.error < thresholds::clearly_better * d_quality[number].error;
         ++round) {
        for (position other = number; other <= number + reach; ++other) {
            observe(other);
        }
        fit(number);
    }
    d_quality[number].error = d_fitted.error;
    scale(d_points.scale(), d_fitted.symbols, append(block_symbols), block_symbols);
    report(number);
    return true;
}

/// Samples between the symbols come close to a small constellation too. So unless the
/// error is beyond doubt, the clock has to show.
bool smoothing_equalizer::is_locked(position number) const
{
    float error = 0;
    float weights = 0;
    bool is_clean = false;
    for (position other = number - 2; other <= number + 2; ++other) {
        const float weight = similarity(d_quality[other].level, d_quality[number].level);
        error += weight * d_quality[other].error;
        weights += weight;
        is_clean = is_clean || (weight > 0.5f &&
                                d_quality[other].error < beyond_doubt * d_lock_error);
    }
    error = std::max(error / weights, d_fitted.error / thresholds::usual);
    const bool has_clock =
        d_clock.around(number * block_symbols + block_symbols / 2).has_clock;
    return error < d_lock_error && (has_clock || is_clean);
}

void smoothing_equalizer::report(position number)
{
    const position first = number * block_symbols;
    // A carrier alone fits any constellation. Where it turns, it may pass for data.
    const bool is_tone = classify(at(first), block_symbols) == pattern::tone;
    const bool locked =
        !std::exchange(d_was_tone, is_tone) && !is_tone && is_locked(number);
    d_mean_error +=
        (d_fitted.error - d_mean_error) * (locked && !d_status.locked ? 1 : 0.0625f);
    const float offset = d_carrier != nullptr ? d_carrier->offset(first) : 0;
    const bool may_have_slipped =
        locked &&
        (d_status.locked ? std::abs(offset - d_status.carrier_offset) > harmless_step
                         : d_status.dropouts > 0);
    d_status.slips += may_have_slipped ? 1 : 0;
    d_status.dropouts += d_status.locked && !locked ? 1 : 0;
    d_status.locked = locked;
    d_status.evm_db = 10 * std::log10(d_mean_error);
    d_status.carrier_offset = offset;
    d_status.clock_error_ppm = 1e6f * d_clock.around(first).rate;
    for (position symbol = first; symbol < first + block_symbols; ++symbol) {
        d_notes[symbol] = { d_clock.time_of(symbol),
                            locked && d_presence[symbol - first] > 0.25f,
                            may_have_slipped && symbol == first };
    }
}

} // namespace gr::robust::dsp
