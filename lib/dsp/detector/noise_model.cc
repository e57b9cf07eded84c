// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/detector/noise_model.h"

#include <Eigen/Cholesky>

#include <utility>

namespace gr::robust::dsp {
namespace {

constexpr float update_interval = 128;
constexpr float longest_memory = 4096;
/// The whitener takes this share of the noise to be white. A matched filter leaves none
/// outside the band, where the channel estimate's own error would then decide.
constexpr float white_floor = 1e-3f;
constexpr float white_floor_if_oversampled = 0.1f;

} // namespace

void noise_tracker::restart(float median_power)
{
    noise_model kept = d_model;
    kept.law.freedom = std::min(kept.law.freedom, 4.0f);
    kept.law.scale = std::max(median_power / median_to_mean /
                                  (1 + 1.5f * kept.persistence) / kept.colour,
                              1e-7f);
    reset();
    d_model = kept;
}

void noise_tracker::observe(complex residual)
{
    complex white = residual;
    for (index i = 0; i < noise_model::order; ++i) {
        white += d_model.whitening[i] * d_past[i];
    }
    const student_law& law = d_model.law;
    const float power = std::min(power_of(white) / law.scale, 1e12f);
    const float inverse = 1 / (1 + d_model.persistence * d_surge);
    const float x = power * inverse;
    const float weight = law.weight(x);
    d_surge = (d_surge + std::min(power, noise_model::largest_surge)) / 2 + 1e-6f;

    d_weighted += weight * x;
    // One logarithm serves many samples.
    if ((d_product *= 1 + x / law.freedom) > 1e200) {
        d_logarithms += static_cast<float>(std::log(std::exchange(d_product, 1)));
    }
    const float share = 1 - inverse;
    d_share += share;
    d_share_square += share * share;
    d_share_score += share * (weight * x - 1);

    // Once settled, the filter can do with every third sample.
    if (d_memory < longest_memory || (d_turn = (d_turn + 1) % 3) == 0) {
        regress(residual, weight * inverse);
    }
    d_past = { residual, d_past[0], d_past[1] };
    if (++d_samples >= update_interval) {
        update();
    }
}

void noise_tracker::regress(complex residual, float weight)
{
    // Bounding the regressors' leverage keeps one impulse from deciding the filter.
    const float leverage =
        power_of(d_past[0]) + power_of(d_past[1]) + power_of(d_past[2]);
    const float regression = weight / (d_model.law.scale + leverage / 100);
    for (index i = 0; i < noise_model::order; ++i) {
        const complex left = regression * std::conj(d_past[i]);
        for (index j = 0; j <= i; ++j) {
            d_products[i][j] += left * d_past[j];
        }
        d_products[i].back() += left * residual;
    }
    d_weighted_power += regression * power_of(residual);
    ++d_evidence;
}

void noise_tracker::update()
{
    d_memory = std::min(d_memory + d_samples / 2, longest_memory);
    const float rate = d_samples / (d_memory + d_samples);
    student_law::scores scores;
    d_model.law.score(d_weighted,
                      d_logarithms + static_cast<float>(std::log(d_product)),
                      d_samples,
                      scores);
    d_model.law.step(scores, rate);

    // The persistence moves by the regression of the scale's score on the share. The
    // scale gives way, so that the mean of ln v stays.
    const float mean = d_share / d_samples;
    const float covariance = (d_share_score - mean * scores.scale) / d_samples;
    const float variance = d_share_square / d_samples - mean * mean;
    const float step = rate * std::clamp((1 + 2 / d_model.law.freedom) * covariance /
                                             (variance + 0.002f),
                                         -4.0f,
                                         4.0f);
    const float persistence =
        std::clamp(d_model.persistence * std::exp(step), 1e-3f, 2.0f);
    d_model.law.scale *= std::pow(d_model.persistence / persistence, mean);
    d_model.persistence = persistence;

    update_whitening(1 - d_samples / longest_memory);
    d_samples = d_weighted = d_logarithms = d_share = d_share_square = d_share_score = 0;
    d_product = 1;
}

void noise_tracker::update_whitening(float keep)
{
    constexpr index order = noise_model::order;
    Eigen::Matrix<complex, order, order> gram;
    Eigen::Matrix<complex, order, 1> cross;
    for (index i = 0; i < order; ++i) {
        for (index j = 0; j < order; ++j) {
            gram(i, j) = d_products[i][j];
        }
        gram(i, i) +=
            (d_sps > 1 ? white_floor_if_oversampled : white_floor) * d_weighted_power + 1;
        cross[i] = d_products[i].back();
        // Adding a trace stops the sums from fading into denormals.
        for (complex& product : d_products[i]) {
            product = keep * product + complex(1e-12f, 1e-12f);
        }
    }
    const Eigen::Matrix<complex, order, 1> prediction =
        gram.selfadjointView<Eigen::Lower>().llt().solve(cross);
    // Whitening lengthens the channel, so it must save more than chance and a trifle
    // would.
    const float saved = cross.dot(prediction).real() / (d_weighted_power + 1e-6f);
    const bool useful = saved > 0.01f + 12 / d_evidence;
    for (index i = 0; i < order; ++i) {
        d_model.whitening[i] = useful ? -prediction[i] : 0;
    }
    d_model.colour = useful ? 1 / std::max(1 - saved, 0.01f) : 1;
    d_weighted_power *= keep;
    d_evidence *= keep;
}

} // namespace gr::robust::dsp
