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

/// A row is a copy if other rows account for this share of it.
constexpr float accounted = 0.6f;
/// It adds little to one row that accounts for this.
constexpr float repeated = 0.3f;
/// Distinct signals cannot account for more than all of a row, give or take chance.
constexpr float most_explained = 1.3f;
/// A copy correlates its samples about as well as its envelope, and no worse than by
/// this.
constexpr float cancelled = 0.15f;
/// A row with an echo in another is clean at 8 dB, which the edge of any pulse can show.
constexpr float clean_share = 0.14f;

/// The solver can flatten noise by this over the root of its independent samples.
constexpr double chance_flatness = 5;
constexpr double bounded_misfit = 0.3;

/// A row is white if neighbouring samples have less than this |correlation|^2.
constexpr double least_colour = 0.01;

/// However short the block, a dead antenna has less than this of its power from the
/// sources.
constexpr double most_heard_when_dead = 0.1;

/// Of |y|^2 at unit power.
float envelope_variance(const row_profile& row)
{
    return std::max(row.kurtosis + row.noncircularity + 1, 1e-6f);
}

} // namespace

assessor::assessor(index inputs, index capacity)
    : d_profiler(capacity),
      d_aligner(inputs, capacity)
{
}

/// With as many rows as sources, one leaks into another by the first-order cumulants, and
/// that explains the envelopes' cumulant. A further bounded source lowers it.
void assessor::weigh_pairs(const row_set& rows,
                           const aligner::finding& lags,
                           const solution& result,
                           assessment& found)
{
    float total_sigmas = 0;
    float total_shared = 0;
    float pairs = 0;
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

            const float spread =
                std::sqrt(envelope_variance(x.profile) * envelope_variance(y.profile));
            const float shared = -common.envelope - common.forward / kx -
                                 common.backward / ky - lags.common_clock(i, j) * spread;
            const float sigmas = shared / spread *
                                 std::sqrt(std::max(x.profile.independent_samples,
                                                    y.profile.independent_samples));
            if (result.correlated || lags.copied(i, j) > 0) {
                continue;
            }
            if (sigmas > shared_sigmas && shared > least_shared) {
                found.mixed = true;
                x.least_share = std::max(x.least_share, std::sqrt(shared));
                y.least_share = std::max(y.least_share, std::sqrt(shared));
            }
            total_sigmas += sigmas;
            total_shared += shared;
            ++pairs;
        }
    }
    // A source that is spread over many rows shows in no one pair.
    found.mixed = found.mixed || (total_sigmas > shared_sigmas * std::sqrt(pairs) &&
                                  total_shared > least_shared);
}

/// The interference that its copies prove in row i.
float assessor::copied_interference(const aligner::finding& lags, index sources, index i)
{
    const auto explained = [&](index row) { return lags.copied.row(row).sum(); };
    float share = 0;
    for (index j = 1; j <= sources; ++j) {
        // Neither row is a copy of the other, so they share a part of what they hold.
        if (std::max(explained(i), explained(j)) < accounted) {
            share = std::max(share, std::sqrt(lags.copied(i, j)));
        }
    }
    // Copies of several rows, unless those are themselves one signal.
    if (explained(i) < most_explained) {
        share = std::max(share, explained(i) - lags.copied.row(i).maxCoeff());
    }
    return share;
}

/// With antennas to spare, a late copy gets a row of its own, and the sources stay clean.
/// The other rows then account for all of that row.
void assessor::weigh_copies(const aligner::finding& lags,
                            const solution& result,
                            assessment& found)
{
    Eigen::Array<float, 1, max_rows> clean = decltype(clean)::Zero();
    for (index i = 1; i <= result.sources; ++i) {
        evidence& row = d_rows[i];
        const auto copied = lags.copied.row(i);
        // The samples' correlations cancel only between two mixtures.
        if (((lags.echoed.row(i) - copied).segment(1, result.sources) > cancelled)
                .any()) {
            found.copied = found.smeared = true;
            row.least_share = mixture_share;
        }
        found.repeats[i] = (copied.head(i) > repeated).any();
        if (copied.sum() == 0) {
            continue;
        }
        found.copied = true;
        row.model_holds = false;
        if (row.edge_share > sharp_share) {
            row.least_share =
                std::max(row.least_share, copied_interference(lags, result.sources, i));
        }
        // Two rows that are the same signal could only be mixtures by a coincidence.
        const float doubt =
            std::min(std::max(row.edge_share, row.least_share), 1 - copied.maxCoeff());
        clean[i] = doubt < clean_share ? 1 : 0;
    }
    for (index i = 1; i <= result.sources; ++i) {
        // A faint copy is mostly noise.
        const float signal = 1 - d_rows[i].edge_share;
        const bool redundant = (lags.copied.row(i) * clean).sum() > accounted * signal;
        found.smeared |= !d_rows[i].model_holds && clean[i] == 0 && !redundant;
    }
}

