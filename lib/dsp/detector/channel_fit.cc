// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/detector/channel_fit.h"

#include "dsp/simd/kernels.h"
#include "dsp/sync/frequency_step.h"

namespace gr::robust::dsp {
namespace {

/// A prior this small rules a tap out.
constexpr float ruled_out = 1e-12f;
/// What a plain sequence cannot show, the data will: room for it, in symbols.
constexpr index spare_precursors = 2;
constexpr index spare_postcursors = 6;

} // namespace

channel_fit::channel_fit(index sps, index capacity)
    : d_channel(sps),
      d_search(sps, channel::reach * sps, capacity),
      d_conditioner(capacity * sps),
      d_symbols(capacity + window),
      d_samples(capacity * sps),
      d_block(sps, capacity),
      d_solver(window),
      d_longest(capacity / 3 + 1),
      d_slope(capacity),
      d_powers(capacity)
{
}

/// Returns the input's power.
float channel_fit::load(symbol_run run, const correction& with)
{
    d_symbols.clear();
    copy(*run.known, run.count, d_symbols + channel::reach);
    run.limit = 2 * std::sqrt(run.level);
    const float power = d_conditioner.power_of(run);
    run.limit *= 4;
    d_conditioner.load(run, with, 0, run.count * run.sps, d_samples);
    return power;
}

/// On the samples that unknown symbols do not reach by these paths. Returns the median
/// error.
float channel_fit::evaluate(const channel& model, const extent& paths, index count)
{
    const index first = paths.postcursors;
    d_block.evaluate(model,
                     d_symbols + (channel::reach + first),
                     d_samples + first * model.sps,
                     count - first - paths.precursors);
    return d_block.mean([](const segment& rows) { return rows.median_error(); });
}

/// Of the last evaluation.
float channel_fit::misfit()
{
    const float residuals = d_block.mean([](const segment& rows) {
        return robust_mean(rows.error_powers(), rows.count());
    });
    const float samples = d_block.mean([this](const segment& rows) {
        for (index t = 0; t < rows.count(); ++t) {
            d_powers[t] = power_of(rows.desired()[t]);
        }
        return robust_mean(d_powers.data(), rows.count());
    });
    return (residuals + 1e-20f) / (samples + 1e-20f);
}

training_score
channel_fit::score(const channel& known, const block_request& training, float resolution)
{
    const float power = load(training.run, training.correction);
    const float error =
        evaluate(known, { known.precursors(), known.postcursors() }, training.run.count);
    return { misfit(), error / resolution, power, d_block.weigh(error) };
}

float channel_fit::fit(const fit_request& given)
{
    symbol_run run = given.run.first(given.known);
    run.limit = 2 * std::sqrt(run.level);
    const float power = std::max(d_conditioner.power_of(run), 1e-12f * run.level);
    const float frequency =
        given.find_frequency ? d_search.find(run, given.hints.frequency) : 0;
    d_result = { { 1 / std::sqrt(power), { 0, frequency } }, run.timing };
    for (filter& phase : d_channel.phases) {
        phase.shape.forward_taps = window;
        phase.delay = channel::reach;
        phase.taps.clear();
    }
    for (index i = 0; i < window; ++i) {
        d_prior[i] = 0.5f / static_cast<float>(1 + std::abs(i - channel::reach));
    }

    extent paths = given.plain ? extent{ 0, 0 } : search_paths(given, run);
    restrict_prior(paths);
    for (int round = 0; round < (given.plain ? 4 : 2); ++round) {
        refit(given, run, paths, given.plain && round == 0);
    }
    // Empty taps at the front leave a symbol to the look-ahead alone for as many steps.
    // At 2 samples a symbol they stay, as room for the pulse to move.
    const float negligible = 0.25f * evaluate(d_channel, paths, run.count);
    for (float dropped = 0; run.sps == 1 && paths.precursors > 0; --paths.precursors) {
        dropped += power_of(d_channel.phases[0].taps[channel::reach + paths.precursors]);
        if (dropped > negligible) {
            break;
        }
    }
    paths = given.plain ? extent{ spare_precursors, spare_postcursors } : paths;
    trim(paths);
    load(run, d_result.correction);
    d_result.error = evaluate(d_channel, paths, run.count) * optimism();
    return misfit() * optimism();
}

channel_fit::extent channel_fit::search_paths(const fit_request& given,
                                              const symbol_run& run)
{
    extent paths{ 0, 0 };
    for (int round = 0; round < 8; ++round) {
        refit(given, run, paths, round == 0);
        paths = significant_extent(12);
    }
    // A path too weak to stand out may still lie next to the others.
    paths = significant_extent(7);
    return { std::min(paths.precursors + 1, channel::reach),
             std::min(paths.postcursors + 1, channel::reach) };
}

void channel_fit::restrict_prior(const extent& paths)
{
    for (index i = 0; i < window; ++i) {
        const index l = channel::reach - i;
        d_prior[i] = l >= -paths.precursors && l <= paths.postcursors
                         ? std::max(d_prior[i], 1e-3f)
                         : ruled_out;
    }
}

/// Residuals understate the noise by what the fit has absorbed.
float channel_fit::optimism() const
{
    const auto rows = static_cast<float>(d_block[0].count());
    return rows / std::max(rows - d_freedom, rows / 8);
}

/// One reweighted Newton step for each phase, then for the frequency and the priors.
void channel_fit::refit(const fit_request& given,
                        const symbol_run& run,
                        const extent& paths,
                        bool is_first)
{
    load(run, d_result.correction);
    const float median_error = evaluate(d_channel, paths, run.count);
    const float noise = is_first ? std::min(median_error, given.hints.noise_share)
                                 : median_error * optimism();
    d_block.weigh(std::max(noise, median_error));
    const index rows = d_block[0].count();
    const auto phases = static_cast<float>(run.sps);
    std::array<float, window> prior{};
    d_significance.fill(0);
    d_freedom = 0;
    frequency_step step;
    for (index p = 0; p < d_channel.sps; ++p) {
        segment& block = d_block[p];
        planar_buffer& taps = d_channel.phases[p].taps;
        const float unit_variance =
            std::max(noise, 1e-7f) / median_to_mean / block.fill(d_solver);
        for (index i = 0; i < window; ++i) {
            d_ridge[i] = std::max(unit_variance / d_prior[i], 1e-5f);
        }
        block.newton_step(d_solver, d_ridge.data(), taps, d_step);
        blend(1, d_step, 1, taps, window);
        for (index i = 0; i < window; ++i) {
            const float variance = unit_variance * d_solver.inverse_diagonal(i);
            const float determined =
                std::max(1 - d_ridge[i] * d_solver.inverse_diagonal(i), 1e-3f);
            prior[i] += power_of(taps[i]) / determined / phases;
            d_significance[i] += power_of(taps[i]) / (variance * determined);
            d_freedom += determined / phases;
        }
        step.add(block, d_slope);
    }
    // The floor lets a tap come back once the noise estimate has fallen.
    for (index i = 0; i < window; ++i) {
        d_prior[i] =
            d_prior[i] <= ruled_out
                ? d_prior[i]
                : std::max(prior[i], 0.3f * noise / static_cast<float>(rows) + 1e-10f);
    }
    if (given.find_frequency && !is_first) {
        retune(d_result.correction.carrier,
               step.size(rows),
               static_cast<float>(rows - 1) / 2 + static_cast<float>(paths.postcursors));
    }
}

/// The outermost taps that stand out by this much, with the weaker end cut back to fit.
channel_fit::extent channel_fit::significant_extent(float threshold) const
{
    threshold += 2 * static_cast<float>(d_channel.sps - 1);
    const auto significance = [&](index l) { return d_significance[channel::reach - l]; };
    const index longest = std::min(channel::max_span - 2, d_longest);
    extent paths{ channel::reach, channel::reach };
    while (true) {
        const float early =
            paths.precursors > 0 ? significance(-paths.precursors) : 1e30f;
        const float late =
            paths.postcursors > 0 ? significance(paths.postcursors) : 1e30f;
        const bool too_long = paths.precursors + paths.postcursors >= longest;
        if (!too_long && !(std::min(early, late) < threshold)) {
            return paths;
        }
        --(paths.postcursors == 0 || (paths.precursors > 0 && early < late)
               ? paths.precursors
               : paths.postcursors);
    }
}

void channel_fit::trim(const extent& paths)
{
    for (filter& phase : d_channel.phases) {
        phase.shape.forward_taps = paths.precursors + paths.postcursors + 1;
        phase.delay = paths.precursors;
        for (index i = 0; i < window; ++i) {
            phase.taps.set(i,
                           i < phase.shape.forward_taps
                               ? phase.taps[i + channel::reach - paths.postcursors]
                               : 0);
        }
    }
}

} // namespace gr::robust::dsp
