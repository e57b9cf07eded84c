// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/separator/row_profile.h"
#include "dsp/sync/mth_power_estimator.h"

namespace gr::robust::dsp {

/// The paper's post-processing: align a row with a constellation, decide its symbols, and
/// fit a Wiener filter to the decisions. They are soft, which matters for noisy rows
/// only.
class decision_refiner
{
public:
    struct alignment {
        /// Turns the row into the constellation, at that one's own scale and by the least
        /// angle. It is real if the row rotates.
        complex gain;
        /// The rotations that map the constellation onto itself; very many if the row
        /// rotates.
        int symmetry;
    };

    decision_refiner(const std::vector<std::vector<complex>>& constellations,
                     index capacity);

    /// `on` is 0 where the row holds no symbol. Leaves the row's own coefficient at 1.
    /// Does nothing if no constellation fits.
    std::optional<alignment> refine(
        row_set& rows, index i, index span, const row_profile& profile, const float* on);

private:
    struct alphabet {
        slicer points;
        int symmetry; ///< the rotations that map it onto itself
        mth_power_estimator line;
    };

    struct hypothesis {
        index constellation = 0;
        float frequency = 0;
        complex gain = 1;
        float error = 1;    ///< the noise power
        float cost = 1e30f; ///< the mean negative log-likelihood
    };

    float find_frequency(const_planar row, index count, const hypothesis& guess);
    bool
    fit_wiener(row_set& rows, index i, index span, const float* on, hypothesis& best);
    hypothesis search(const_planar row, const float* on, index count, hypothesis guess);
    void decide(const_planar row, const float* on, index count, hypothesis& guess);

    std::vector<alphabet> d_alphabets;
    planar_buffer d_turned;
    planar_buffer d_decisions;
    planar_buffer d_refined;
    float_buffer d_variances;
    float_buffer d_costs;
};

} // namespace gr::robust::dsp
