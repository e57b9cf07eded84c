// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/demodulator/stage.h"

#include <vector>

namespace gr::robust::dsp {

/// Follows a spectral line from one periodogram to the next, by the Viterbi algorithm. A
/// weak line adds up over time, and a strong one is followed at once wherever it appears.
class line_tracker
{
public:
    /// In nats.
    struct costs {
        float step; ///< for each bin that the line moves
        float jump; ///< for any move, at most
    };

    /// Decisions are taken `lag` periodograms late.
    line_tracker(index num_bins, index lag, costs moving);

    /// Takes each bin's log-likelihood, and returns the bin of `lag` calls ago.
    index update(const float* nats);

private:
    float* scores(index age);

    index d_num_bins;
    index d_lag;
    costs d_costs;
    std::vector<float>
        d_scores; // of the best path to each bin, for the last lag + 1 calls
    std::vector<float> d_reached;
    std::vector<float> d_slope;
    index d_newest = 0;
};

} // namespace gr::robust::dsp
