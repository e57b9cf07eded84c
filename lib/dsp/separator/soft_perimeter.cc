// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/separator/soft_perimeter.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/separator/soft_perimeter.cc"
#include <hwy/foreach_target.h>

#include "dsp/separator/lines-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {
namespace {

HWY_INLINE cvec sample_at(const displaced_row& y, index t)
{
    cvec value = load(y.row + t);
    if (y.length != 0) {
        value = add(value, mul(load(y.direction + t), splat(y.length)));
    }
    return mul(value, load(y.weight + t));
}

} // namespace

line_widths soft_widths(const displaced_row& given, int sharpness, float* line_weights)
{
    const displaced_row y = given; // A copy, which the stores cannot alias.
    line_vectors peaks = zero_lines();
    for (index t = 0; t < y.count; t += lanes) {
        track_peaks(sample_at(y, t), peaks);
    }
    std::array<float, num_lines> peak;
    std::array<float, num_lines> inverse;
    for (index k = 0; k < num_lines; ++k) {
        peak[k] = std::max(largest(peaks.at[k]), 1e-15f);
        inverse[k] = 1 / peak[k];
    }

    // No weight falls below exp(-40), so none is denormal.
    const vec floor = splat(std::exp(-80.0f / static_cast<float>(1 << sharpness)));
    line_vectors sums = zero_lines();
    for (index t = 0; t < y.count; t += lanes) {
        line_vectors squares = project(sample_at(y, t));
        for (index k = 0; k < num_lines; ++k) {
            const vec ratio = squares.at[k] * splat(inverse[k]);
            squares.at[k] = hn::Max(ratio * ratio, floor);
        }
        line_vectors weights = squares;
        for (int squaring = 1; squaring < sharpness; ++squaring) {
            for (vec& weight : weights.at) {
                weight = weight * weight;
            }
        }
        for (index k = 0; k < num_lines; ++k) {
            sums.at[k] = hn::MulAdd(weights.at[k], squares.at[k], sums.at[k]);
        }
        for (index k = 0; line_weights != nullptr && k < num_lines; ++k) {
            store(weights.at[k], line_weights + t * num_lines + k * lanes);
        }
    }

    line_widths result;
    for (index k = 0; k < num_lines; ++k) {
        const double total = sum(sums.at[k]);
        result.width[k] = peak[k] * std::exp(std::log(total) / ((1 << sharpness) + 2));
        result.slope[k] =
            static_cast<float>(result.width[k] / (total * peak[k] * peak[k]));
    }
    return result;
}

float sum_lines(const float* line_weights,
                const line_widths& widths,
                const float* weight,
                index count,
                float* radial,
                planar oblique)
{
    // A line of no width, as across real BPSK, would otherwise outweigh all the others.
    const float steepest =
        1e3f * *std::min_element(widths.slope.begin(), widths.slope.end());
    std::array<float, num_lines> slopes;
    for (index k = 0; k < num_lines; ++k) {
        slopes[k] = std::min(widths.slope[k], steepest) / num_lines;
    }
    vec total = zero();
    vec total_square = zero();
    for (index t = 0; t < count; t += lanes) {
        line_vectors w;
        vec a = zero();
        for (index k = 0; k < num_lines; ++k) {
            w.at[k] = load(line_weights + t * num_lines + k * lanes) * splat(slopes[k]);
            a = a + w.at[k];
        }
        // b is the sum of w u^2, and u^2 steps by 45 degrees.
        const vec rising = (w.at[1] - w.at[5]) * splat(0.70710678f);
        const vec falling = (w.at[3] - w.at[7]) * splat(0.70710678f);
        const cvec b{ w.at[0] - w.at[4] + rising - falling,
                      w.at[2] - w.at[6] + rising + falling };
        const vec scale = load(weight + t) * load(weight + t);
        store(a * scale, radial + t);
        store(mul(b, scale), oblique + t);
        a = hn::Max(a, splat(1e-18f));
        total = total + a;
        total_square = hn::MulAdd(a, a, total_square);
    }
    return sum(total) * sum(total) / sum(total_square);
}

void weighted_products(const weighted_row& left,
                       strided rows,
                       index num_rows,
                       planar scratch,
                       std::pair<complex, complex>* sums)
{
    const auto [x, radial, oblique, count] = left;
    for (index t = 0; t < count; t += lanes) {
        store(mul(conj(load(x + t)), load(radial + t)), scratch + t);
        store(mul(load(x + t), conj(load(oblique + t))), scratch + (count + t));
    }
    for (index j = 0; j < num_rows; ++j) {
        product_sum plain = no_products();
        product_sum pseudo = no_products();
        for (index t = 0; t < count; t += lanes) {
            const cvec y = load(rows.first + (j * rows.step + t));
            plain.add_product(load(scratch + t), y);
            pseudo.add_product(load(scratch + (count + t)), y);
        }
        sums[j] = { sum(plain.total<false>()), sum(pseudo.total<false>()) };
    }
}

} // namespace gr::robust::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::robust::dsp {

HWY_EXPORT(soft_widths);
HWY_EXPORT(sum_lines);
HWY_EXPORT(weighted_products);

void line_widths::pool(int sharpness)
{
    const double p = (1 << sharpness) + 2;
    const double widest = *std::max_element(width.begin(), width.end());
    double total = 0;
    for (const double each : width) {
        total += std::pow(each / widest, p);
    }
    const double pooled = widest * std::pow(total / count, 1 / p);
    for (index k = 0; k < count; ++k) {
        // No slope may be zero, since the least one limits the others.
        slope[k] *=
            static_cast<float>(std::max(std::pow(width[k] / pooled, p - 1), 1e-2));
        width[k] = pooled;
    }
}

line_widths measure_widths(const displaced_row& y, int sharpness, float* line_weights)
{
    return HWY_DYNAMIC_DISPATCH(soft_widths)(y, sharpness, line_weights);
}

float weigh_boundary(const float* line_weights,
                     const line_widths& widths,
                     const float* weight,
                     index count,
                     float* radial,
                     planar oblique)
{
    return HWY_DYNAMIC_DISPATCH(sum_lines)(
        line_weights, widths, weight, count, radial, oblique);
}

void boundary_products(const weighted_row& left,
                       strided rows,
                       index num_rows,
                       planar scratch,
                       std::pair<complex, complex>* sums)
{
    HWY_DYNAMIC_DISPATCH(weighted_products)(left, rows, num_rows, scratch, sums);
}

} // namespace gr::robust::dsp
#endif
