// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/separator/output_map.h"

#include <Eigen/Cholesky>

#include <utility>

namespace gr::robust::dsp {
namespace {

/// A source less like an output's old one than this prefers an output that has had none.
constexpr double same_source = 0.8;
/// Among those, the first source takes the first output.
constexpr double tie_break = 1e-4;

/// The AGC acts slowly, and only on a clear difference in amplitude: each change of gain
/// is an error to whatever follows.
struct agc_rule {
    float smoothing;   ///< the newest block's weight in the mean power
    double dead_zone;  ///< in amplitude, around 1
    double same_level; ///< a source that returns within this of its old amplitude keeps
                       ///< its gain
};
constexpr agc_rule steady_agc{ 0.25f, 1.05, 2 };
/// For a source that was not bounded in so many blocks. Its level may be its message, as
/// in SSB.
constexpr agc_rule wandering_agc{ 0.03f, 3, 100 };
constexpr int blocks_to_steady = 8;
constexpr double agc_speed = 0.15;

/// A direction that the other outputs mostly cover is not worth an output.
constexpr double least_new_share = 0.02;

/// The gain that brings a source to its constellation, or else to unit power.
std::complex<double> wanted_gain(const row_state& source)
{
    if (source.alignment) {
        return source.alignment->gain;
    }
    const float power = source.profile.power;
    return power > 0 ? 1 / std::sqrt(power) : 1;
}

} // namespace

output_map::output_map(index inputs, index outputs, index most_sources, bool reserved)
    : d_most_sources(std::min(most_sources, outputs)),
      d_reserved(reserved),
      d_matrix(outputs, inputs + 1),
      d_outputs(outputs)
{
    forget();
}

void output_map::forget()
{
    d_matrix.setZero();
    std::fill(d_outputs.begin(), d_outputs.end(), output_state());
    d_pinned = false;
    d_spare_gain = 0;
}

/// The squared cosine between each source and each output's signature. A signature is
/// uncertain along any stronger signal, so those are scaled down to its own level.
output_map::score_table output_map::likeness(const solution& result) const
{
    const small_matrix paths =
        result.mixing().bottomRightCorner(result.inputs(), result.dimensions());
    const small_matrix covariance = paths.lazyProduct(paths.adjoint());
    score_table table(result.sources, d_matrix.rows());
    for (index output = 0; output < table.cols(); ++output) {
        const small_row& old = d_outputs[output].signature;
        if (old.size() == 0) {
            const bool held_back = d_reserved && output == 0;
            for (index s = 0; s < result.sources; ++s) {
                table(s, output) = (held_back ? 0 : same_source) -
                                   tie_break * static_cast<double>(s + output);
            }
            continue;
        }
        small_matrix loaded = covariance;
        loaded.diagonal().array() +=
            old.squaredNorm() + 1e-12 * covariance.trace().real();
        const Eigen::LLT<Eigen::Ref<small_matrix>> factors(loaded);
        const auto direction = [&](small_row signature) {
            signature = factors.matrixL().solve(signature.transpose()).transpose().eval();
            return small_row(signature.normalized());
        };
        const small_row known = direction(old);
        for (index s = 0; s < result.sources; ++s) {
            table(s, output) = std::norm(known.dot(direction(paths.col(s).transpose())));
            if (d_reserved && output == 0 && table(s, output) < same_source) {
                table(s, output) = 0;
            }
        }
    }
    return table;
}

/// Gives a known source the phase that it had, and the gain unless its level has jumped.
void output_map::restore_gain(const output_state& output, solution& result)
{
    const auto weights = result.basis().row(output.row).tail(result.inputs());
    const std::complex<double> response = weights.cwiseProduct(output.signature).sum();
    if (const double change = std::abs(response); change > 0) {
        const double range =
            (output.wandering > 0 ? wandering_agc : steady_agc).same_level;
        const bool as_before = change > 1 / range && change < range;
        result.scale(output.row, (as_before ? 1 : change) / response);
    }
}

void output_map::match(solution& result, row_mask repeats)
{
    for (index row = 1; row <= result.sources; ++row) {
        result.scale(row, wanted_gain(result.state[row]));
    }
    score_table table = likeness(result);
    for (index s = 0; result.sources > d_most_sources && s < result.sources; ++s) {
        table.row(s) *= repeats[s + 1] ? tie_break : 1;
    }
    for (output_state& output : d_outputs) {
        output.row = 0;
    }
    for (index n = 0; n < std::min(result.sources, d_most_sources); ++n) {
        index s = 0;
        index chosen = 0;
        const bool known = table.maxCoeff(&s, &chosen) > same_source;
        table.row(s).setConstant(-1);
        table.col(chosen).setConstant(-1);
        output_state& output = d_outputs[chosen];
        output.row = s + 1;
        output.newcomer = !known;
        d_pinned = d_pinned && (known || chosen > 0);
        if (known) {
            restore_gain(output, result);
        }
        if (!known || output.wandering == 0) {
            output.power = result.state[output.row].profile.power;
        }
    }
}

void output_map::pin(index row, solution& result)
{
    d_pinned = true;
    const auto carries = [&](const output_state& output) { return output.row == row; };
    auto holder = std::find_if(d_outputs.begin(), d_outputs.end(), carries);
    if (holder == d_outputs.end()) {
        // It had no output, so it takes the place of the last source that has one.
        holder = std::find_if(d_outputs.rbegin(),
                              d_outputs.rend(),
                              [](const auto& output) { return output.row > 0; })
                     .base() -
                 1;
        *holder = { row, {}, true, 0, result.state[row].profile.power };
    }
    std::swap(*holder, d_outputs[0]);
}

void output_map::steady_level(output_state& output, solution& result)
{
    const row_state& source = result.state[output.row];
    if (source.alignment) {
        result.scale(output.row, source.alignment->gain);
        return;
    }
    output.wandering = source.kind == source_kind::bounded
                           ? std::max(output.wandering - 1, 0)
                           : blocks_to_steady;
    const agc_rule& rule = output.wandering > 0 ? wandering_agc : steady_agc;
    output.power += rule.smoothing * (source.profile.power - output.power);
    const double amplitude = std::sqrt(output.power);
    if (amplitude > rule.dead_zone || (amplitude > 0 && amplitude < 1 / rule.dead_zone)) {
        const double gain = std::pow(amplitude, -agc_speed);
        result.scale(output.row, gain);
        output.power *= static_cast<float>(gain * gain);
    }
}

void output_map::follow(solution& result, bool trusted)
{
    bool spare = false;
    for (index i = 0; i < d_matrix.rows(); ++i) {
        output_state& output = d_outputs[i];
        spare = spare || output.row == 0;
        if (output.row == 0) {
            continue;
        }
        steady_level(output, result);
        d_matrix.row(i) = result.basis().row(output.row);
        // A block in which a source ends or the channel jumps gives a poor signature.
        const bool newcomer = std::exchange(output.newcomer, false);
        if (result.state[output.row].evident &&
            (output.signature.size() == 0 || (trusted && !newcomer))) {
            output.signature = result.signature(output.row).transpose();
        }
    }
    if (spare) {
        fill_spare_outputs(result);
    }
}

/// An output whose source is off gets the quietest row that would pass it unchanged, so
/// that the start of its next burst is not lost. The others get the directions that are
/// then left, at their true level beside the sources.
void output_map::fill_spare_outputs(const solution& result)
{
    const index inputs = result.inputs();
    if (result.dimensions() > 0 && (result.sources > 0 || d_spare_gain == 0)) {
        d_spare_gain =
            1 / result.mixing().bottomRightCorner(inputs, result.dimensions()).norm();
    }
    small_matrix rest(result.dimensions(), inputs + 1);
    index size = 0;
    for (index row = 1; row <= result.dimensions(); ++row) {
        if (std::none_of(d_outputs.begin(), d_outputs.end(), [&](const auto& output) {
                return output.row == row;
            })) {
            rest.row(size++) = result.basis().row(row);
        }
    }
    // Projects onto the combinations of those rows that no output carries yet.
    small_matrix uncovered = small_matrix::Identity(size, size);
    const auto cover = [&](const small_row& combination) {
        const small_row fresh = combination.lazyProduct(uncovered);
        if (fresh.squaredNorm() > least_new_share * combination.squaredNorm()) {
            uncovered -= fresh.adjoint().lazyProduct(fresh) / fresh.squaredNorm();
        }
    };
    row_mask open;
    for (index i = 0; i < d_matrix.rows(); ++i) {
        const output_state& output = d_outputs[i];
        open[i] = output.row == 0;
        if (open[i] && output.signature.size() > 0) {
            const small_row response = rest.topRightCorner(size, inputs)
                                           .lazyProduct(output.signature.transpose())
                                           .adjoint();
            if (const double snr = response.squaredNorm(); snr > 1) {
                d_matrix.row(i) = response.lazyProduct(rest.topRows(size)) / snr;
                cover(response);
                open[i] = false;
            }
        }
    }
    for (index i = 0, next = 0; i < d_matrix.rows(); ++i) {
        if (!open[i]) {
            continue;
        }
        d_matrix.row(i).setZero();
        while (next < size && uncovered.row(next).squaredNorm() <= least_new_share) {
            ++next;
        }
        if (next < size) {
            const small_row combination = uncovered.row(next);
            const small_row weights = combination.lazyProduct(rest.topRows(size));
            d_matrix.row(i) = weights * d_spare_gain / weights.tail(inputs).norm();
            cover(combination);
        }
    }
}

} // namespace gr::robust::dsp
