// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/estimation/segment.h"
#include "dsp/sync/carrier.h"

namespace gr::robust::dsp {

/// A Gauss-Newton step in the frequency f at which a fit's outputs y would have to turn,
/// about their middle, to match the desired signal. Its regressor is
/// u = dy/df = j 2 pi (t - middle) y.
struct frequency_step {
    float gradient = 0;
    float hessian = 1e-6f;

    /// Takes a weighed segment. Writes u times the weights to `weighted_slope`.
    void add(const segment& rows, planar weighted_slope)
    {
        const float middle = static_cast<float>(rows.count() - 1) / 2;
        for (index t = 0; t < rows.count(); ++t) {
            const complex u =
                complex(0, two_pi * (static_cast<float>(t) - middle)) * rows.forward()[t];
            const float weight = rows.weights()[t];
            gradient += weight * (std::conj(u) * rows.errors()[t]).real();
            hessian += weight * power_of(u);
            weighted_slope.set(t, weight * u);
        }
    }

    /// In cycles a symbol, and no more than the linear model holds for on `count` rows.
    float size(index count) const
    {
        const float reach = 0.2f / static_cast<float>(count + 1);
        return hessian > 0 ? std::clamp(gradient / hessian, -reach, reach) : 0;
    }
};

/// Changes the frequency, and leaves the phase as it was `pivot` symbols on.
inline void retune(carrier& nco, float change, float pivot)
{
    nco.frequency += change;
    nco.phase -= change * pivot;
}

} // namespace gr::robust::dsp
