// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/separator/source_counter.h"

namespace gr::robust::dsp {
namespace {

/// An IQ image lies at least 15 dB below its signal. Two real sources look like a signal
/// and its image too, but of similar power, or else the stronger is far from circular.
constexpr double image_rejection = 32;
constexpr double most_noncircularity = 0.1;

/// A receiver's own filter leaves its noise correlated by less than this.
constexpr double coloured = 0.4;
/// Directions of noise differ in level by less than this.
constexpr double same_level = 2;
/// A known noise power is good to this factor.
constexpr double above_noise = 8;

/// Covariances are compared over stretches of so many samples. A source that is off for a
/// share s of the time changes them by s / (1 - s).
constexpr index stretch = 256;
constexpr double least_change = 0.1;

/// A lone source that is less flat than this is not worth trying by its perimeter.
constexpr float hardly_flat = 0.3f;
/// Below this the quantiles of an edge are not to be trusted.
constexpr float fewest_for_an_edge = 256;

/// The normalised autocorrelation at the first lags: the outline of a spectrum.
using colour = Eigen::Vector4cd;

colour colour_of(const row_set& rows, index i)
{
    colour lags;
    for (index lag = 1; lag <= lags.size(); ++lag) {
        lags[lag - 1] = inner(rows.row(i), rows.row(i) + lag, rows.length() - lag);
    }
    return lags / real_inner(rows.row(i), rows.row(i), rows.length());
}

/// Filtered noise loses its correlation smoothly. A narrow signal over white noise loses
/// the noise's share at the first lag, and little more at the second.
bool has_white_floor(const colour& lags)
{
    constexpr double most_signal = 0.9;
    constexpr double least_kept = 0.8;
    return lags.norm() > coloured && std::abs(lags[0]) < most_signal &&
           std::abs(lags[1]) > least_kept * std::abs(lags[0]);
}

} // namespace

source_counter::source_counter(index capacity, row_solver& solver)
    : d_solver(solver),
      d_profiler(capacity),
      d_mirrored(cells_in(capacity) * cell)
{
}

/// Subtracts the conjugate of each strong, circular axis from the much weaker ones. A
/// signal plus its image is real, and would win by its small perimeter. The rows then
/// differ from what their weights give. True if any was changed.
bool source_counter::remove_images(solution& result)
{
    row_set& rows = result.rows;
    const index length = rows.padded_length();
    const auto add_mirror = [&](complex gain, index i, planar to, float keep) {
        const float re = gain.real();
        const float im = gain.imag();
        combine_conjugates({ { { &re, &im } }, { rows.row(i) }, 1, length }, to, keep);
    };
    bool found = false;
    for (index i = 1; i < result.dimensions(); ++i) {
        add_mirror(1, i, d_mirrored, 0);
        std::array<complex, max_rows> image{};
        double in_peers = 0;
        double in_weak = 0;
        double weak_rows = 0;
        for (index j = 1; j <= result.dimensions(); ++j) {
            const complex share = inner(d_mirrored, rows.row(j), length) / rows.count();
            if (result.noise_gain(j) > image_rejection * result.noise_gain(i)) {
                image[j] = share;
                in_weak += power_of(share);
                ++weak_rows;
            } else {
                in_peers += power_of(share);
            }
        }
        const double samples = d_profiler.profile(rows, i).independent_samples + 1;
        if (in_peers < most_noncircularity + chance_correlation / samples &&
            in_weak > (chance_correlation + 2 * weak_rows) / samples) {
            for (index j = i + 1; j <= result.dimensions(); ++j) {
                add_mirror(-image[j], i, rows.row(j), 1);
            }
            result.turn_to_principal_axes(i + 1);
            found = true;
        }
    }
    return found;
}

/// True if the covariance of white rows strays further than chance would take it.
bool source_counter::changes_in_time(const row_set& rows)
{
    const index dimensions = rows.rows() - 1;
    double spread = 0;
    for (index i = 1; i <= dimensions; ++i) {
        const row_profile profile = d_profiler.profile(rows, i);
        spread += (profile.active_samples + 1) / (profile.independent_samples + 1);
    }
    double strayed = 0;
    double by_chance = 0;
    for (index start = 0; start + stretch <= rows.length(); start += stretch) {
        const const_planar present = rows.row(0) + start;
        const double count = real_inner(present, present, stretch);
        for (index i = 1; count > 0 && i <= dimensions; ++i) {
            for (index j = 1; j <= i; ++j) {
                const std::complex<double> sum =
                    inner(rows.row(i) + start, rows.row(j) + start, stretch);
                strayed +=
                    i == j ? std::norm(sum - count) / count : 2 * std::norm(sum) / count;
            }
        }
        by_chance += count > 0 ? spread * static_cast<double>(dimensions) : 0;
    }
    return strayed > 2 * by_chance + least_change * rows.count();
}

/// By distribution. A row could only have been flattened by chance within the dimensions
/// that the flatter rows leave.
void source_counter::take_flat_rows(solution& result)
{
    const index dimensions = result.dimensions();
    if (changes_in_time(result.rows)) {
        d_solver.part_in_time(result.rows);
    }
    d_solver.flatten(result.rows, 1, dimensions);
    std::array<float, max_rows> order{};
    for (index i = 1; i <= dimensions; ++i) {
        result.state[i].profile = d_profiler.profile(result.rows, i);
        order[i] = -result.state[i].profile.flatness(dimensions);
    }
    result.sort_rows(dimensions, order);
    while (result.sources < dimensions) {
        row_state& next = result.state[result.sources + 1];
        if (!(next.profile.flatness(dimensions - result.sources) > 1)) {
            break;
        }
        next.kind = source_kind::bounded;
        next.evident = true;
        ++result.sources;
    }
}

/// By level, spectrum or timing, among the principal axes of what is not flat.
void source_counter::take_distinct_rows(solution& result,
                                        index by_level,
                                        std::optional<double> noise)
{
    const row_set& rows = result.rows;
    const index first = result.sources + 1;
    const index last = result.dimensions();
    const double tolerance = coloured + 4 / std::sqrt(rows.count());
    const auto is_uneven = [&](index i) {
        return d_profiler.profile(rows, i).bursty() || d_profiler.shape(rows, i).sparse;
    };
    // If the two weakest axes are alike, they show what this receiver's noise is like.
    colour noise_colour = colour::Zero();
    bool noise_is_uneven = false;
    if (first < last &&
        result.noise_gain(last) < same_level * result.noise_gain(last - 1) &&
        (colour_of(rows, last) - colour_of(rows, last - 1)).norm() < tolerance &&
        !has_white_floor(colour_of(rows, last))) {
        noise_colour = colour_of(rows, last);
        noise_is_uneven = is_uneven(last);
    }
    std::array<float, max_rows> order{};
    for (index i = first; i <= last; ++i) {
        const bool distinct =
            i <= by_level || (noise && *noise * above_noise * result.noise_gain(i) < 1) ||
            (colour_of(rows, i) - noise_colour).norm() > tolerance ||
            (!noise_is_uneven && is_uneven(i));
        result.state[i].evident = distinct;
        result.sources += distinct ? 1 : 0;
        order[i] = distinct ? 0 : 1;
    }
    result.sort_rows(last, order);
}

/// For the sources from `first` on, which may still be mixtures of each other.
void source_counter::choose_kinds(solution& result, index first)
{
    row_set& rows = result.rows;
    const bool several = first < result.sources;
    bool peaky = false;
    for (index i = first; several && i <= result.sources; ++i) {
        const row_profile profile = d_profiler.profile(rows, i);
        peaky = peaky || profile.bursty() || profile.flatness(1) < hardly_flat;
    }
    if (peaky) {
        d_solver.thin_out(rows, first, result.sources);
    }
    std::array<float, max_rows> order{};
    index others = first;
    for (index i = first; i <= result.sources; ++i) {
        const bool sparse = d_profiler.shape(rows, i).sparse;
        result.state[i].kind = sparse ? source_kind::sparse : source_kind::bounded;
        order[i] = sparse ? 0 : 1;
        others += sparse ? 1 : 0;
    }
    result.sort_rows(result.sources, order);
    if (others < result.sources) {
        d_solver.flatten(rows, others, result.sources);
    } else if (others == result.sources) {
        const row_profile profile = d_profiler.profile(rows, others);
        if (profile.flatness(1) < hardly_flat && !profile.bursty()) {
            result.state[others].kind = source_kind::gaussian;
        }
    }
}

void source_counter::count(const row_set& inputs,
                           solution& result,
                           index fewest,
                           std::optional<double> noise)
{
    const index dimensions = result.dimensions();
    result.turn_to_principal_axes(1);
    result.images = fewest < dimensions && remove_images(result);
    const index by_level = common_signals(
        result.rows, d_profiler.profile(result.rows, dimensions).independent_samples);

    take_flat_rows(result);
    const index flat = result.sources;
    if (fewest < dimensions) {
        result.turn_to_principal_axes(flat + 1);
    }
    take_distinct_rows(result, by_level, noise);
    result.sources = std::max(result.sources, std::min(fewest, dimensions));
    for (index i = result.sources + 1; i <= dimensions; ++i) {
        d_levels[i] = 1 / result.noise_gain(i);
    }
    choose_kinds(result, flat + 1);
    if (result.images) {
        // What the sources draw on the rest does harm once the images are back.
        result.steer(row_mask().set());
        result.rows.reassign(inputs, small_matrix(result.basis()));
    }
    for (index i = 1; i <= result.sources; ++i) {
        result.state[i].profile = d_profiler.profile(result.rows, i);
    }
}

void source_counter::add_sources_above_the_noise(solution& result)
{
    double noise = HUGE_VAL;
    for (index i = 1; i <= result.sources && result.sources < result.dimensions(); ++i) {
        const row_profile& profile = result.state[i].profile;
        if (result.state[i].kind != source_kind::gaussian &&
            profile.independent_samples > fewest_for_an_edge) {
            noise = std::min(noise,
                             d_profiler.shape(result.rows, i).noise_share *
                                 profile.power / result.noise_gain(i));
        }
    }
    while (result.sources < result.dimensions() &&
           d_levels[result.sources + 1] > above_noise * noise) {
        row_state& added = result.state[++result.sources];
        added.kind = source_kind::gaussian;
        added.evident = true;
        result.span = std::max(result.span, result.sources + 1);
    }
}

} // namespace gr::robust::dsp
