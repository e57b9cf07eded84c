// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/soft/demapper.h"

#include "dsp/simd/kernels.h"

#include <array>
#include <functional>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/soft/demapper.cc"
#include <hwy/foreach_target.h>

#include "dsp/simd/fast_log-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {

/// `gain` takes a point of unit power to the input, and `scale` is the law's there.
void student_costs(const_planar symbols,
                   const std::vector<complex>& points,
                   float gain,
                   float scale,
                   float freedom,
                   float* costs)
{
    const vec sharpness = splat(1 / (freedom * scale));
    for (index t = 0; t < soft_batch; t += lanes) {
        const cvec y = load(symbols + t);
        // A zero is a gap or a bad sample, and says nothing, unless it is a point.
        const vec exponent = hn::IfThenElseZero(power(y) > zero(), splat(freedom + 1));
        float* row = costs + t;
        for (const complex point : points) {
            const vec x =
                hn::MulAdd(power(sub(y, splat(gain * point))), sharpness, splat(1.0f));
            store((point == complex() ? splat(freedom + 1) : exponent) * fast_log(x),
                  row);
            row += soft_batch;
        }
    }
}

/// Sums over the symbols and, by their posterior weights, over the points: of 1, of the
/// cost, of w x, of w Re(y conj(a)) and of w |a|^2, with x and w those of student_law.
std::array<float, 5> posterior_sums(const_planar symbols,
                                    const std::vector<complex>& points,
                                    float gain,
                                    float scale,
                                    float freedom,
                                    const float* costs)
{
    std::array<float, 5> sums{};
    for (index t = 0; t < soft_batch; t += lanes) {
        const cvec y = load(symbols + t);
        const auto num_points = static_cast<index>(points.size());
        vec least = load(costs + t);
        for (index a = 1; a < num_points; ++a) {
            least = hn::Min(least, load(costs + a * soft_batch + t));
        }
        vec total = zero();
        vec cost = zero();
        vec weighted = zero();
        vec cross = zero();
        vec energy = zero();
        for (index a = 0; a < num_points; ++a) {
            const vec own_cost = load(costs + a * soft_batch + t);
            const vec chance = safe_exp(hn::Max(least - own_cost, splat(-30.0f)));
            const vec x = hn::Min(
                power(sub(y, splat(gain * points[a]))) * splat(1 / scale), splat(1e20f));
            const vec weight = chance * splat(freedom + 1) / (splat(freedom) + x);
            total = total + chance;
            cost = hn::MulAdd(chance, own_cost, cost);
            weighted = hn::MulAdd(weight, x, weighted);
            cross = hn::MulAdd(weight, mul(y, splat(std::conj(points[a]))).re, cross);
            energy = hn::MulAdd(weight, splat(power_of(points[a])), energy);
        }
        const vec share = hn::IfThenElseZero(power(y) > zero(), splat(1.0f) / total);
        sums = { sums[0] + sum(total * share),
                 sums[1] + sum(cost * share),
                 sums[2] + sum(weighted * share),
                 sums[3] + sum(cross * share),
                 sums[4] + sum(energy * share) };
    }
    return sums;
}

} // namespace gr::robust::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::robust::dsp {

HWY_EXPORT(student_costs);
HWY_EXPORT(posterior_sums);

demapper::demapper(const std::vector<complex>& points, const std::vector<int>& labels)
    : d_slicer(points),
      d_labels(labels),
      d_costs(static_cast<index>(points.size()) * soft_batch)
{
    require(d_labels.is_binary(), "constellation size", "a power of two", points.size());
    reset();
}

void demapper::reset()
{
    d_law = { d_slicer.min_distance_squared() / 8, 3 };
    d_gain = 1;
    d_updates = 0;
    d_filled = 0;
}

void demapper::write_costs(const_planar symbols)
{
    const auto kernel = HWY_DYNAMIC_DISPATCH(student_costs);
    kernel(symbols,
           d_slicer.alphabet().points,
           d_gain * d_slicer.scale(),
           noise_scale(),
           d_law.freedom,
           d_costs.data());
}

void demapper::demap(const complex* symbols, index count, float* soft_bits)
{
    while (count > 0) {
        const index taken = std::min({ count, soft_batch, interval - d_filled });
        split_clean(symbols, taken, d_recent + d_filled);
        write_costs(d_recent + d_filled);
        soft_bits_from_costs(d_costs.data(), taken, d_labels, soft_bits);
        symbols += taken;
        soft_bits += taken * bits();
        count -= taken;
        if ((d_filled += taken) == interval) {
            learn();
            d_filled = 0;
        }
    }
}

/// False in the gaps between bursts, which would teach the wrong gain and noise.
bool demapper::holds_symbols(const_planar batch)
{
    for (index t = 0; t < soft_batch; ++t) {
        d_costs[t] = power_of(batch[t] / d_slicer.scale());
    }
    const float level = order_statistic(d_costs.data(), soft_batch, soft_batch * 3 / 4);
    return level > 0.3f && level < 5;
}

void demapper::learn()
{
    // At first, several passes over all the symbols. Then a sample of them is enough.
    const bool starting = d_updates < 8;
    for (int pass = 0; pass < (starting ? 4 : 1); ++pass) {
        std::array<float, 5> sums{};
        for (index t = 0; t < (starting ? interval : 2 * soft_batch); t += soft_batch) {
            if (!holds_symbols(d_recent + t)) {
                continue;
            }
            write_costs(d_recent + t);
            const auto part =
                HWY_DYNAMIC_DISPATCH(posterior_sums)(d_recent + t,
                                                     d_slicer.alphabet().points,
                                                     d_gain * d_slicer.scale(),
                                                     noise_scale(),
                                                     d_law.freedom,
                                                     d_costs.data());
            std::transform(
                sums.begin(), sums.end(), part.begin(), sums.begin(), std::plus());
        }
        const auto [symbols, cost, weighted, cross, energy] = sums;
        if (symbols < 16 || !(energy > 1e-20f)) {
            return;
        }
        const float rate = starting ? 1.5f / static_cast<float>(d_updates + 2) : 0.06f;
        student_law::scores scores;
        d_law.score(weighted, cost / (d_law.freedom + 1), symbols, scores);
        d_law.step(scores, rate);
        // Below this scale all soft bits are at their limit, and a rise would take long.
        d_law.scale = std::max(d_law.scale, 1e-3f * d_slicer.min_distance_squared());
        d_gain = std::clamp(
            d_gain + rate * (cross / energy / d_slicer.scale() - d_gain), 0.6f, 1.25f);
    }
    ++d_updates;
}

} // namespace gr::robust::dsp
#endif