void assessor::weigh_gaussian_sources(const row_set& rows,
                                      const solution& result,
                                      assessment& found)
{
    row_mask gaussian;
    for (index i = 1; i <= result.sources; ++i) {
        // Bursts that do not overlap differ by their timing.
        gaussian[i] = result.state[i].kind == source_kind::gaussian &&
                      result.state[i].evident && !d_rows[i].profile.bursty();
    }
    // Two Gaussian signals look like one over one direction of noise, unless only that is
    // white.
    const auto is_white = [&](index i) {
        const const_planar y = rows.row(i);
        const double colour = power_of(inner(y, y + 1, rows.length() - 1) /
                                       real_inner(y, y, rows.length()));
        return colour < least_colour + chance_correlation / rows.count();
    };
    const bool unproven =
        gaussian.any() && result.dimensions() == result.sources + 1 &&
        (!is_white(result.dimensions()) || (result.sources == 1 && is_white(1)));
    found.unresolved = gaussian.count() > 1 || unproven;
    for (index i = 1; found.unresolved && i <= result.sources; ++i) {
        d_rows[i].least_share = gaussian[i] ? mixture_share : d_rows[i].least_share;
    }
}

/// The error that a blind fit leaves in row i. Two rows are told apart by the flatness
/// that they have beyond chance, or if either is not always on, by that.
double assessor::misfit(const solution& result, index i) const
{
    const auto contrast = [&](index row) {
        const row_profile& profile = d_rows[row].profile;
        if (profile.bursty() || result.state[row].kind == source_kind::sparse) {
            return 1.0;
        }
        const double by_chance =
            chance_flatness / std::sqrt(profile.independent_samples + 1);
        return std::clamp(-profile.kurtosis - by_chance, 1e-3, 1.0);
    };
    double total = 0;
    for (index j = 1; j <= result.sources; ++j) {
        total += j == i ? 0 : 1 / std::pow(contrast(i) + contrast(j), 2);
    }
    // Decorrelating is less precise than fitting a boundary.
    const double weight =
        result.state[i].kind == source_kind::gaussian ? 1 : bounded_misfit;
    return weight * total / (d_rows[i].profile.independent_samples + 1);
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
        least =
            std::min(least, row.edge_share * row.profile.power / result.noise_gain(i));
    }
    return least;
}

/// An antenna is dead if it is constant, or hears its own noise and none of the sources.
solution::input_set assessor::dead_inputs(const solution& result, float samples)
{
    const double by_chance =
        std::min(chance_correlation * static_cast<double>(result.sources) / samples,
                 most_heard_when_dead);
    solution::input_set dead;
    for (index input = 0; input < result.inputs(); ++input) {
        const auto heard = result.mixing().row(input + 1).tail(result.dimensions());
        const bool deaf =
            heard.head(result.sources).squaredNorm() < by_chance * heard.squaredNorm();
        dead[input] = !result.duplicated[input] && (!result.used[input] || deaf);
    }
    return dead;
}

assessment
assessor::assess(const row_set& inputs, const row_set& rows, const solution& result)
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
    const aligner::finding lags = d_aligner.examine(inputs, rows, result);
    weigh_pairs(rows, lags, result, found);
    weigh_copies(lags, result, found);
    weigh_gaussian_sources(rows, result, found);
    found.skew = lags.skew;
    for (index input = 0; input < result.inputs(); ++input) {
        found.skewed[input] = lags.skew[input] != 0;
    }
    found.duplicated = result.duplicated;
    found.dead = dead_inputs(result, rows.count() + 1) & ~found.skewed;

    const double noise = input_noise(result);
    for (index i = 1; i <= result.sources; ++i) {
        const evidence& row = d_rows[i];
        double share = row.edge_share;
        // With no direction to spare, another row's edge does not vouch for a bounded
        // row: a further source may lie in this one alone.
        const bool bounded = result.state[i].kind == source_kind::bounded;
        const bool vouched = !bounded || result.sources < result.dimensions();
        if (share > sharp_share && vouched && row.model_holds && !found.mixed &&
            !found.smeared) {
            share = std::min(share,
                             noise * result.noise_gain(i) / (row.profile.power + 1e-30f) +
                                 row.leaked_share + misfit(result, i));
        }
        if (share > sharp_share && (found.mixed || found.copied)) {
            // A sum of two pulse trains has as good an edge as one of 16-QAM.
            share = std::max<double>(share, row.profile.constant_modulus_noise_share());
        }
        if (share > sharp_share && !result.correlated) {
            const double by_chance = chance_correlation *
                                     static_cast<double>(result.sources - 1) /
                                     (row.profile.independent_samples + 1);
            share = std::max(share, row.leaked_share - by_chance);
        }
        share = std::max<double>(share, row.least_share);
        share = share < most_share ? std::max(share, least_share) : most_share;
        found.snr_db[i] = static_cast<float>(10 * std::log10((1 - share) / share));
    }
    return found;
}

} // namespace gr::robust::dsp
