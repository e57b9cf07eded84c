// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/receiver/conditioner.h"

namespace gr::robust::dsp {

/// Finds the carrier offset at which the input correlates best with a training sequence.
class offset_search
{
public:
    /// It looks for paths up to `reach` samples from the marked one.
    offset_search(index sps, index reach, index capacity);

    /// In cycles a symbol, within carrier::search_range of `centre`. The run is known.
    float find(const symbol_run& run, float centre);

private:
    index d_reach;
    conditioner d_conditioner;
    planar_buffer d_samples;
    planar_buffer d_products;
    float_buffer d_powers;
};

} // namespace gr::robust::dsp
