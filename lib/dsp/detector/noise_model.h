// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/noise/student_law.h"
#include "dsp/simd/planar.h"

#include <array>

namespace gr::robust::dsp {

/// Noise whose impulses come in runs. A short filter whitens it to u, and each u has a
/// Student law whose scale follows the samples before it:
///
///     v = scale (1 + persistence f),  then  f = (f + |u|^2 / scale) / 2
struct noise_model {
    static constexpr index order = 3;
    /// A larger |u|^2 / scale feeds f no more, so that one huge impulse blinds few
    /// samples.
    static constexpr float largest_surge = 4000;

    student_law law;
    float persistence = 0.1f;
    /// u[n] = e[n] + the sum of whitening[i] e[n - 1 - i]; all zero for white noise.
    std::array<complex, order> whitening{};

    /// The power of e over that of u.
    float colour = 1;

    bool is_white() const { return whitening == std::array<complex, order>{}; }
};

/// Learns a noise_model from residuals as they come.
class noise_tracker
{
public:
    explicit noise_tracker(index sps) : d_sps(sps) {}

    /// Forgets everything.
    void reset() { *this = noise_tracker(d_sps); }

    /// A new channel estimate: the level is given, and the shape is learnt anew but from
    /// where it was.
    void restart(float median_power);

    /// The residuals that follow are not the next after the last.
    void skip() { d_past.fill(0); }

    void observe(complex residual);

    const noise_model& model() const { return d_model; }

private:
    void regress(complex residual, float weight);
    void update();
    void update_whitening(float keep);

    index d_sps;
    noise_model d_model;
    float d_memory = 0;
    float d_surge = 1; // f
    std::array<complex, noise_model::order> d_past{};

    // Sums since the last update. The share is the part of v that is due to f.
    float d_samples = 0;
    float d_weighted = 0;
    double d_product = 1;
    float d_logarithms = 0;
    float d_share = 0;
    float d_share_square = 0;
    float d_share_score = 0;
    /// Weighted products of the past residuals with those, and (last) with the present
    /// one.
    std::array<std::array<complex, noise_model::order + 1>, noise_model::order>
        d_products{};
    float d_weighted_power = 0;
    float d_evidence = 0;
    int d_turn = 0;
};

} // namespace gr::robust::dsp
