// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/separator/aligner.h"

#include <string>
#include <tuple>

namespace gr::robust::dsp {

/// How good a solution is.
struct assessment {
    index evident = 0;       ///< the sources that stand out from noise
    bool unresolved = false; ///< some are Gaussian, and nothing tells them apart
    bool mixed = false;      ///< some share a source that no antenna is left to cancel
    bool copied = false;     ///< some carry one signal at different delays
    bool smeared = false;    ///< and that has left some mixed
    row_mask repeats;        ///< the rows that are late copies of earlier ones
    std::array<float, max_rows> snr_db{};
    std::array<float, max_inputs> skew{};
    solution::input_set skewed;
    solution::input_set dead;
    solution::input_set duplicated;

    bool separated() const { return evident > 0 && !unresolved && !mixed && !smeared; }

    /// All that the problem is worded from, but the figures.
    auto verdict() const
    {
        return std::tuple(
            evident, unresolved, mixed, copied, smeared, skewed, dead, duplicated);
    }
};

/// The last stage: estimates each source's SINR, and says what is wrong.
///
/// A row's own edge measures noise and interference alike, but reads low for a signal
/// that has no sharp edge. Where no test finds a fault in the model, the noise at the
/// antennas and the leakage between the rows give a second estimate, and the better of
/// the two holds.
class assessor
{
public:
    assessor(index inputs, index capacity);

    /// `rows` are the solution's signals on `inputs`: its own, or those of many blocks.
    assessment assess(const row_set& inputs, const row_set& rows, const solution& result);

private:
    /// Shares are of the row's power.
    struct evidence {
        row_profile profile;
        float edge_share = 1;
        float leaked_share = 0;
        float least_share = 0; ///< that a fault proves to be interference
        bool model_holds = true;
    };

    void weigh_pairs(const row_set& rows,
                     const aligner::finding& lags,
                     const solution& result,
                     assessment& found);
    void
    weigh_copies(const aligner::finding& lags, const solution& result, assessment& found);
    void weigh_gaussian_sources(const row_set& rows,
                                const solution& result,
                                assessment& found);
    static float
    copied_interference(const aligner::finding& lags, index sources, index i);
    double misfit(const solution& result, index i) const;
    double input_noise(const solution& result) const;
    static solution::input_set dead_inputs(const solution& result, float samples);

    row_profiler d_profiler;
    aligner d_aligner;
    std::array<evidence, max_rows> d_rows;
};

} // namespace gr::robust::dsp
