// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/receiver/slicer.h"

#include "dsp/checks.h"
#include "dsp/simd/kernels.h"

#include <cmath>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dsp/receiver/slicer.cc"
#include <hwy/foreach_target.h>

#include "dsp/receiver/slicer-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::robust::dsp::HWY_NAMESPACE {

complex slice_one(const symbol_alphabet& alphabet, complex value)
{
    const cvec decision = nearest_point(alphabet, splat(value));
    return { hn::GetLane(decision.re), hn::GetLane(decision.im) };
}

void slice(const symbol_alphabet& alphabet,
           const_planar values,
           index count,
           planar decisions)
{
    if (alphabet.grid) { // On copies, which the stores cannot be taken to change.
        const auto [re, im] = *alphabet.grid;
        for (index t = 0; t < count; t += lanes) {
            const cvec x = load(values + t);
            store({ nearest_level(re, x.re), nearest_level(im, x.im) }, decisions + t);
        }
        return;
    }
    for (index t = 0; t < count; t += lanes) {
        store(nearest_point(alphabet, load(values + t)), decisions + t);
    }
}

void soft_slice(const symbol_alphabet& alphabet,
                const_planar values,
                index count,
                float noise_power,
                planar means,
                float* variances,
                float* costs)
{
    const vec sharpness = splat(1 / noise_power);
    const vec constant =
        splat(std::log(noise_power * static_cast<float>(alphabet.points.size())));
    for (index t = 0; t < count; t += lanes) {
        // Everything is relative to the nearest point, which keeps it precise at any SNR.
        const cvec value = load(values + t);
        const cvec nearest = nearest_point(alphabet, value);
        const vec least = power(sub(value, nearest));
        vec total = splat(1e-30f);
        cvec shift = complex_zero();
        vec spread = zero();
        for (const complex point : alphabet.points) {
            const vec exponent = (least - power(sub(value, splat(point)))) * sharpness;
            const vec weight = safe_exp(hn::Clamp(exponent, splat(-40.0f), zero()));
            const cvec step = sub(splat(point), nearest);
            total = total + weight;
            shift = add(shift, mul(step, weight));
            spread = hn::MulAdd(weight, power(step), spread);
        }
        shift = mul(shift, splat(1.0f) / total);
        store(add(nearest, shift), means + t);
        store(spread / total - power(shift), variances + t);
        store(hn::MulAdd(least, sharpness, constant - safe_log(total)), costs + t);
    }
}

void slice_with_feedback(const symbol_alphabet& alphabet,
                         const_planar forward,
                         index count,
                         const feedback_filter& feedback,
                         planar outputs,
                         planar decisions)
{
    for (index t = 0; t < count; t += lanes) {
        cvec output = load(forward + t);
        decide_in_turn(alphabet, feedback, count - t, output, decisions + t);
        store(output, outputs + t);
    }
}

} // namespace gr::robust::dsp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::robust::dsp {
namespace {

constexpr float same_level = 1e-5f;

/// The axis through these coordinates, if they are equally spaced.
std::optional<grid_axis> fit_axis(const std::vector<complex>& points, complex direction)
{
    std::vector<float> levels(points.size());
    std::transform(points.begin(), points.end(), levels.begin(), [&](complex point) {
        return (point * std::conj(direction)).real();
    });
    std::sort(levels.begin(), levels.end());
    const auto same = [](float a, float b) { return std::abs(a - b) < same_level; };
    levels.erase(std::unique(levels.begin(), levels.end(), same), levels.end());

    const auto steps = static_cast<float>(levels.size() - 1);
    const float spacing = steps > 0 ? (levels.back() - levels.front()) / steps : 1;
    for (std::size_t i = 0; i < levels.size(); ++i) {
        if (!same(levels[i], levels.front() + static_cast<float>(i) * spacing)) {
            return std::nullopt;
        }
    }
    return grid_axis{ levels.front(), spacing, steps };
}

} // namespace

HWY_EXPORT(slice_one);
HWY_EXPORT(slice);
HWY_EXPORT(soft_slice);
HWY_EXPORT(slice_with_feedback);

slicer::slicer(const std::vector<complex>& points)
{
    const std::size_t size = in_range("constellation size", points.size(), 2, max_points);
    double energy = 0;
    for (const complex point : points) {
        energy += power_of(point);
    }
    d_scale = static_cast<float>(in_range("constellation RMS amplitude",
                                          std::sqrt(energy / static_cast<double>(size)),
                                          1e-6,
                                          1e6));

    for (const complex point : points) {
        for (const complex earlier : d_alphabet.points) {
            const float distance = power_of(point / d_scale - earlier);
            require(distance > 1e-8f, "constellation", "free of repeated points", point);
            d_min_distance_squared = std::min(d_min_distance_squared, distance);
        }
        d_alphabet.points.push_back(point / d_scale);
        d_alphabet.mean += point / d_scale / static_cast<float>(size);
        d_alphabet.peak_power =
            std::max(d_alphabet.peak_power, power_of(point / d_scale));
    }

    const auto re = fit_axis(d_alphabet.points, { 1, 0 });
    const auto im = fit_axis(d_alphabet.points, { 0, 1 });
    if (re && im &&
        (re->last_step + 1) * (im->last_step + 1) == static_cast<float>(size)) {
        d_alphabet.grid = { *re, *im };
    }
}

complex slicer::nearest(complex value) const
{
    return HWY_DYNAMIC_DISPATCH(slice_one)(d_alphabet, value);
}

int slicer::symmetry() const
{
    for (int order = 16; order > 1; --order) {
        const complex turn = std::polar(1.0f, two_pi / static_cast<float>(order));
        if (std::all_of(
                d_alphabet.points.begin(), d_alphabet.points.end(), [&](complex point) {
                    return power_of(nearest(point * turn) - point * turn) <
                           1e-3f * d_min_distance_squared;
                })) {
            return order;
        }
    }
    return 1;
}

float slicer::noise_error() const
{
    // A sunflower spiral: equally likely radii, each a golden angle after the last.
    constexpr index count = 64;
    planar_buffer noise(count);
    planar_buffer decisions(count);
    for (index i = 0; i < count; ++i) {
        const auto rank = static_cast<float>(i) + 0.5f;
        noise.set(i, std::polar(std::sqrt(-std::log(rank / count)), 2.39996f * rank));
    }
    decide(noise, count, decisions);
    float_buffer errors(count);
    for (index i = 0; i < count; ++i) {
        errors[i] = power_of(noise[i] - decisions[i]);
    }
    return order_statistic(errors.data(), count, count / 2);
}

void slicer::decide(const_planar values, index count, planar decisions) const
{
    HWY_DYNAMIC_DISPATCH(slice)(d_alphabet, values, count, decisions);
}

void slicer::expect(const_planar values,
                    index count,
                    float noise_power,
                    planar means,
                    float* variances,
                    float* costs) const
{
    HWY_DYNAMIC_DISPATCH(soft_slice)
    (d_alphabet, values, count, noise_power, means, variances, costs);
}

void slicer::decide_with_feedback(const_planar forward,
                                  index count,
                                  const feedback_filter& feedback,
                                  planar outputs,
                                  planar decisions) const
{
    const auto kernel = HWY_DYNAMIC_DISPATCH(slice_with_feedback);
    kernel(d_alphabet, forward, count, feedback, outputs, decisions);
}

} // namespace gr::robust::dsp
#endif
