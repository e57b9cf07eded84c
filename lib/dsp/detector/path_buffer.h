// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "dsp/detector/search_model.h"
#include "dsp/receiver/slicer.h"
#include "dsp/soft/soft_bits.h"

namespace gr::robust::dsp {

/// The best path's symbols and their whitened samples, from shortly before the oldest
/// that has not come out, and the soft bits that follow from them.
class path_buffer
{
public:
    path_buffer(index sps, index num_points, index capacity);

    /// Empties it, and puts silence before the next symbol.
    void restart();

    /// Steps that have not come out.
    index size() const { return d_size; }
    planar symbols() { return d_symbols + search_model::max_span; }

    /// Where the next steps' whitened samples go. Then call extend().
    planar whitened_end(index phase) { return d_whitened[phase] + d_size; }
    void extend(index steps) { d_size += steps; }

    /// For the oldest `count` symbols. The span after them must be in the buffer too.
    void soft_bits(const search_model& model,
                   const slicer& points,
                   const bit_labels& labels,
                   index count,
                   float* out);

    /// The noise scale has changed, and with it the unit of the whitened samples.
    void rescale(float factor);

    void discard(index count);

private:
    void find_residuals(const search_model& model, const_planar symbols, index steps);

    index d_sps;
    index d_size = 0;
    planar_buffer d_symbols;
    std::array<planar_buffer, channel::max_sps> d_whitened;
    static constexpr index window = soft_batch + search_model::max_span;
    planar_buffer d_residuals{ channel::max_sps * padded(window) };
    float_buffer d_sharpness{ channel::max_sps * padded(window) };
    float_buffer d_costs;
};

} // namespace gr::robust::dsp
