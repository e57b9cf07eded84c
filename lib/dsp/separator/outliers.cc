// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/separator/outliers.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/separator/outliers.cc"
#include <hwy/foreach_target.h>

#include "dsp/separator/lines-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {

void total_power(strided rows, row_mask chosen, index count, float* out)
{
    std::fill_n(out, count, 0.0f);
    for (index i = 1; i < max_rows; ++i) {
        for (index t = 0; chosen[i] && t < count; t += lanes) {
            const vec total =
                load(out + t) + power(load(rows.first + (i * rows.step + t)));
            // This also turns an overflow's NaN into a large number.
            store(hn::IfThenElse(total < splat(1e37f), total, splat(1e37f)), out + t);
        }
    }
}

/// Returns the number of values above the limit.
index mark_below(const float* values, index count, float limit, float* marks)
{
    index above = 0;
    for (index t = 0; t < count; t += lanes) {
        const mask below = load(values + t) <= splat(limit);
        store(hn::IfThenElseZero(below, splat(1.0f)), marks + t);
        above += lanes - static_cast<index>(hn::CountTrue(floats, below));
    }
    return above;
}

/// The median of the peaks of groups of about 14 samples is their 95% quantile.
/// Writes how far each sample lies beyond that. Returns the widest quantile, and the mean
/// and the least spread of the peaks.
std::array<float, 3>
outline_row(const_planar row, index count, float* peaks, float* excess)
{
    constexpr index most_groups = 4 * max_lanes;
    const index groups = std::clamp<index>(count / (14 * max_lanes), 1, 4) * max_lanes;
    const index members = std::min<index>(count / groups, 16);
    const index spacing = count / members / max_lanes * max_lanes;
    for (index group = 0; group < groups; group += lanes) {
        line_vectors highest = zero_lines();
        for (index member = 0; member < members; ++member) {
            track_peaks(load(row + (member * spacing + group)), highest);
        }
        for (index k = 0; k < num_lines; ++k) {
            store(highest.at[k], peaks + k * most_groups + group);
        }
    }
    std::array<float, num_lines> limits;
    float spread = 0;
    float blur = 1e30f;
    for (index k = 0; k < num_lines; ++k) {
        limits[k] = order_statistic(peaks + k * most_groups, groups, groups / 2);
        const float gap =
            limits[k] - order_statistic(peaks + k * most_groups, groups, groups / 4);
        spread += gap / num_lines;
        blur = std::min(blur, gap);
    }
    for (index t = 0; t < count; t += lanes) {
        const line_vectors r = project(load(row + t));
        vec furthest = zero();
        for (index k = 0; k < num_lines; ++k) {
            furthest = hn::Max(furthest, hn::Abs(r.at[k]) - splat(limits[k]));
        }
        store(furthest, excess + t);
    }
    return { *std::max_element(limits.begin(), limits.end()), spread, blur };
}

void zero_above(const float* values, index count, float limit, float* weight)
{
    for (index t = 0; t < count; t += lanes) {
        store(hn::IfThenElseZero(load(values + t) <= splat(limit), load(weight + t)),
              weight + t);
    }
}

} // namespace gr::robust::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::robust::dsp {

HWY_EXPORT(total_power);
HWY_EXPORT(mark_below);
HWY_EXPORT(outline_row);
HWY_EXPORT(zero_above);

impulse_finder::impulse_finder(index capacity)
    : d_power(cells_in(capacity) * cell),
      d_kept(cells_in(capacity) * cell),
      d_medians(cells_in(capacity) + 2 * margin)
{
}

void impulse_finder::measure(const row_set& rows, row_mask ignored)
{
    const index cells = cells_in(rows.length());
    const row_mask chosen = ~ignored & row_mask((1U << rows.rows()) - 2);
    d_dimensions = static_cast<float>(chosen.count());
    HWY_DYNAMIC_DISPATCH(total_power)(rows.all(), chosen, cells * cell, d_power.data());
    float* medians = d_medians.data() + margin;
    for (index c = 0; c < cells; ++c) {
        const index size = std::min(cell, rows.length() - c * cell);
        medians[c] = order_statistic(d_power.data() + c * cell, size, size / 2);
    }
    // The ends of the block are given the benefit of the doubt.
    std::fill_n(medians - margin, margin, medians[0]);
    std::fill_n(medians + cells, margin, medians[cells - 1]);
}

/// A lasting level shows in two cells in a row, and counts from a cell before them to a
/// cell after.
float impulse_finder::lasting_level(index c) const
{
    const float* medians = d_medians.data() + margin;
    float level = 0;
    for (index pair = c - margin; pair < c + margin; ++pair) {
        level = std::max(level, std::min(medians[pair], medians[pair + 1]));
    }
    return level;
}

float impulse_finder::limit(index c) const
{
    // Gaussian noise passes this multiple of its median once in 10,000 samples.
    const float dimensions = std::max(d_dimensions, 1.0f);
    return (1 + 3.8f / std::sqrt(dimensions) + 7 / dimensions) * lasting_level(c);
}

index impulse_finder::mark(const row_set& rows, row_mask ignored)
{
    measure(rows, ignored);
    index marked = 0;
    for (index c = 0; c < cells_in(rows.length()); ++c) {
        marked += HWY_DYNAMIC_DISPATCH(mark_below)(
            d_power.data() + c * cell, cell, limit(c), d_kept.data() + c * cell);
    }
    return marked;
}

fence::fence(index capacity)
    : d_excess(cells_in(capacity) * cell),
      d_inside(d_excess),
      d_peaks(32 * max_lanes)
{
}

float fence::apply(
    const_planar row, index count, int sharpness, float impulse_share, float* weight)
{
    float* excess = d_excess.data();
    const auto [width, spread, blur] =
        HWY_DYNAMIC_DISPATCH(outline_row)(row, count, d_peaks.data(), excess);
    // Noise, for which the spread stands, must stay inside. Unless there are impulses, so
    // must the error of a soft boundary, or the fence would hold the row to it.
    const float softness = is_impulsive(impulse_share)
                               ? 1e-4f
                               : 2 / static_cast<float>((1 << sharpness) + 2);
    float slack = 2.25f * spread + width * softness;
    // Many samples outside are no impulses, but the corners of a dense constellation.
    constexpr float widening = 1.5f;
    const auto most =
        static_cast<index>((0.01f + 3 * impulse_share) * static_cast<float>(count));
    while (slack < width && HWY_DYNAMIC_DISPATCH(mark_below)(
                                excess, count, slack, d_inside.data()) > most) {
        slack *= widening;
    }
    HWY_DYNAMIC_DISPATCH(zero_above)(excess, count, slack, weight);
    return blur / (width + 1e-30f);
}

} // namespace gr::robust::dsp
#endif
