// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/separator/row_profile.h"

#include <array>
#include <optional>

namespace gr::robust::dsp {

/// Tells mixtures from noisy sources. Noise leaves the outputs' fourth-order cross
/// cumulants at zero; a source that no antenna is left to cancel shows in two of them.
class dependence_test
{
public:
    void restart() { d_pairs.fill({}); }

    /// Adds a block's evidence on rows 1 to `last`. True if two of them share a source;
    /// nothing if there are too few samples yet to rule that out.
    std::optional<bool>
    update(const row_set& rows, index last, const row_profile* profiles);

private:
    /// Each cumulant over its standard deviation for one sample, summed over samples.
    struct evidence {
        double samples = 0;
        double envelope = 0;
        std::complex<double> forward;
        std::complex<double> backward;
    };
    std::array<evidence, max_antennas * max_antennas> d_pairs;
};

} // namespace gr::robust::dsp
