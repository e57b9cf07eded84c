// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/separator/assessor.h"

#include "dsp/separator/dependence.h"

namespace gr::robust::dsp {
namespace {

/// An edge this sharp, 20 dB, proves a clean source, even one correlated with another.
constexpr float sharp_share = 0.01f;
/// A row that is known to be a mixture is taken to be half interference.
constexpr float mixture_share = 0.5f;
/// Estimates stay within -10 and 100 dB.
constexpr double most_share = 0.9;
constexpr double least_share = 1e-10;

/// Below this a kurtosis is too uncertain to divide by.
constexpr float least_kurtosis = 0.3f;
/// A shared source must show by so many standard deviations, and be a tenth of each row.
constexpr float shared_sigmas = 3.5f;
constexpr float least_shared = 0.01f;

/// A copy this far below its original, 13 dB, is an echo that the original has cancelled.
constexpr double weak_echo = 20;

/// A row with this share of independent samples is white.
constexpr float white = 0.95f;

/// An antenna that hears nothing shares about this over n of its power with each source.
constexpr double chance_correlation = 12;
constexpr double most_heard_when_dead = 0.1;

} // namespace

assessor::assessor(index inputs, index capacity)
    : d_profiler(capacity),
      d_aligner(inputs, capacity)
{
}

/// With as many rows as sources, one leaks into another by the first-order cumulants, and
/// that explains the envelopes' cumulant. A further bounded source makes it more negative.
void assessor::weigh_pairs(const row_set& rows, const solution& result, assessment& found)
{
    for (index i = 1; i <= result.sources; ++i) {
        for (index j = 1; j < i; ++j) {
            evidence& x = d_rows[i];
            evidence& y = d_rows[j];
            if (std::max(x.edge_share, y.edge_share) < sharp_share) {
                continue;
            }
            const cross_cumulants common = cross_cumulants_of(rows, i, j);
            if (x.profile.bursty() || y.profile.bursty() ||
                result.state[i].kind == source_kind::sparse ||
                result.state[j].kind == source_kind::sparse) {
                // These cumulants would show when the two are on, not what they share.
                x.leaked_share += common.correlation;
                y.leaked_share += common.correlation;
                continue;
            }
            const float kx = std::max(-x.profile.kurtosis, least_kurtosis);
            const float ky = std::max(-y.profile.kurtosis, least_kurtosis);
            const auto leak = [&](index from, float cumulant, float kurtosis) {
                return result.state[from].kind == source_kind::bounded
                           ? cumulant / (kurtosis * kurtosis)
                           : common.correlation;
            };
            y.leaked_share += leak(i, common.forward, kx);
            x.leaked_share += leak(j, common.backward, ky);

            const float shared = -common.envelope - common.forward / kx - common.backward / ky;
            const auto envelope_variance = [](const row_profile& row) {
                return std::max(row.kurtosis + row.noncircularity + 1, 0.0f);
            };
            const float deviation = std::sqrt(
                envelope_variance(x.profile) * envelope_variance(y.profile) /
                (std::max(x.profile.independent_samples, y.profile.independent_samples) + 1));
            if (shared > std::max(shared_sigmas * deviation, least_shared) &&
                std::min(x.edge_share, y.edge_share) > sharp_share) {
                found.mixed = true;
                x.least_share = std::max(x.least_share, std::sqrt(shared));
                y.least_share = std::max(y.least_share, std::sqrt(shared));
            }
        }
    }
}

void assessor::weigh_copies(const aligner::finding& lags,
                            const solution& result,
                            assessment& found)
{
    found.skew = lags.skew;
    for (index input = 0; input < result.inputs(); ++input) {
        found.skewed[input] = lags.skew[input] != 0;
    }
    found.copied = found.skewed.any();
    const auto level = [&](index i) { return result.signature(i).squaredNorm(); };
    for (index i = 1; i <= result.sources; ++i) {
        for (index j = 1; j <= result.dimensions(); ++j) {
            if (!lags.copies[i][j]) {
                continue;
            }
            d_rows[i].model_holds = false;
            found.copied = found.copied ||
                           (level(i) < weak_echo * level(j) && level(j) < weak_echo * level(i));
        }
    }
}

void assessor::weigh_gaussian_sources(const solution& result, assessment& found)
{
    row_mask gaussian;
    for (index i = 1; i <= result.sources; ++i) {
        // Bursts that do not overlap differ by their timing.
        gaussian[i] = result.state[i].kind == source_kind::gaussian &&
                      result.state[i].evident && !d_rows[i].profile.bursty();
    }
    // One white signal over one direction of noise is just what two such signals look like.
    const row_profile& first = d_rows[1].profile;
    const bool unproven = result.dimensions() <= 2 && gaussian[1] &&
                          first.independent_samples > white * first.active_samples;
    found.unresolved = gaussian.count() > 1 || unproven;
    for (index i = 1; found.unresolved && i <= result.sources; ++i) {
        d_rows[i].least_share = gaussian[i] ? mixture_share : d_rows[i].least_share;
    }
}

/// The noise power at an input: that of the rest, or the least that an edge allows.
double assessor::input_noise(const solution& result) const
{
    const index rest = result.dimensions() - result.sources;
    double log_level = 0;
    for (index i = result.sources + 1; i <= result.dimensions(); ++i) {
        log_level -= std::log(result.noise_gain(i));
    }
    if (rest > 0) {
        return std::exp(log_level / static_cast<double>(rest));
    }
    double least = HUGE_VAL;
    for (index i = 1; i <= result.sources; ++i) {
        const evidence& row = d_rows[i];
        least = std::min(least, row.edge_share * row.profile.power / result.noise_gain(i));
    }
    return least;
}

/// An antenna is dead if it is constant, or hears its own noise and none of the sources.
solution::input_set assessor::dead_inputs(const solution& result, float samples)
{
    const double by_chance = std::min(
        chance_correlation * static_cast<double>(result.sources) / samples, most_heard_when_dead);
    solution::input_set dead;
    for (index input = 0; input < result.inputs(); ++input) {
        const auto heard = result.mixing().row(input + 1).tail(result.dimensions());
        const bool deaf =
            heard.head(result.sources).squaredNorm() < by_chance * heard.squaredNorm();
        dead[input] = !result.duplicated[input] && (!result.used[input] || deaf);
    }
    return dead;
}

assessment assessor::assess(const row_set& inputs, const row_set& rows, const solution& result)
{
    assessment found;
    for (index i = 1; i <= result.sources; ++i) {
        const row_state& state = result.state[i];
        evidence& row = d_rows[i] = { d_profiler.profile(rows, i) };
        if (state.kind != source_kind::gaussian) {
            row.edge_share = d_profiler.shape(rows, i).noise_share;
        }
        row.edge_share = std::min(row.edge_share, state.symbol_noise_share.value_or(1));
        found.evident += state.evident ? 1 : 0;
    }
    weigh_pairs(rows, result, found);
    weigh_copies(d_aligner.examine(inputs, rows, result), result, found);
    if (result.sources > 0) {
        weigh_gaussian_sources(result, found);
    }
    found.duplicated = result.duplicated;
    found.dead = dead_inputs(result, rows.count() + 1) & ~found.skewed;

    const double noise = input_noise(result);
    for (index i = 1; i <= result.sources; ++i) {
        const evidence& row = d_rows[i];
        double share = row.edge_share;
        if (share > sharp_share && row.model_holds && !found.mixed && !found.copied) {
            // Each coefficient that was fitted blindly leaves an error of about 1 / n.
            const double misfit =
                static_cast<double>(result.sources) / (row.profile.independent_samples + 1);
            share = std::min(share,
                             noise * result.noise_gain(i) / (row.profile.power + 1e-30f) +
                                 row.leaked_share + misfit);
        }
        share = std::max<double>(share, row.least_share);
        share = share < most_share ? std::max(share, least_share) : most_share;
        found.snr_db[i] = static_cast<float>(10 * std::log10((1 - share) / share));
    }
    return found;
}

} // namespace gr::robust::dsp
