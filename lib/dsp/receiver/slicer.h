// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/simd/planar.h"

#include <gnuradio/robust/api.h>

#include <optional>
#include <vector>

namespace gr::robust::dsp {

/// Equally spaced levels along one axis.
struct grid_axis {
    float lowest;
    float spacing;
    float last_step;
};

/// A constellation at unit power. If it fills a rectangular grid, no search is needed.
struct symbol_alphabet {
    std::vector<complex> points;
    std::optional<std::pair<grid_axis, grid_axis>> grid;
    float peak_power = 0;
    complex mean;
};

/// The feedback taps of a DFE, for the oldest decision first.
struct feedback_filter {
    const_planar taps;
    index size;
};

/// Nearest-point decisions on a constellation that is scaled to unit power.
class ROBUST_API slicer
{
public:
    static constexpr int max_points = 4096;

    explicit slicer(const std::vector<complex>& points);

    /// The RMS amplitude of the constellation as it was given.
    float scale() const { return d_scale; }

    /// The squared distance between the closest two points.
    float min_distance_squared() const { return d_min_distance_squared; }

    /// The median |e|^2 of decisions on Gaussian noise of unit power.
    float noise_error() const;
    /// About the share of a small error in phase or timing that the decisions let a loop
    /// see, at this mean |e|^2. Wrong ones hide the rest.
    float decision_gain(float noise) const
    {
        return 1 / (1 + 10 * noise / d_min_distance_squared);
    }
    /// The number of rotations, up to 16, that leave the constellation as it is.
    int symmetry() const;
    const symbol_alphabet& alphabet() const { return d_alphabet; }

    complex nearest(complex value) const;
    void decide(const_planar values, index count, planar decisions) const;

    /// Soft decisions in Gaussian noise of this power: each symbol's posterior mean and
    /// variance, and each value's negative log-likelihood up to a constant.
    void expect(const_planar values,
                index count,
                float noise_power,
                planar means,
                float* variances,
                float* costs) const;

    /// outputs[t] = forward[t] + sum over k of taps[k] decisions[t - size + k], each
    /// decided in turn. The earlier decisions stand before decisions[0].
    void decide_with_feedback(const_planar forward,
                              index count,
                              const feedback_filter& feedback,
                              planar outputs,
                              planar decisions) const;

private:
    symbol_alphabet d_alphabet;
    float d_scale = 1;
    float d_min_distance_squared = 4;
};

} // namespace gr::robust::dsp
