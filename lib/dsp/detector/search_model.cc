// SPDX-License-Identifier: GPL-3.0-or-later
#include "dsp/detector/search_model.h"

#include <Eigen/Cholesky>

namespace gr::robust::dsp {
namespace {

constexpr int most_samples = search_model::max_ahead * channel::max_sps;
using matrix = Eigen::Matrix<std::complex<double>,
                             Eigen::Dynamic,
                             Eigen::Dynamic,
                             0,
                             most_samples,
                             most_samples>;
using vector = Eigen::Matrix<std::complex<double>, Eigen::Dynamic, 1, 0, most_samples, 1>;

} // namespace

void search_model::build(const channel& from, const noise_model& noise)
{
    constexpr index order = noise_model::order;
    sps = from.sps;
    span = from.span() + (noise.is_white() ? 0 : (order + sps - 1) / sps);
    ahead = span > 1 ? std::min(span + 3, max_ahead) : 0;
    ahead_softness = 0.5f + 2.75f * static_cast<float>(sps) + noise.law.freedom / 8;
    freedom = noise.law.freedom;
    persistence = noise.persistence;

    const float unit = 1 / std::sqrt(noise.law.scale);
    whitener.set(order, unit);
    for (index i = 0; i < order; ++i) {
        whitener.set(order - 1 - i, unit * noise.whitening[i]);
    }
    std::array<complex, (max_span + max_ahead) * channel::max_sps> response{};
    columns.clear();
    energy = 1e-12f;
    for (index n = 0; n < span * sps; ++n) {
        for (index i = 0; i <= order; ++i) {
            response[n] += whitener[order - i] * from.response(n - i);
        }
        columns.set(n / sps * width + n % sps, response[n]);
        energy += power_of(response[n]) / static_cast<float>(sps);
    }

    build_look_ahead(response.data(), noise.law.scale);
    resolution *= noise.colour;
}

void search_model::build_look_ahead(const complex* response, float noise_scale)
{
    constexpr index order = noise_model::order;
    // The next samples are past s + future s' + noise. The look-ahead is clipped, and the
    // floor under its noise allows for that.
    const index samples = ahead * sps;
    matrix past(samples, span - 1);
    matrix covariance(samples, samples);
    for (index n = 0; n < samples; ++n) {
        for (index age = 0; age < span - 1; ++age) {
            past(n, age) = response[n + (age + 1) * sps];
        }
        for (index m = 0; m <= n; ++m) {
            covariance(n, m) = std::complex<double>(response[n]) *
                                   std::complex<double>(std::conj(response[m])) +
                               (m >= sps ? covariance(n - sps, m - sps) : 0.0);
        }
    }
    const float ahead_noise = 1 + 1 / freedom + persistence + 3e-3f / noise_scale;
    covariance.diagonal().array() += ahead_noise;
    const Eigen::LLT<Eigen::Ref<matrix>> factors(covariance);
    for (index age = 0; age < span - 1; ++age) {
        factors.matrixL().solveInPlace(past.col(age));
    }

    // Gram-Schmidt from the newest symbol, then from the strongest, while they stand out.
    ahead_filters.clear();
    for (ahead_rows = 0; ahead_rows < std::min(span - 1, width - sps); ++ahead_rows) {
        index pivot = 0;
        if (ahead_rows > 0 && past.colwise().squaredNorm().maxCoeff(&pivot) < 0.5) {
            break;
        }
        vector direction = past.col(pivot) / (past.col(pivot).norm() + 1e-30);
        for (index age = 0; age < span - 1; ++age) {
            const std::complex<double> part = direction.dot(past.col(age));
            past.col(age) -= part * direction;
            columns.set(age * width + sps + ahead_rows, complex(part));
        }
        factors.matrixU().solveInPlace(direction);
        const planar taps = ahead_filters + ahead_rows * filter_stride;
        for (index n = 0; n < samples; ++n) {
            for (index i = 0; i <= order; ++i) {
                taps.set(n + i,
                         taps[n + i] + complex(std::conj(direction[n])) * whitener[i]);
            }
        }
    }

    resolution = 0;
    first_energy = 1e-12f;
    for (index i = 0; i <= sps; ++i) {
        first_energy += power_of(columns[i]);
        resolution += power_of(columns[i]) * noise_scale * (i < sps ? 1 : ahead_noise);
    }
    resolution = std::max(resolution, 1e-3f);
}

} // namespace gr::robust::dsp
