// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <algorithm>
#include <cmath>

namespace gr::robust::dsp {

/// Complex Student noise: the density of e is (1 + |e|^2 / (freedom v))^-(freedom + 1) /
/// (pi v). It is Gaussian of power v for a large `freedom`, and its tails are heavy for a
/// small one.
struct student_law {
    /// The log-likelihood's derivatives, summed over samples.
    struct scores {
        float scale = 0; ///< in ln v
        float tail = 0;  ///< in 1 / freedom
        float samples = 0;
    };

    float scale = 1; ///< v
    float freedom = 2;

    /// The least-squares weight of an error of power x v.
    float weight(float x) const { return (freedom + 1) / (freedom + x); }

    /// Adds samples, given the sums of weight(x) x and of ln(1 + x / freedom).
    void score(float weighted, float logarithms, float samples, scores& total) const
    {
        total.scale += weighted - samples;
        total.tail += freedom * (freedom * logarithms - weighted);
        total.samples += samples;
    }

    /// Goes this share of a Fisher scoring step towards the likelihood's peak. (|e|^2 has
    /// a generalised Pareto law, whose information matrix has a closed-form inverse.)
    void step(const scores& total, float share)
    {
        const float tail = 1 / freedom;
        const float by_scale = total.scale / total.samples;
        const float by_tail = total.tail / total.samples;
        const float tail_step = (1 + tail) * ((1 + tail) * by_tail - by_scale);
        const float scale_step = (1 + tail) * (2 * by_scale - by_tail);
        freedom =
            1 /
            std::clamp(tail + share * std::clamp(tail_step, -1.0f, 1.0f), 0.03f, 1.25f);
        scale *= std::exp(share * std::clamp(scale_step, -3.0f, 3.0f));
        scale = std::clamp(scale, 1e-7f, 10.0f);
    }
};

} // namespace gr::robust::dsp
