// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/detector/channel_fit.h"

#include "dsp/simd/kernels.h"

namespace gr::robust::dsp {

channel_fit::channel_fit(index sps, index capacity)
    : d_result(sps),
      d_search(sps, channel::reach * sps, capacity),
      d_symbols(capacity + window),
      d_conditioned(capacity * sps),
      d_samples{ planar_buffer(capacity), planar_buffer(capacity) },
      d_rows{ segment({ window, 0, 1 }, capacity), segment({ window, 0, 1 }, capacity) },
      d_solver(window),
      d_longest(capacity / 3 + 1)
{
}

void channel_fit::load(const channel& model, const training& given)
{
    const index sps = model.sps;
    const conditioning how{ 8 * std::sqrt(given.level),
                            model.gain,
                            model.carrier.phase,
                            model.carrier.frequency / static_cast<float>(sps) };
    condition(given.samples, given.count * sps, how, d_conditioned);
    for (index n = 0; n < given.count * sps; ++n) {
        d_samples[n % sps].set(n / sps, d_conditioned[n]);
    }
    d_symbols.clear();
    copy(given.symbols, given.count, d_symbols + channel::reach);
}

/// On the samples that unknown symbols do not reach by these paths. Returns the median
/// error.
float channel_fit::evaluate(const channel& model,
                            const extent& paths,
                            index count,
                            const slicer& points)
{
    const index first = paths.postcursors;
    float error = 0;
    for (index p = 0; p < model.sps; ++p) {
        d_rows[p].evaluate({ d_symbols + (channel::reach + first),
                             count - first - paths.precursors,
                             1,
                             1e15f,
                             {},
                             d_samples[p] + first },
                           model.phases[p],
                           points);
        error += order_statistic(
            d_rows[p].error_powers(), d_rows[p].count(), d_rows[p].count() / 2);
    }
    return error / static_cast<float>(model.sps);
}

float channel_fit::error_of(const channel& known,
                            const training& given,
                            const slicer& points)
{
    load(known, given);
    return evaluate(
        known, { known.precursors(), known.postcursors() }, given.count, points);
}

float channel_fit::fit(const training& given, bool find_frequency, const slicer& points)
{
    const float limit = 2 * std::sqrt(given.level);
    const float power = condition(given.samples,
                                  given.count * d_result.sps,
                                  { limit, 1 / limit, 0, 0 },
                                  d_conditioned)
                            .power;
    d_result.gain = 1 / (limit * std::sqrt(std::max(power, 1e-12f)));
    d_result.carrier = {
        0,
        find_frequency
            ? d_search.find(
                  given.samples, limit, given.symbols, given.count, given.hints.frequency)
            : 0
    };
    for (filter& phase : d_result.phases) {
        phase.shape.forward_taps = window;
        phase.delay = channel::reach;
        phase.taps.clear();
    }
    for (index i = 0; i < window; ++i) {
        d_prior[i] = 0.5f / static_cast<float>(1 + std::abs(i - channel::reach));
    }

    constexpr int searching_rounds = 8;
    extent paths{ 0, 0 };
    for (int round = 0; round < searching_rounds + 2; ++round) {
        if (round == searching_rounds) {
            // A path too weak to stand out may still lie next to the others.
            paths = significant_extent(7);
            paths = { std::min(paths.precursors + 1, channel::reach),
                      std::min(paths.postcursors + 1, channel::reach) };
            for (index i = 0; i < window; ++i) {
                const index l = channel::reach - i;
                d_prior[i] = l >= -paths.precursors && l <= paths.postcursors
                                 ? std::max(d_prior[i], 1e-3f)
                                 : 1e-12f;
            }
        }
        load(d_result, given);
        const float error = evaluate(d_result, paths, given.count, points);
        solve(round == 0 ? std::min(error, given.hints.noise_share) : error * optimism(),
              error,
              find_frequency && round > 0,
              paths.postcursors);
        paths = round < searching_rounds ? significant_extent(12) : paths;
    }
    // Empty taps at the front leave a symbol to the look-ahead alone for as many steps.
    // At 2 samples a symbol they stay, as room for the symbol clock to drift.
    const float negligible = 0.25f * evaluate(d_result, paths, given.count, points);
    for (float dropped = 0; d_result.sps == 1 && paths.precursors > 0;
         --paths.precursors) {
        dropped += power_of(d_result.phases[0].taps[channel::reach + paths.precursors]);
        if (dropped > negligible) {
            break;
        }
    }
    trim(paths);
    return error_of(d_result, given, points) * optimism();
}

/// Residuals understate the noise by what the fit has absorbed.
float channel_fit::optimism() const
{
    const auto rows = static_cast<float>(d_rows[0].count());
    return rows / std::max(rows - d_freedom, rows / 8);
}

/// One reweighted Newton step for each phase, then for the frequency and the priors.
void channel_fit::solve(float noise,
                        float median_error,
                        bool with_frequency,
                        index first_row)
{
    const error_weight weight(criterion::correntropy, std::max(noise, median_error));
    const index rows = d_rows[0].count();
    const float middle = static_cast<float>(rows - 1) / 2;
    const auto phases = static_cast<float>(d_result.sps);
    std::array<float, window> prior{};
    d_significance.fill(0);
    d_freedom = 0;
    float pull = 0;
    float stiffness = 1e-6f;
    for (index p = 0; p < d_result.sps; ++p) {
        segment& block = d_rows[p];
        planar_buffer& taps = d_result.phases[p].taps;
        block.weigh(weight);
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
        for (index t = 0; t < rows; ++t) {
            const float lever = two_pi * (static_cast<float>(t) - middle);
            pull += lever *
                    (block.weighted_errors()[t] * std::conj(block.forward()[t])).imag();
            stiffness +=
                lever * lever * block.weights()[t] * power_of(block.forward()[t]);
        }
    }
    // The floor lets a tap come back once the noise estimate has fallen.
    for (index i = 0; i < window; ++i) {
        d_prior[i] =
            d_prior[i] <= 1e-12f
                ? d_prior[i]
                : std::max(prior[i], 0.3f * noise / static_cast<float>(rows) + 1e-10f);
    }
    if (with_frequency) {
        const float change =
            std::clamp(pull / stiffness, -0.1f / (middle + 1), 0.1f / (middle + 1));
        d_result.carrier.frequency += change;
        d_result.carrier.phase -= change * (middle + static_cast<float>(first_row));
    }
}

/// The outermost taps that stand out by this much, with the weaker end cut back to fit.
channel_fit::extent channel_fit::significant_extent(float threshold) const
{
    threshold += 2 * static_cast<float>(d_result.sps - 1);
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
    for (filter& phase : d_result.phases) {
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
