// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/separator/outliers.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/separator/outliers.cc"
#include <hwy/foreach_target.h>

#include "dsp/separator/lines-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {

void total_power(strided rows, index num_rows, index count, float* out)
{
    for (index t = 0; t < count; t += lanes) {
        vec total = zero();
        for (index i = 1; i < num_rows; ++i) {
            total = total + power(load(rows.first + (i * rows.step + t)));
        }
        // This also turns an overflow's NaN into a large number.
        store(hn::IfThenElse(total < splat(1e37f), total, splat(1e37f)), out + t);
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

outlier_filter::outlier_filter(index capacity)
    : d_distance(capacity),
      d_kept(capacity),
      d_inside(capacity),
      d_medians(cells_in(capacity) + 4),
      d_peaks(32 * max_lanes)
{
}

bool outlier_filter::find_impulses(const row_set& rows)
{
    const index cells = cells_in(rows.length());
    HWY_DYNAMIC_DISPATCH(total_power)
    (rows.all(), rows.rows(), cells * cell, d_distance.data());

    // A lasting level shows in two cells in a row, and counts from a cell before them to
    // a cell after. The ends of the block are given the benefit of the doubt.
    float* medians = d_medians.data() + 2;
    for (index c = 0; c < cells; ++c) {
        const index size = std::min(cell, rows.length() - c * cell);
        medians[c] = order_statistic(d_distance.data() + c * cell, size, size / 2);
    }
    medians[-2] = medians[-1] = medians[0];
    medians[cells] = medians[cells + 1] = medians[cells - 1];

    // Gaussian noise passes this multiple of its median once in 10,000 samples.
    const auto dimensions = static_cast<float>(rows.rows() - 1);
    const float ratio = 1 + 3.8f / std::sqrt(dimensions) + 7 / dimensions;
    index marked = 0;
    for (index c = 0; c < cells; ++c) {
        float level = 0;
        for (index pair = c - 2; pair <= c + 1; ++pair) {
            level = std::max(level, std::min(medians[pair], medians[pair + 1]));
        }
        marked += HWY_DYNAMIC_DISPATCH(mark_below)(
            d_distance.data() + c * cell, cell, ratio * level, d_kept.data() + c * cell);
    }
    d_share = static_cast<float>(marked) / static_cast<float>(rows.length());
    return marked > 0;
}

float outlier_filter::fence(const_planar row, index count, int sharpness, float* weight)
{
    float* excess = d_distance.data();
    const auto [width, spread, blur] =
        HWY_DYNAMIC_DISPATCH(outline_row)(row, count, d_peaks.data(), excess);
    // Noise, for which the spread stands, must stay inside. Unless there are impulses, so
    // must the error of a soft boundary, or the fence would hold the row to it.
    float slack =
        2.25f * spread +
        width * (impulsive() ? 1e-4f : 2 / static_cast<float>((1 << sharpness) + 2));
    // Many samples outside are no impulses, but the corners of a dense constellation.
    const auto most =
        static_cast<index>((0.01f + 3 * d_share) * static_cast<float>(count));
    while (slack < width && HWY_DYNAMIC_DISPATCH(mark_below)(
                                excess, count, slack, d_inside.data()) > most) {
        slack *= 1.5f;
    }
    HWY_DYNAMIC_DISPATCH(zero_above)(excess, count, slack, weight);
    return blur / (width + 1e-30f);
}

} // namespace gr::robust::dsp
#endif
